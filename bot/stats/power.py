"""What a runner can catch, found by replaying its noise through the real rule."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bot.stats.answer import MIN_LAUNCHES, Pair
from bot.stats.launches import Summaries, both_ways, summarise
from bot.stats.rule import judge_steps

POWER = 0.9
TRIALS = 400
# Longer runs are slow to simulate, and are credited with no more than this one.
MAX_LAUNCHES = 100
# The search for the smallest slowdown runs between these, to within 2% of its answer.
SLOWDOWNS = (1e-4, 100.0)
HALVINGS = 10
# A forecast is the mean of this many runs, each of at most this many further launches.
FORECASTS, FAR = 32, 16


def launch_noise(launches: Sequence[Pair]) -> float:
    """The standard deviation of one launch's change, outliers included, for a build against itself."""
    typical = _recording(launches).typical
    return math.expm1(math.sqrt(np.mean(typical**2)))


def smallest_slowdown(launches: Sequence[Pair], count: int, tolerance: float, cases: int) -> float | None:
    """The smallest slowdown that is caught 9 times in 10 by `count` launches, if any is."""
    runs = resample(_recording(launches), TRIALS, min(count, MAX_LAUNCHES))

    def caught(slowdown: float) -> bool:
        failed, _ = first_verdicts(runs.slowed(slowdown), tolerance, cases)
        return bool(np.mean(failed > 0) >= POWER)

    low, high = SLOWDOWNS
    if not caught(high):
        return None
    for _ in range(HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if caught(middle) else (middle, high)
    return high


def launches_needed(launches: Sequence[Pair], slowdown: float, tolerance: float, cases: int) -> int | None:
    """The launches by which `slowdown` is caught 9 times in 10, or None if MAX_LAUNCHES are too few."""
    runs = resample(_recording(launches), TRIALS, MAX_LAUNCHES)
    failed, _ = first_verdicts(runs.slowed(slowdown), tolerance, cases)
    caught = np.sort(failed[failed > 0])
    enough = math.ceil(POWER * TRIALS)
    return int(caught[enough - 1]) if len(caught) >= enough else None


def launches_to_pass(launches: Sequence[Pair], tolerance: float) -> float:
    """How many more launches a case takes on average, if its build is unchanged and its noise goes on."""
    seen, ahead = summarise(launches), resample(_recording(launches), FORECASTS, FAR)
    typical, mean = (
        np.hstack([np.tile(past, (FORECASTS, 1)), future])
        for past, future in ((seen.typical, ahead.typical), (seen.mean, ahead.mean))
    )
    ends = sum(first_verdicts(Summaries(typical, mean), tolerance, cases=1, after=seen.count))
    return float(np.mean(np.where(ends, ends - seen.count, FAR)))


def first_verdicts(
    runs: Summaries, tolerance: float, cases: int, after: int = 0
) -> tuple[NDArray[np.int_], NDArray[np.int_]]:
    """Stops each run at its first verdict. Gives the launch at which it failed, and passed, or 0."""
    failed, passed = np.zeros((2, len(runs.typical)), int)
    for count in range(max(MIN_LAUNCHES, after + 1), runs.count + 1):
        (rows,) = np.nonzero(failed + passed == 0)
        if not len(rows):
            break
        look, _ = judge_steps(runs[rows, :count], tolerance, cases)
        failed[rows[look.fails]] = count
        passed[rows[look.passes]] = count
    return failed, passed


def resample(pool: Summaries, runs: int, count: int, seed: int = 0) -> Summaries:
    """Draws `count` launches for each run. A longer run begins with the shorter one of the same seed."""
    return pool[np.random.default_rng(seed).integers(pool.count, size=(count, runs)).T]


def _recording(launches: Sequence[Pair]) -> Summaries:
    pool = summarise(both_ways(launches))
    if not pool.count:
        raise ValueError("Noise cannot be measured without a launch of both head and base.")
    return pool
