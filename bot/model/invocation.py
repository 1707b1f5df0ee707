"""The schema of how a run was started, from which a report makes the command that repeats it."""

from typing import Annotated, Literal

from pydantic import Field

from bot.model.fields import MAX_CASES, MAX_SECONDS, BySide, Device, Model

# Plain enough to stand unescaped in any form of the report.
INHERITED_NAME = r"^[A-Z][A-Za-z0-9_]{0,99}$"
_MANY = Field(max_length=MAX_CASES, fail_fast=True)


class Origin(Model):
    """Where a build came from. With neither key, only the machine that measured it had it."""

    # As it was named on the command line, or as a requirement in the action.
    given: str | None = None
    # GitHub's id of the artifact that held its wheel.
    artifact: Annotated[int, Field(gt=0, lt=1 << 63)] | None = None


class Invocation(Model):
    """What was not set is left out. A publisher believes none of it unchecked."""

    by_action: bool = False
    builds: BySide[Origin] = {}
    config: str | None = None
    pytest: Annotated[list[str], _MANY] = []
    # Names, and never values.
    env: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]], _MANY] = []
    # The names of the frameworks' variables that the run took from its machine.
    inherited: Annotated[list[Annotated[str, Field(pattern=INHERITED_NAME)]], _MANY] = []
    images: str | None = None
    cache: str | None = None
    device: Literal[Device, "auto"] | None = None
    # In seconds.
    budget: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = None
    min_launches: int | None = None
    # Whether the run had `mounts` or variables that are not listed here.
    incomplete: bool = False
