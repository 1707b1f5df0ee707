"""Applies the rule to one run, and gives its answer in plain figures."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bot.stats.answer import (
    GROSS,
    GROSS_LAUNCHES,
    MIN_LAUNCHES,
    MIN_SLACK,
    Comparison,
    Pair,
    Verdict,
    chance_of_step_time,
    launches_to_fail,
)
from bot.stats.launches import Floats, summarise
from bot.stats.rule import Look, is_gross, judge, judge_steps, wealth

# Keeps a ratio finite when a figure is zero.
_MAX_RATIO = 1e6
# Stalls are named as the cause if the typical step explains less than this part of the mean's change.
STALLS_BELOW = 0.5


def compare_steps(launches: Sequence[Pair], tolerance: float, cases: int) -> Comparison:
    """`launches` holds (head, base) samples. Figures are head / base - 1."""
    summaries = summarise(launches)
    look, by_mean = judge_steps(summaries, tolerance, cases)
    changes = summaries.mean if by_mean else summaries.typical
    chance = chance_of_step_time(cases, bool(by_mean))
    missing = min(launches_to_fail(chance, float(look.wealth)), _until_gross(changes))
    # Among many cases, some intervals lie just below zero by chance.
    faster = bool(look.high < -max(math.log1p(tolerance), MIN_SLACK))
    # In noise, the mean's bet may simply be the first to win.
    stalls = bool(
        by_mean and summaries.typical.mean() < max(math.log1p(tolerance), float(look.estimate) * STALLS_BELOW)
    )
    return _answer(look, len(changes), missing, _share, faster=faster, stalls=stalls)


def compare_figures(
    pairs: Sequence[tuple[float, float]],
    tolerance: float,
    chance: float,
    absolute: bool = False,
    floor: float = 0,
) -> Comparison:
    """One (head, base) figure a launch. It passes while it looks to be within the tolerance or the floor.

    Figures are head / base - 1, or head - base if `absolute`.
    """
    head, base = np.array(pairs).T
    least = np.maximum(np.maximum(head, base) / _MAX_RATIO, 1e-300)
    ratios = np.log(np.maximum(head, least) / np.maximum(base, least))
    changes, bar = (head - base, tolerance) if absolute else (ratios, math.log1p(tolerance))
    look = judge(changes, bar if np.mean(head - base) > floor else math.inf, chance, bets=ratios)
    return _answer(
        look, len(head), launches_to_fail(chance, float(look.wealth)), float if absolute else _share
    )


def launches_until_missed(misses: Sequence[float], chance: float) -> int:
    """For a limit that each launch missed by these log ratios: the fewest more in which it fails, or 0.

    The bet is on the sign alone, so it needs only that a case on its limit misses half of the time.
    """
    changes = np.array(misses)
    return int(min(launches_to_fail(chance, float(wealth(np.sign(changes)))), _until_gross(changes)))


def _until_gross(changes: Floats) -> float:
    if is_gross(changes):
        return 0
    return GROSS_LAUNCHES - len(changes) if len(changes) and (changes > GROSS).all() else math.inf


def _share(change: float) -> float:
    return math.expm1(min(change, 100))


def _answer(
    look: Look, launches: int, missing: float, plain: Callable[[float], float], **flags: bool
) -> Comparison:
    estimate, low, high = (plain(float(figure)) for figure in (look.estimate, look.low, look.high))
    early = launches < MIN_LAUNCHES
    verdict: Verdict = "fail" if look.fails else "pass" if look.passes else "unsure"
    return Comparison(
        verdict, estimate, None if early else low, None if early else high, launches, int(missing), **flags
    )
