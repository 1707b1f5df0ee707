"""The schema of a results file. It holds numbers and names, never a verdict."""

import json
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

from pydantic import Field, JsonValue, model_validator

from bot.health import Health
from bot.profiles import Profile
from bot.schema import Amount, Device, Model, Name, Side, read, require_unique, validate

FORMAT: Final = 1
MAX_BYTES = 64 << 20

Sample = Annotated[float, Field(strict=True, ge=1e-12, le=1e6)]
Launch = dict[Side, Annotated[list[Sample], Field(min_length=1)]]


class Machine(Model):
    device: Device
    gpu_name: Name | None = None
    driver: Name | None = None
    cpus: int | None = None


class Loaded(Model):
    """What a side's worker really imported."""

    framework: Name
    version: Name
    commit: Name | None = None
    path: str | None = None
    python: Name | None = None


class Failure(Model):
    cause: str
    output: str = ""
    # The workload asked for something that this build does not have.
    unsupported: bool = False


class Usage(Model):
    """What one side used in one launch of a case."""

    gpu_bytes: Amount | None = None
    resident_bytes: Amount | None = None
    cores: Amount | None = None
    first_loss: float | None = None

    @property
    def peak_bytes(self) -> float | None:
        return self.gpu_bytes or self.resident_bytes


class CaseResult(Model):
    name: Name
    workload: Name
    params: dict[Name, JsonValue] = {}
    launches: list[Launch] = []
    steps_per_sample: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    usage: dict[Side, list[Usage]] = {}
    health: list[Health] = []
    profile: Profile | None = None
    failures: dict[Side, Failure] = {}
    skipped: str | None = None
    apart: bool = False
    seconds: Amount | None = None

    def samples(self, side: Side) -> list[list[float]]:
        """One list for each launch that the side took part in."""
        return [launch[side] for launch in self.launches if side in launch]


class Results(Model):
    format: Literal[1]
    machine: Machine
    sides: dict[Side, Loaded]
    missing: dict[Side, Failure] = {}
    unchanged: bool = False
    base_commit: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None = None
    attempt: int = 1
    finished: bool = True
    seconds: Amount | None = None
    cases: list[CaseResult]

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise ValueError(
                f"format: this speed-stats reads format {FORMAT}, not {data['format']!r}; upgrade speed-stats"
            )
        return data

    @model_validator(mode="after")
    def _unique_names(self) -> Self:
        require_unique(case.name for case in self.cases)
        return self

    def save(self, path: Path) -> None:
        """Replace the file in one step, so that a kill leaves the last whole version."""
        draft = path.with_name(f".{path.name}.tmp")
        draft.write_text(self.model_dump_json(exclude_defaults=True) + "\n", encoding="utf-8")
        draft.replace(path)


def load_results(path: Path) -> Results:
    return read(path, json.loads, Results, MAX_BYTES)


def parse_results(name: str, content: bytes) -> Results:
    return validate(Path(name), content, json.loads, Results, MAX_BYTES)
