"""Tells how much figures scatter, in ways that a few steps and bad runs do not move."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import ndtri, stdtrit

from bot.stats.launches import Flags, Floats

# No run is taken to be more exact than this, so a trifle is never a step.
LEAST_NOISE = 0.002
# A variance so large that the figure says nothing.
UNKNOWN = 100.0
# Noise is judged from this many builds around each, and not from fewer than FEW.
NEIGHBOURS, FEW = 51, 10
# In standard deviations: a move this far from the usual one is no noise, so noise is judged without it.
PLAIN_MOVE = 4.0
# A bad run is known by its distance from the median of this many runs.
BAD_RUN_AMONG = 5
# A plain move lasts if it shows in the median of this many runs, that is, in two in a row.
CONFIRMED_AMONG = 3
# Scatter is read at this quantile, which the wildest figures do not move.
SCATTER_QUANTILE = 0.7
# The variance of a second difference, a - 2b + c, in variances of the noise.
BEND_VARIANCE = 6
# An estimated variance is raised until a figure this unlikely is no more likely than with a known one.
DOUBT_TAIL = 1e-4
# In standard deviations: half of all normal noise is smaller than this.
_MEDIAN_DISTANCE = float(ndtri(0.75))
# Stands in for none, to divide by.
_NO_FREEDOM = 1e-9


def within_runs(variance: Floats, freedom: Floats) -> Floats:
    """The variance of each run's change, going by launches alone. NaN where they are too few to tell."""
    mean_freedom = np.maximum(uniform_filter1d(freedom, NEIGHBOURS), _NO_FREEDOM)
    pooled = uniform_filter1d(variance * freedom, NEIGHBOURS) / mean_freedom
    pooled_freedom = mean_freedom * min(NEIGHBOURS, len(variance))
    # A few launches can agree by chance, so a run is never taken to be quieter than its neighbours.
    cautious: Floats = np.maximum(variance, pooled) * doubt(pooled_freedom)
    return np.where(pooled_freedom >= 1, cautious, np.nan)


def between_runs(changes: Floats) -> float:
    """The variance of a run's change, going by how the runs scatter. Only that shows noise of whole runs."""
    return scatter(changes[~stand_out(changes)], 1) / BEND_VARIANCE


def lasting(values: Floats) -> Floats:
    """The level without its bad runs."""
    confirmed = np.diff(median_filter(values, CONFIRMED_AMONG, mode="mirror"))
    steps = np.r_[0, np.where(stand_out(np.diff(values)), confirmed, 0).cumsum()]
    level: Floats = steps + median_filter(values - steps, BAD_RUN_AMONG, mode="mirror")
    return level


def stand_out(moves: Floats) -> Flags:
    """Which moves are plainly no noise. It can tell while they are fewer than half.

    One step bends a series in two or three places, so in a short one a few steps would pass for its noise.
    """
    distance = np.abs(moves - np.median(moves))
    deviation = max(float(np.median(distance)) / _MEDIAN_DISTANCE, LEAST_NOISE)
    plain: Flags = distance > PLAIN_MOVE * deviation
    return plain


def scatter(values: Floats, lag: int) -> float:
    """The variance of second differences, which a trend does not move.

    It is BEND_VARIANCE times the variance of the noise, plus 2 * lag times that of the wander.
    """
    bends = np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag])
    return float(np.quantile(bends, SCATTER_QUANTILE) / ndtri((1 + SCATTER_QUANTILE) / 2)) ** 2


def doubt(freedom: Floats) -> Floats:
    """How much larger a variance must be for having been estimated itself."""
    rounded, places = np.unique(np.maximum(freedom, 1).round(), return_inverse=True)
    factor: Floats = (stdtrit(rounded, DOUBT_TAIL) / ndtri(DOUBT_TAIL))[places] ** 2
    return factor
