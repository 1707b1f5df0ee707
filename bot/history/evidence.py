"""Turns what was measured into evidence of how much each build differs from the one before.

Figures are logarithms, with one for each build, and NaN where there is none.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bot.history.noise import FEW, LEAST_NOISE, UNKNOWN, between_runs, within_runs
from bot.history.wander import PLENTY, Unsteadiness, guess, judge
from bot.stats.launches import Flags, Floats


@dataclass(frozen=True)
class Evidence:
    """Each build's difference from the one before. Neighbours that share a run share its noise."""

    difference: Floats
    variance: Floats
    covariance: Floats  # With the build before.
    # Where the noise is a guess: the evidence once that is judged, given what each cause adds to each build.
    given: Callable[[Floats], Evidence] | None = None


def against_base(change: Floats, variance: Floats, freedom: Floats, shared: Flags, blind: Flags) -> Evidence:
    """`variance` is what a run's own launches say of its change, with so many degrees of `freedom`.

    Base is the build before, or `shared` with that build. Where it is neither, the change is `blind`.
    """
    known = np.isfinite(change)
    noise = np.full(len(change), UNKNOWN)
    if known.any():
        estimate = within_runs(variance[known], freedom[known])
        if known.sum() >= FEW:
            estimate = np.fmax(estimate, between_runs(change[known]))
        noise[known] = np.maximum(np.nan_to_num(estimate, nan=UNKNOWN), LEAST_NOISE**2)
    return Evidence(*_differences(np.nan_to_num(change), noise, shared, np.where(blind, UNKNOWN, 0)))


def over_time(level: Floats, comparable: Flags, weight: float = 1) -> Evidence:
    """A measured level also moves with the machine. It counts for as much as the machine is steady."""
    builds, known = len(level), np.flatnonzero(np.isfinite(level))
    if len(known) < FEW:
        return Evidence(np.zeros(builds), np.full(builds, UNKNOWN), np.zeros(builds))
    values = level[known]
    filled, guessed = np.interp(np.arange(builds), known, values), guess(values)

    def evidence(unsteady: Unsteadiness, given: Callable[[Floats], Evidence] | None = None) -> Evidence:
        noise = np.full(builds, UNKNOWN)
        noise[known] = unsteady.of_runs(values)
        wander = np.where(comparable, unsteady.wander, UNKNOWN**2)
        return Evidence(*_differences(filled, noise / weight, comparable, wander / weight), given)

    if len(known) >= PLENTY:
        return evidence(guessed)
    return evidence(guessed, lambda causes: evidence(judge(values, guessed, causes[known])))


def _differences(
    values: Floats, noise: Floats, carried: Flags, more: Floats
) -> tuple[Floats, Floats, Floats]:
    """Takes the value before from each that it is `carried` to. `more` is the variance that is not noise."""
    before = np.r_[0, noise[:-1]] * carried
    return values - np.r_[0, values[:-1]] * carried, noise + before + more, -before
