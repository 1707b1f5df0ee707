"""Judges head against base from all launches so far. docs/rule.md gives the rule and its error rates.

Changes are log ratios until they are reported. Arrays hold launches along their last axis, so that
a simulation judges thousands of runs with the code that judges one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from bot.verdict.launches import Floats, Pair, summarise

Flags = NDArray[np.bool_]

MIN_LAUNCHES = 5
# The error budgets go mostly to the looks around this one, where a run usually ends.
USUAL_LAUNCHES = 12
# One-sided levels of that look. The cases share the first; a wrong pass concerns one case only.
FAIL_LEVEL = 0.001
PASS_LEVEL = 0.004
# Where noise is under the tolerance, the tolerance stops most false alarms, so the level can be looser.
QUIET_BONUS = 15
# Means and memory are further chances of a false alarm. Each gets this share of the level.
SIDE_SHARE = 0.1
# Changes this small do not keep a case open, even at tolerance 0.
NEGLIGIBLE = 0.01
# An outlier lies this many spreads from the median launch, and at least OUTLIER_GAP.
OUTLIER_SPREADS = 3
OUTLIER_GAP = 0.05
# What one launch's stalls can count for, beyond the median launch's: one long hiccup must not decide.
MAX_HICCUP = math.log(1.5)
# Noise is taken never to double one side in every launch. So a gross slowdown always fails.
MAX_NOISE = math.log(2)
# Keeps rounding error from looking significant when the launches agree exactly.
MIN_ERROR = 1e-9


@dataclass(frozen=True)
class Comparison:
    """Figures are head / base - 1: of the means when `stalls` is set, else usually of the typical step."""

    verdict: Literal["pass", "fail", "unsure"]
    estimate: float
    low: float | None
    high: float | None
    faster: bool = False
    stalls: bool = False


@dataclass(frozen=True)
class Change:
    """One estimate for each run. `margin` is what it must exceed to differ from zero."""

    estimate: Floats
    low: Floats
    high: Floats
    fails: Flags
    passes: Flags
    faster: Flags


def compare(launches: Sequence[Pair], tolerance: float, cases: int) -> Comparison:
    """`launches` holds (head, base) samples. `cases` share a 1% chance of a false alarm."""
    typical, excess = summarise(launches)
    if len(typical) < MIN_LAUNCHES:
        return _too_early(typical)
    change, stalls = judge_runs(typical, excess, tolerance, cases)
    return _comparison(change, bool(stalls))


def compare_memory(head: Sequence[float], base: Sequence[float], tolerance: float, cases: int) -> Comparison:
    """One peak for each launch. None is an outlier: peaks move in steps, so the rest may agree by chance."""
    count = min(len(head), len(base))
    ratios = np.log(np.maximum(head[:count], MIN_ERROR) / np.maximum(base[:count], MIN_ERROR))
    if count < MIN_LAUNCHES:
        return _too_early(ratios)
    return _comparison(_change(ratios, tolerance, SIDE_SHARE / cases), stalls=False)


def pass_limit(tolerance: float) -> float:
    """The slowdown that a pass rules out: 5% at a tolerance of 3%."""
    return tolerance + max(tolerance * 2 / 3, NEGLIGIBLE)


def judge_runs(typical: Floats, excess: Floats, tolerance: float, cases: int) -> tuple[Change, Flags]:
    """The rule, on at least MIN_LAUNCHES summaries. Also says where stalls are the reason."""
    kept = _without_outliers(typical)
    steps = _change(typical, tolerance, 1 / cases, kept)

    middle = np.median(excess, axis=-1, keepdims=True)
    excess = np.clip(excess, middle - MAX_HICCUP, middle + MAX_HICCUP)
    # An outlier launch still shows its stalls.
    means = _change(
        np.where(kept, typical, steps.estimate[..., None]) + excess, tolerance, SIDE_SHARE / cases
    )
    gap = _change(excess, 0, 1)
    stalling = (gap.low > 0) & (gap.estimate > NEGLIGIBLE)
    smoother = gap.faster & (gap.estimate < -NEGLIGIBLE)

    # Means are too noisy to rule a slowdown out, so they only delay a pass, and less as launches add up.
    suspect = np.interp(typical.shape[-1], [MIN_LAUNCHES, 20], [tolerance, pass_limit(tolerance)])
    hinted = steps.passes & (means.estimate > math.log1p(suspect))
    by_means = hinted | smoother | (stalling & (means.fails | ~steps.fails))
    change = Change(
        *(np.where(by_means, a, b) for a, b in zip(vars(means).values(), vars(steps).values(), strict=True))
    )
    return change, by_means & ~change.passes & ~smoother & (~steps.fails | (gap.estimate > steps.estimate))


def _without_outliers(values: Floats) -> Flags:
    """Marks the launches to keep: at least three in four."""
    count = values.shape[-1]
    distance = np.abs(values - np.median(values, axis=-1, keepdims=True))
    spread = np.sort(distance)[..., count - 1 - count // 4, None]
    kept: Flags = distance <= np.maximum(OUTLIER_SPREADS * spread, OUTLIER_GAP)
    return kept


def _change(values: Floats, tolerance: float, share: float, kept: Flags | None = None) -> Change:
    """Student's t on the kept launches, with `share` of the chance of a false alarm."""
    launches = values.shape[-1]
    kept = np.ones(values.shape, bool) if kept is None else kept
    count = kept.sum(-1)
    # Rounded, so that a change of exactly the tolerance does not exceed it.
    estimate = values.mean(-1, where=kept)
    noise = values.std(-1, where=kept, ddof=1)
    error = np.maximum(noise / np.sqrt(count), MIN_ERROR)
    # These weights have a finite sum, so the rule holds for any number of looks.
    weight = min(launches / USUAL_LAUNCHES, USUAL_LAUNCHES / launches) ** 2

    def margin(level: float) -> Floats:
        quantiles: Floats = -stdtrit(np.arange(1, launches), level * weight)
        return quantiles[count - 2] * error

    quiet = np.clip(2 - noise / max(tolerance, MIN_ERROR), 0, 1)
    level = FAIL_LEVEL * share
    proof = quiet * margin(level * QUIET_BONUS) + (1 - quiet) * margin(level)
    low = np.maximum(estimate - proof, values.min(-1) - MAX_NOISE)
    high = np.minimum(estimate + margin(PASS_LEVEL), values.max(-1) + MAX_NOISE)
    fails = (low > 0) & (estimate > math.log1p(tolerance) + MIN_ERROR)
    passes = ~fails & (high < math.log1p(pass_limit(tolerance)))
    return Change(estimate, low, high, fails, passes, faster=(high < 0) & (estimate + proof < 0))


def _comparison(change: Change, stalls: bool) -> Comparison:
    return Comparison(
        "fail" if change.fails else "pass" if change.passes else "unsure",
        *(math.expm1(figure) for figure in (change.estimate, change.low, change.high)),
        faster=bool(change.faster),
        stalls=stalls,
    )


def _too_early(ratios: Floats) -> Comparison:
    return Comparison("unsure", math.expm1(np.median(ratios)) if len(ratios) else 0.0, None, None)
