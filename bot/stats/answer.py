"""What the rule answers, and the limits that its answers are read by. It needs no NumPy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["pass", "fail", "unsure"]
# The samples of head and of base in one launch.
Pair = tuple[Sequence[float], Sequence[float]]

# The chance that an unchanged pull request fails, over all cases, metrics and looks.
FALSE_ALARM = 0.01
# The parts of a case's share that go to the typical step and to the mean. The other metrics have the rest.
TYPICAL_SHARE, MEAN_SHARE = 0.5, 0.2
# The most of its wealth that a bet risks on one launch, so that one wild launch cannot ruin it.
STAKE = 0.9
# The fewest launches that give a usable interval.
MIN_LAUNCHES = 3
# The one exception to the proof: a case fails if each of its first launches, this many, is twice as slow.
GROSS_LAUNCHES, GROSS = 5, math.log(2)
# How far above the tolerance a pass may reach at least, so that a case can pass at tolerance 0.
MIN_SLACK = 0.005


@dataclass(frozen=True)
class Comparison:
    """Head against base, with a 95% interval from MIN_LAUNCHES on."""

    verdict: Verdict
    estimate: float
    low: float | None
    high: float | None
    launches: int
    # The fewest further launches in which it could fail.
    missing: int
    faster: bool = False
    # Whether occasional slow steps are the cause. The figures are then those of the mean step.
    stalls: bool = False


def pass_limit(tolerance: float) -> float:
    """The slowdown that a pass rules out: 5% at a tolerance of 3%."""
    return tolerance + max(tolerance * 2 / 3, MIN_SLACK)


def launches_to_fail(chance: float, wealth: float = 1) -> int:
    """The fewest launches in which a bet with this wealth can reach 1 / `chance`."""
    return max(0, math.ceil(-math.log(chance * wealth) / math.log1p(STAKE)))


def chance_of_step_time(cases: int, by_mean: bool) -> float:
    """The chance of a false alarm that the bet on a case's mean step has, or that on its typical step."""
    return FALSE_ALARM * (MEAN_SHARE if by_mean else TYPICAL_SHARE) / cases


def chance_of_another_metric(cases: int, metrics: int) -> float:
    """The chance of a false alarm that each of a case's metrics has, step time aside."""
    return FALSE_ALARM * (1 - TYPICAL_SHARE - MEAN_SHARE) / (metrics - 1) / cases
