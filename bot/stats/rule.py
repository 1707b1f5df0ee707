"""Judges head against base from all launches so far. docs/rule.md has the rule and its proof.

A change is one number for a launch, above zero where head is worse. Arrays hold launches along their last
axis, so that a simulation judges thousands of runs with the code that judges one.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bot.stats.answer import (
    GROSS,
    GROSS_LAUNCHES,
    MIN_LAUNCHES,
    MIN_SLACK,
    STAKE,
    chance_of_step_time,
    pass_limit,
)
from bot.stats.launches import Flags, Floats, Summaries

# A bet does best at a scale that suits the noise, which is not known, so each gets a part of the wealth.
SCALES = (0.003, 0.02, 0.1)
CONFIDENCE = 0.95
# Keeps rounding error from deciding a case that sits exactly on its tolerance.
_HAIR = 1e-9


class Look(NamedTuple):
    """One estimate for each run, its interval, the wealth of its bet and what follows from them."""

    estimate: Floats
    low: Floats
    high: Floats
    wealth: Floats
    fails: Flags
    passes: Flags


def wealth(changes: Floats) -> Floats:
    """What betting on "head is worse" has made of 1. By luck it reaches x at most once in x times."""
    bets = np.tanh(changes[..., None] / np.array(SCALES))
    made: Floats = np.exp(np.log1p(STAKE * bets).sum(-2).clip(-600, 600)).mean(-1)
    return made


def interval(changes: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean and Student's interval. No launch is ever set aside."""
    count, estimate = changes.shape[-1], changes.mean(-1)
    if count < MIN_LAUNCHES:
        return estimate, estimate - np.inf, estimate + np.inf
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * changes.std(-1, ddof=1) / math.sqrt(count)
    return estimate, estimate - margin, estimate + margin


def judge(changes: Floats, tolerance: float, chance: float, bets: Floats | None = None) -> Look:
    """Fails, with at most this chance if nothing changed, or passes while it looks to be within tolerance.

    The bet is on `bets` where the changes are not log ratios.
    """
    estimate, low, high = interval(changes)
    made, over = wealth(changes if bets is None else bets), estimate > tolerance + _HAIR
    return Look(estimate, low, high, made, over & (made * chance >= 1), ~over)


def is_gross(changes: Floats) -> Flags:
    gross: Flags = (changes > GROSS).all(-1) & (changes.shape[-1] >= GROSS_LAUNCHES)
    return gross


def judge_steps(launches: Summaries, tolerance: float, cases: int) -> tuple[Look, Flags]:
    """Judges the typical step and the mean together. Also says where the mean is the reason."""
    bar, limit = math.log1p(tolerance), math.log1p(pass_limit(tolerance))
    typical = judge(launches.typical, bar, chance_of_step_time(cases, by_mean=False))
    mean = judge(launches.mean, bar, chance_of_step_time(cases, by_mean=True))
    typical_fails = typical.fails | (is_gross(launches.typical) & ~typical.passes)
    mean_fails = mean.fails | (is_gross(launches.mean) & ~mean.passes)

    within = max(bar, MIN_SLACK / 2) + _HAIR
    typical_passes = (typical.high < limit) & (typical.estimate <= within)
    # Means are too noisy to rule a slowdown out, so they hold up a pass only while they look high.
    mean_is_high = mean.estimate > within
    # Users pay the mean: spreading a stall over all steps slows the typical one and costs them nothing.
    smoother = (mean.high < within) & (typical.low > mean.high)

    fails = (typical_fails & ~smoother) | mean_fails
    passes = (typical_passes | smoother) & ~mean_is_high & ~fails
    by_mean = smoother | (mean_fails & ~typical_fails) | (mean_is_high & (typical.estimate <= within))
    by_mean |= fails & (mean.low > typical.high + bar)
    look = Look(*(np.where(by_mean, *pair) for pair in zip(mean, typical, strict=True)))
    return look._replace(fails=fails, passes=passes), by_mean & ~smoother
