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
# In standard deviations: a move this far from the usual one is no noise, so noise is judged without it.
PLAIN_MOVE = 4.0
# A bad run is known by its distance from the median of this many runs.
BAD_RUN_AMONG = 5
# In standard deviations of the noise: a lasting move of this size is a jump, and no part of the wander.
JUMP = 3.0
# Wander is judged between builds this share of the series apart.
WANDER_REACH = 0.1
# Divided by the root of the number of builds: by what share chance alone can make scatter grow with distance.
CHANCE_GROWTH = 5.0
# Scatter is read at this quantile, which the wildest figures do not move.
SCATTER_QUANTILE = 0.7
# The variance of a second difference, a - 2b + c, in variances of the noise.
BEND_VARIANCE = 6
# An estimated variance is raised until a figure this unlikely is no more likely than with a known one.
DOUBT_TAIL = 1e-4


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
        estimate = _within_runs(variance[known], freedom[known])
        if known.sum() >= FEW:
            # Noise that hits a whole run shows only in how the runs scatter.
            changes = change[known]
            between = _scatter(changes[~_stand_out(changes)], 1) / BEND_VARIANCE
            estimate = np.fmax(estimate, between)
        noise[known] = np.maximum(np.nan_to_num(estimate, nan=UNKNOWN), LEAST_NOISE**2)
    return _differences(np.nan_to_num(change), noise, shared, np.where(blind, UNKNOWN, 0))


def over_time(level: Floats, comparable: Flags) -> Evidence:
    """A measured level also moves with the machine. It counts for as much as the machine is steady."""
    known = np.flatnonzero(np.isfinite(level))
    noise: Floats = np.full(len(level), UNKNOWN)
    if len(known) < FEW:
        return Evidence(np.zeros(len(level)), noise, np.zeros(len(level)))
    values = level[known]
    usual, wander = _noise_and_wander(values)
    # A bad run stands out from those around it, and counts for that much less.
    noise[known] = np.maximum(usual, (values - _lasting(values)) ** 2 / 2)
    filled = np.interp(np.arange(len(level)), known, values)
    return _differences(filled, noise, comparable, np.where(comparable, wander, UNKNOWN**2))


def _within_runs(variance: Floats, freedom: Floats) -> Floats:
    """The variance of each run's change, going by launches alone. NaN where they are too few to tell."""
    mean_freedom = np.maximum(uniform_filter1d(freedom, NEIGHBOURS), 1e-9)
    pooled = uniform_filter1d(variance * freedom, NEIGHBOURS) / mean_freedom
    pooled_freedom = mean_freedom * min(NEIGHBOURS, len(variance))
    # A few launches can agree by chance, so a run is never taken to be quieter than its neighbours.
    return np.where(pooled_freedom >= 1, np.maximum(variance, pooled) * _doubt(pooled_freedom), np.nan)


def _noise_and_wander(values: Floats) -> tuple[float, float]:
    """The variances of one run's level, and of the machine's move from one build to the next."""
    count, moves = len(values), np.diff(values)
    calm = np.r_[0, np.where(_stand_out(moves), np.median(moves), moves).cumsum()]
    near = _scatter(calm, 1)
    # Second differences overlap, so two of them count as one degree of freedom.
    noise = max(near / BEND_VARIANCE * float(_doubt(np.array(count / 2))), LEAST_NOISE**2)

    # Wander is what scatters more from afar, beyond chance. Jumps are left to the fit.
    lasting_moves = np.r_[0, np.diff(_lasting(calm))]
    jumps = np.where(lasting_moves**2 > JUMP**2 * noise, lasting_moves, 0)
    lag = min(max(int(count * WANDER_REACH), 2), NEIGHBOURS // 2)
    growth = _scatter(calm - jumps.cumsum(), lag) - near * (1 + CHANCE_GROWTH / count**0.5)
    return noise, max(growth / (2 * lag - 2), LEAST_WANDER * noise)


def _lasting(values: Floats) -> Floats:
    """The level without its bad runs. A plain move is kept once two runs in a row show its new level."""
    confirmed = np.diff(median_filter(values, 3, mode="mirror"))
    steps = np.r_[0, np.where(_stand_out(np.diff(values)), confirmed, 0).cumsum()]
    lasting: Floats = steps + median_filter(values - steps, BAD_RUN_AMONG, mode="mirror")
    return lasting


def _stand_out(moves: Floats) -> Flags:
    """Which moves are plainly no noise. It can tell while they are fewer than half.

    One step bends a series in two or three places, so in a short one a few steps would pass for its noise.
    """
    distance = np.abs(moves - np.median(moves))
    deviation = max(float(np.median(distance) / ndtri(0.75)), LEAST_NOISE)
    plain: Flags = distance > PLAIN_MOVE * deviation
    return plain


def _differences(values: Floats, noise: Floats, carried: Flags, more: Floats) -> Evidence:
    """Takes the value before from each that it is `carried` to. `more` is the variance that is not noise."""
    before = np.r_[0, noise[:-1]] * carried
    return Evidence(values - np.r_[0, values[:-1]] * carried, noise + before + more, -before)


def _scatter(values: Floats, lag: int) -> float:
    """The variance of second differences, which a trend does not move.

    It is BEND_VARIANCE times the variance of the noise, plus 2 * lag times that of the wander.
    """
    bends = np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag])
    return float(np.quantile(bends, SCATTER_QUANTILE) / ndtri((1 + SCATTER_QUANTILE) / 2)) ** 2


def _doubt(freedom: Floats) -> Floats:
    """How much larger a variance must be for having been estimated itself."""
    rounded, places = np.unique(np.maximum(freedom, 1).round(), return_inverse=True)
    factor: Floats = (stdtrit(rounded, DOUBT_TAIL) / ndtri(DOUBT_TAIL))[places] ** 2
    return factor
