"""The stored format. Files outlive the code that wrote them: only optional keys may be added to a format."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import AfterValidator, AwareDatetime, Field, JsonValue, TypeAdapter, ValidationError

from bot.errors import InputError
from bot.model.fields import Name
from bot.model.fixes import describe
from bot.model.patterns import FULL_SHA, SHORT_SHA

FORMAT: Final = 1
MAX_BYTES = 16 << 20
# Log ratios are stored as whole numbers of this.
UNIT = 1e-4

Positive = Annotated[float, Field(ge=1e-20, le=1e20)]


def _in_utc(date: datetime) -> datetime:
    try:
        return date.astimezone(UTC)
    except OverflowError:
        raise ValueError("it is out of range") from None


class Reading(NamedTuple):
    """Another metric of one run: each side's mean over the launches, and the error of their difference."""

    key: str  # Of its tolerance.
    label: str
    unit: str
    head: Annotated[float, Field(ge=-1e20, le=1e20)]
    base: Annotated[float, Field(ge=-1e20, le=1e20)]
    error: Annotated[float, Field(ge=0, le=1e21)]
    launches: Annotated[int, Field(ge=1, le=10**9)]
    higher_is_better: bool


# Dataclasses, because a history holds tens of thousands of these and a model takes longer to load.
@dataclass(frozen=True, slots=True)
class Figures:
    """One case of one run. It has no figures if the build was unchanged."""

    name: Name
    workload: Name
    params: dict[str, JsonValue]
    seconds: Positive | None = None
    speed: Positive | None = None
    # The same two from the fastest quarter of each launch's steps, which contention disturbs least.
    best_seconds: Positive | None = None
    best_speed: Positive | None = None
    # log(head / base) of each launch, in the order taken.
    changes: tuple[Annotated[int, Field(ge=-1_000_000, le=1_000_000)], ...] = ()
    metrics: tuple[Reading, ...] = ()


@dataclass(frozen=True, slots=True)
class Entry:
    """What is kept of one results file."""

    format: Literal[1]
    commit: Annotated[str, Field(pattern=FULL_SHA)]
    date: Annotated[AwareDatetime, AfterValidator(_in_utc)]
    machine: Name
    cases: list[Figures]
    base_commit: Annotated[str, Field(pattern=SHORT_SHA)] | None = None
    attempt: int = 1
    reference: str | None = None
    driver: str | None = None


_ADAPTER = TypeAdapter(Entry)


def encode(entry: Entry) -> tuple[Path, bytes]:
    """The path follows from what was measured: a run recorded twice is one file, and two never are."""
    content = _ADAPTER.dump_json(entry, exclude_defaults=True) + b"\n"
    if len(content) > MAX_BYTES:
        raise InputError(f"The run is over the history's limit of {MAX_BYTES >> 20} MiB. Split it in shards.")
    undated = _ADAPTER.dump_json(entry, exclude={"date"}, exclude_defaults=True)
    digest = hashlib.sha256(undated).hexdigest()[:16]
    return Path(entry.commit[:2], f"{entry.commit}.{digest}.json"), content


def decode(name: str, content: bytes) -> Entry:
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: it is over the limit of {MAX_BYTES >> 20} MiB. Delete it.")
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        return _ADAPTER.validate_json(content)
    except ValidationError as error:
        if (found := _format_of(content)) > FORMAT:
            raise InputError(
                f"{name}: this speed-stats reads history format {FORMAT}, not {found}. Upgrade speed-stats."
            ) from None
        raise InputError(
            f"{name}: it is damaged: {describe(error).splitlines()[0]}. Restore it, or delete it."
        ) from None


def _format_of(content: bytes) -> int:
    try:
        return int(json.loads(content)["format"])
    except ValueError, TypeError, KeyError, RecursionError, OverflowError:
        return 0
