"""Reads the action's inputs, as the table of options describes them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, create_model, model_validator

from bot.cli.options import ACTION_COMMANDS, OPTIONS, Option
from bot.errors import InputError
from bot.model.fields import Model
from bot.model.fixes import describe
from bot.model.patterns import Built
from bot.model.units import duration


class Inputs(Model):
    """Its fields come from the table. A subclass only tells mypy of those that the action itself reads."""

    command: ClassVar[str]

    def options(self, *names: str) -> list[str]:
        """The inputs that are set, as options. With `=`, so that no value is taken for an option."""
        values = self.model_dump(by_alias=True, exclude_none=True)
        lists = {name: value if isinstance(value, list) else [value] for name, value in values.items()}
        return [f"--{name}={value}" for name in names for value in lists.get(name, [])]

    def command_line(self) -> list[str]:
        rows = _rows(self.command)
        options = self.options(*(row.name for row in rows if not row.positional))
        last = [getattr(self, row.name) for row in rows if row.positional]
        return [*ACTION_COMMANDS[self.command].split(), *options, *(["--", *last] if last else [])]


class Resolve(Inputs):
    suite: str
    built: Built
    pr: int | None
    head_artifact: str | None


class Follow(Inputs):
    workflow: str | None
    commit: str | None
    dashboard: Path | None

    @model_validator(mode="after")
    def _names_the_build(self) -> Self:
        if not self.workflow:
            raise ValueError("set workflow to the file of the workflow that builds the wheel, such as ci.yml")
        return self


class Measure(Inputs):
    config: Path | None
    suite: str
    built: Built
    head: str | None
    head_artifact: str | None
    run_id: int | None
    base: str | None
    base_artifact: str | None
    base_commit: str | None
    wait: str
    reference: str | None
    shard: str
    budget: str | None
    env: list[str]
    container: bool
    image: str | None
    index_url: str | None
    mounts: list[str]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.head) == bool(self.head_artifact):
            raise ValueError("set either head or head-artifact")
        if self.base and self.base_artifact:
            raise ValueError("set base or base-artifact, not both")
        if not self.container and (self.image or self.mounts):
            raise ValueError("image and mounts need the container; remove them or `container: false`")
        return self


def _rows(command: str) -> list[Option]:
    return [option for option in OPTIONS if command in option.action.split()]


def taken_by(command: str) -> list[str]:
    return [row.name for row in _rows(command)]


def _text(check: Callable[[str], object]) -> Any:
    """Text that passes the check. It stays as it is, for the command line to read."""

    def keep(text: str) -> str:
        check(text)
        return text

    return Annotated[str, AfterValidator(keep)]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _field(row: Option) -> tuple[Any, Any]:
    by_metavar = {"FILE": Path, "NUMBER": Annotated[int, Field(gt=0)], "TIME": _text(duration)}
    kind: Any = Literal[row.choices] if row.choices else by_metavar.get(row.metavar or "", _text(row.check))
    if row.repeatable:
        return Annotated[list[kind], BeforeValidator(_lines)], Field([], alias=row.name)
    default = ... if row.positional else row.default
    return bool if isinstance(default, bool) else kind | None, Field(default, alias=row.name)


def _model(command: str) -> type[Inputs]:
    fields: dict[str, Any] = {row.name.replace("-", "_"): _field(row) for row in _rows(command)}
    typed: dict[str, type[Inputs]] = {"follow": Follow, "measure": Measure, "resolve": Resolve}
    base = typed.get(command, Inputs)
    return create_model(command, __base__=base, command=(ClassVar[str], command), **fields)


COMMANDS = {command: _model(command) for command in ACTION_COMMANDS}
SHARED = taken_by("all")


def read_inputs(text: str) -> Inputs:
    """`text` is the `inputs` context as JSON, in which an unset input is an empty string."""
    given = {name: value for name, value in json.loads(text).items() if value != ""}
    command = given.get("command", "follow" if "workflow" in given else "measure")
    if "command" not in given and command == "measure":
        if not given.keys() & {"head", "head-artifact"}:
            raise InputError(
                "Nothing says what to do. Set `head-artifact` to measure, `workflow`, or `command`."
            )
        if "head-artifact" in given and "base" not in given:
            given.setdefault("base-artifact", given["head-artifact"])
    if command not in COMMANDS:
        raise InputError(f"There is no command {command!r}. Set `command` to one of {', '.join(COMMANDS)}.")
    taken = taken_by(command)
    if unused := sorted(given.keys() - {*taken, *SHARED}):
        raise InputError(f"{command} does not take {', '.join(unused)}. It takes {', '.join(taken)}.")
    try:
        return COMMANDS[command].model_validate({name: given[name] for name in given if name in taken})
    except ValidationError as error:
        raise InputError(f"The inputs of {command} are wrong: {describe(error)}") from None
