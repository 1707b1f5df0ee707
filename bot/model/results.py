"""The schema of a results file. It holds numbers and names, never a verdict."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import AfterValidator, Field, GetPydanticSchema, model_validator
from pydantic_core import core_schema

from bot.model.fields import (
    MAX_CASES,
    MAX_LAUNCHES,
    MAX_SECONDS,
    MIN_SECONDS,
    Amount,
    BySide,
    CaseName,
    Collected,
    Count,
    Device,
    Model,
    Name,
    Parameters,
    Side,
    require_unique,
)
from bot.model.fixes import shown
from bot.model.health import Health
from bot.model.invocation import Invocation
from bot.model.other_tools import refuse_other_tools
from bot.model.patterns import FULL_SHA
from bot.model.profiles import Profile
from bot.model.reading import Document, from_json, read, validate
from bot.model.units import duration
from bot.system.writing import write_whole
from bot.worker.messages import MAX_NUMBERS, NUMBER_NAME, NUMBER_UNIT

FORMAT: Final = 1
MAX_BYTES = 64 << 20
MAX_SAMPLES = 100_000
MAX_DEPENDENCIES = 2000

_SECONDS = core_schema.float_schema(strict=True, ge=MIN_SECONDS, le=MAX_SECONDS)
# In pydantic's own terms, so that only a sample that is written as "129ms" costs a call of Python.
_SAMPLE = core_schema.union_schema(
    [_SECONDS, core_schema.no_info_before_validator_function(duration, _SECONDS)],
    mode="left_to_right",
    custom_error_type="sample",
    custom_error_message="not a sample",
    serialization=core_schema.simple_ser_schema("float"),
)
Sample = Annotated[float, GetPydanticSchema(lambda *_: _SAMPLE)]
# Failing fast keeps a million bad items from becoming a million errors.
Launch = BySide[Annotated[list[Sample], Field(min_length=1, max_length=MAX_SAMPLES, fail_fast=True)]]
_EACH_LAUNCH = Field(max_length=MAX_LAUNCHES, fail_fast=True)
MemoryStore = Literal["host memory", "loader processes", "shared memory", "GPU memory"]
NumberName = Annotated[str, Field(pattern=NUMBER_NAME, max_length=40)]


def _sha(text: str) -> str:
    if not re.fullmatch(FULL_SHA, text):
        raise ValueError(f"{shown(text)} is not a commit; write its full SHA, in lower case")
    return text


class Machine(Model):
    device: Device
    gpu_name: Name | None = None
    driver: Name | None = None
    cpus: Count | None = None

    @property
    def kind(self) -> str:
        """Timings compare only within one kind. The history stores these words, so they must not change."""
        if self.device == "cuda":
            return self.gpu_name or "GPU"
        return f"CPU, {self.cpus} cores" if self.cpus else "CPU"


class Loaded(Model):
    """What a side's worker really imported."""

    # What the build is, or runs on.
    framework: Name | None = None
    # The build's name, unless it is the framework.
    package: Name | None = None
    # The build's.
    version: Name
    framework_version: Name | None = None
    commit: Name | None = None
    path: str | None = None
    python: Name | None = None
    # The version of everything that was installed beside the build. None for an interpreter.
    dependencies: Annotated[dict[Name, Name], Field(max_length=MAX_DEPENDENCIES, fail_fast=True)] | None = (
        None
    )

    @property
    def name(self) -> str:
        return self.package or self.framework or "Python"


class Failure(Model):
    cause: str
    output: str = ""
    # The workload asked for something that this build does not have.
    unsupported: bool = False


class OwnNumber(Model):
    """A figure that the workload reported itself. Its unit and name are plain, so safe to print."""

    value: Amount
    unit: Annotated[str, Field(pattern=NUMBER_UNIT)] = ""
    better: Literal["lower", "higher"] = "lower"


class Usage(Model):
    """What one side used in one launch of a case."""

    gpu_bytes: Amount | None = None
    resident_bytes: Amount | None = None
    cores: Amount | None = None
    first_loss: float | None = None
    # The loss of the third step, which two updates have gone into.
    later_loss: float | None = None
    # These three are left out while the sides' caches may differ.
    import_seconds: Amount | None = None
    set_up_seconds: Amount | None = None
    first_seconds: Amount | None = None
    # Bytes a step, in long launches only.
    growth: dict[MemoryStore, Amount] | None = None
    numbers: Annotated[dict[NumberName, OwnNumber], Field(max_length=MAX_NUMBERS, fail_fast=True)] = {}

    @property
    def peak_bytes(self) -> float | None:
        return self.gpu_bytes or self.resident_bytes or None


class CaseResult(Model):
    name: CaseName
    workload: Name
    params: Parameters = {}
    launches: Annotated[list[Launch], _EACH_LAUNCH] = []
    steps_per_sample: Count = 1
    usage: BySide[Annotated[list[Usage], _EACH_LAUNCH]] = {}
    health: Annotated[list[Health], _EACH_LAUNCH] = []
    profile: Profile | None = None
    failures: BySide[Failure] = {}
    # For each launch that was lost, the sides that crashed in it.
    crashes: Annotated[list[BySide[Failure]], _EACH_LAUNCH] = []
    # Why a side was not asked to run the case.
    left_out: BySide[str] = {}
    # The cases that must run before it in its process for it to look slower.
    after: Annotated[list[CaseName], Field(max_length=MAX_CASES, fail_fast=True)] = []
    # How far its screening run got, if the budget cut that short.
    screened_steps: Annotated[int, Field(ge=0)] | None = None
    skipped: str | None = None
    apart: bool = False
    seconds: Amount | None = None

    def samples(self, side: Side) -> list[list[float]]:
        """One list for each launch that the side took part in."""
        return [launch[side] for launch in self.launches if side in launch]

    def shared(self, one: Side, other: Side) -> list[Launch]:
        return [launch for launch in self.launches if one in launch and other in launch]

    def paired(self, figure: Callable[[Usage], float | None]) -> list[tuple[float, float]]:
        """Head's and base's figure in each launch where both have it."""
        usage = zip(self.usage.get("head", []), self.usage.get("base", []), strict=False)
        figures = ((figure(head), figure(base)) for head, base in usage)
        return [(head, base) for head, base in figures if head is not None and base is not None]

    def long_launches(self) -> list[int]:
        """Their indices in `launches`."""
        usage = zip(self.launches, self.usage.get("head", []), strict=False)
        return [index for index, (_, each) in enumerate(usage) if each.growth is not None]

    def kept_health(self) -> list[Health]:
        """One for each of `launches`, unless the file has none."""
        return [each for each in self.health if not each.repeated]

    def only(self, indices: list[int]) -> CaseResult:
        """As if these had been its only launches."""
        usage = {side: [each[i] for i in indices if i < len(each)] for side, each in self.usage.items()}
        health = [each for i, each in enumerate(self.kept_health()) if i in indices]
        launches = [self.launches[i] for i in indices]
        return self.model_copy(update={"launches": launches, "usage": usage, "health": health})


class Results(Document):
    format: Literal[1]
    version: Name | None = None
    machine: Machine
    sides: BySide[Loaded]
    missing: BySide[Failure] = {}
    unchanged: bool = False
    base_commit: Annotated[str, AfterValidator(_sha)] | None = None
    # The names given to `run --case`. `report` heeds them; a publisher never does.
    asked_for: Annotated[list[CaseName], Field(max_length=MAX_CASES, fail_fast=True)] = []
    # The whole suite's, also in a shard. Whoever judges cannot collect them.
    collected: Collected = {}
    invocation: Invocation | None = None
    attempt: Count = 1
    finished: bool = True
    seconds: Amount | None = None
    cases: Annotated[list[CaseResult], Field(max_length=MAX_CASES, fail_fast=True)]

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, data: Any) -> Any:
        if isinstance(data, dict) and "verdict" in data and "format" not in data:
            raise ValueError("this is a report; pass the results file that `run` wrote")
        refuse_other_tools(data, ("format", "sides", "cases"))
        given = data.get("format", FORMAT) if isinstance(data, dict) else FORMAT
        if isinstance(given, int | float) and given > FORMAT:
            raise ValueError(
                f"format: this speed-stats reads format {FORMAT}, not {shown(given)}; upgrade speed-stats"
            )
        if given != FORMAT or given is True:
            raise ValueError(f"format: {shown(given)} is not a format; write {FORMAT}, without quotes")
        return data

    @model_validator(mode="after")
    def _unique_names(self) -> Self:
        require_unique(case.name for case in self.cases)
        return self

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json(exclude_defaults=True).encode() + b"\n")


def load_results(path: Path) -> Results:
    return read(path, from_json, Results, MAX_BYTES)


def parse_results(name: str, content: bytes) -> Results:
    return validate(Path(name), content, from_json, Results, MAX_BYTES)
