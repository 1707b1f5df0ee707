"""The types of the config's values. Each checks what was written, and says how to fix it."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS
from bot.model.fixes import shown
from bot.model.patterns import SHORT_SHA

if TYPE_CHECKING:
    _Framework = str
else:
    _Framework = Literal[EVERY_BUILD, *FRAMEWORKS]


def _beside_the_config(path: object, info: ValidationInfo) -> Path:
    if not isinstance(path, str | Path) or not str(path).strip() or "\0" in str(path):
        raise ValueError(f"{shown(path)} is not a path; write one in quotes, or remove the key")
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111


def _requirement(line: str) -> str:
    from packaging.requirements import InvalidRequirement, Requirement  # Slow to import, and seldom needed.

    try:
        return str(Requirement(line))
    except InvalidRequirement, RecursionError:
        raise ValueError(f'{shown(line)} is not a requirement; write "name==1.0" or "name @ URL"') from None


def _as_table(requirements: object) -> object:
    if not isinstance(requirements, list | dict):
        raise ValueError(f'{shown(requirements)} is not a list; write it like ["name==1.0"]')
    return {EVERY_BUILD: requirements} if isinstance(requirements, list) else requirements


def _variables(env: dict[str, str]) -> dict[str, str]:
    for name, value in env.items():
        if not re.fullmatch(r"\w+", name):
            raise ValueError(f"{shown(name)} cannot name a variable; use only letters, digits and _")
        if "\0" in value:
            raise ValueError(f"{shown(name)} holds a NUL character; remove it")
    return env


def _sha(text: str) -> str:
    if not re.fullmatch(SHORT_SHA, sha := text.strip().lower()):
        raise ValueError(f"{shown(text)} is not a commit; write at least the first 7 characters of its SHA")
    return sha


_Lines = list[Annotated[str, AfterValidator(_requirement)]]
_Table = dict[_Framework, _Lines]

RelativePath = Annotated[Path, BeforeValidator(_beside_the_config)]
Requirements = Annotated[_Table, BeforeValidator(_as_table, json_schema_input_type=_Lines | _Table)]
Variables = Annotated[dict[str, str], AfterValidator(_variables)]
Commit = Annotated[str, AfterValidator(_sha)]
