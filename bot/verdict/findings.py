"""The facts that judging finds about a case. Only `bot.render` turns them into words."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from bot.metrics.metric import Metric, Readings
from bot.model.fields import Side
from bot.stats.answer import Comparison, Verdict


@dataclass(frozen=True, kw_only=True)
class Finding:
    # What it means for its case, or None if it is only worth knowing.
    verdict: Verdict | None = None
    # Whether more launches could settle it.
    open: bool = False
    # Whether head looks worse here than is allowed, and whether that is likely to be so, though not proven.
    over: bool = False
    likely: bool = False
    # Whether a long launch can show what a short one misses.
    long: bool = False


@dataclass(frozen=True)
class AgainstBase(Finding):
    metric: Metric
    change: Comparison
    tolerance: float
    # None for the step time.
    readings: Readings | None = None


@dataclass(frozen=True)
class Threshold(Finding):
    """The figure is as it is printed: in milliseconds, or a relative speed. None if it was not measured."""

    key: Literal["max_time", "min_relative_speed"]
    figure: Decimal | None
    limit: Decimal
    base_misses: bool = False
    # The fewest further launches in which a miss could fail.
    missing: int = 0
    # What disturbed the launches that were not counted towards a failure.
    signs: tuple[str, ...] = ()


@dataclass(frozen=True)
class OtherGpu(Finding):
    """The case's thresholds were not checked."""

    set_for: str
    found: str


@dataclass(frozen=True)
class OtherLoss(Finding):
    head: float
    base: float
    after_updates: bool = False


@dataclass(frozen=True)
class MoreCores(Finding):
    head: float
    base: float


@dataclass(frozen=True)
class WorseTail(Finding):
    """The 99th percentile of the step's time, in seconds."""

    head: float
    base: float


@dataclass(frozen=True)
class Crashed(Finding):
    side: Side
    crashes: int
    launches: int


@dataclass(frozen=True)
class ScreeningCut(Finding):
    steps: int


@dataclass(frozen=True)
class Disturbed(Finding):
    disturbed: int
    launches: int
    signs: list[str]


@dataclass(frozen=True)
class Untimed(Finding):
    """The side has no timings. `lacks` if that is because the build lacks something that the case uses."""

    side: Side
    lacks: bool = False


@dataclass(frozen=True)
class Circumstance(Finding):
    """A fact that has no figure."""

    name: Literal[
        "absent",
        "other work",
        "cut off",
        "side failed",
        "no shared launch",
        "no profile",
        "other Python",
        "apart",
        "after others",
        "tail in doubt",
    ]
