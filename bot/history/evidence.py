"""Turns what was measured into evidence of how much each build differs from the one before.

Figures are logarithms, with one for each build, and NaN where there is none.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import ndtri, stdtrit

from bot.stats.launches import Flags, Floats

# No run is taken to be more exact than this, so a trifle is never a step.
LEAST_NOISE = 0.002
# Noise is judged from this many builds around each, and not from fewer than FEW.
NEIGHBOURS, FEW = 51, 10
# In variances of its noise: the least that a machine's speed is taken to wander from one build to the next.
LEAST_WANDER = 0.002
# A variance so large that the figure says nothing.
UNKNOWN = 100.0


@dataclass(frozen=True)
class Evidence:
    """Each build's difference from the one before. Neighbours that share a run share its noise."""

    difference: Floats
    variance: Floats
    covariance: Floats  # With the build before.


def against_base(change: Floats, variance: Floats, freedom: Floats, shared: Flags, blind: Flags) -> Evidence:
    """`variance` is what a run's own launches say of its change, with so many degrees of `freedom`.

    Base is the build before, or `shared` with that build. Where it is neither, the change is `blind`.
    """
    known = np.isfinite(change)
    noise = np.full(len(change), UNKNOWN)
    if known.any():
        own, free = variance[known], freedom[known]
        around = np.maximum(uniform_filter1d(free, NEIGHBOURS), 1e-9)
        usual = uniform_filter1d(own * free, NEIGHBOURS) / around
        total = around * min(NEIGHBOURS, len(own))
        # A few launches can agree by chance, so a run is never taken to be quieter than its neighbours.
        within = np.where(total >= 1, np.maximum(own, usual) * _doubt(total), 0)
        # Noise that hits a whole run shows only in how the runs scatter.
        between = _scatter(change[known], 1) / 6 if len(own) >= FEW else np.where(total >= 1, 0, UNKNOWN)
        noise[known] = np.maximum(np.maximum(within, between), LEAST_NOISE**2)
    return _differences(np.nan_to_num(change), noise, shared, np.where(blind, UNKNOWN, 0))


def over_time(level: Floats, comparable: Flags) -> Evidence:
    """A measured level also moves with the machine. It counts for as much as the machine is steady."""
    known = np.flatnonzero(np.isfinite(level))
    noise: Floats = np.full(len(level), UNKNOWN)
    if len(known) < FEW:
        return Evidence(np.zeros(len(level)), noise, np.zeros(len(level)))
    values, lag = level[known], min(max(len(known) // 10, 2), NEIGHBOURS // 2)
    near, middle = _scatter(values, 1), median_filter(values, 5, mode="mirror")
    usual = max(near / 6 * float(_doubt(np.array(len(known) / 2))), LEAST_NOISE**2)
    # Wander is what scatters more from afar, beyond chance. Plain jumps are left to the fit.
    moves = np.diff(middle, prepend=middle[0])
    far = _scatter(values - np.cumsum(moves * (moves**2 > 9 * usual)), lag)
    wander = max((far - near * (1 + 5 / len(known) ** 0.5)) / (2 * lag - 2), LEAST_WANDER * usual)
    # A bad run stands out from those around it, and counts for that much less.
    noise[known] = np.maximum(usual, (values - middle) ** 2 / 2)
    filled = np.interp(np.arange(len(level)), known, values)
    return _differences(filled, noise, comparable, np.where(comparable, wander, UNKNOWN**2))


def _differences(values: Floats, noise: Floats, carried: Flags, more: Floats) -> Evidence:
    before = np.r_[0, noise[:-1]] * carried
    return Evidence(values - np.r_[0, values[:-1]] * carried, noise + before + more, -before)


def _scatter(values: Floats, lag: int) -> float:
    """The variance of second differences, which neither a trend nor a few steps move.

    It is 6 times the variance of the noise, plus 2 * lag times that of the wander.
    """
    bends = np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag])
    return float(np.quantile(bends, 0.7) / ndtri(0.85)) ** 2


def _doubt(freedom: Floats) -> Floats:
    """How much larger a variance must be for having been estimated itself."""
    rounded, places = np.unique(np.maximum(freedom, 1).round(), return_inverse=True)
    factor: Floats = (stdtrit(rounded, 1e-4) / ndtri(1e-4))[places] ** 2
    return factor
