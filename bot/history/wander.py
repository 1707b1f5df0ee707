"""Tells how steady a measured level is. Noise hits one run; wander is a move of the machine that stays.

A change of the code stays too. So in a short history wander is judged twice: a guess lets the fit propose
changes, and then it is judged from what those leave unexplained.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.linalg.lapack import dpttrf, dpttrs
from scipy.special import softmax

from bot.history.noise import (
    BEND_VARIANCE,
    LEAST_NOISE,
    NEIGHBOURS,
    UNKNOWN,
    doubt,
    lasting,
    scatter,
    stand_out,
)
from bot.stats.launches import Floats

# So many runs show any wander that matters. To allow for more would only hide a slow creep.
PLENTY = 100
# In variances of the noise: the least and the most that a level is taken to wander from a build to the next.
LEAST_WANDER, MOST_WANDER = 0.002, 30.0
# The amounts that are tried, and the log of each one's chance before the runs are seen. That is even over the
# standard deviation up to the noise's own, and over its logarithm from there on.
_WANDERS = np.geomspace(LEAST_WANDER, MOST_WANDER, 12)
_PRIOR = np.log(_WANDERS / (1 + _WANDERS)) / 2
# In standard deviations of the noise: a lasting move of this size is a jump, and no part of the wander.
JUMP = 3.0
# Wander is guessed between builds this share of the series apart, within these bounds.
WANDER_REACH, LEAST_REACH, MOST_REACH = 0.1, 2, NEIGHBOURS // 2
# Divided by the root of the number of builds: by what share chance alone can make scatter grow with distance.
CHANCE_GROWTH = 5.0
# Second differences overlap, so each is worth only this much of a degree of freedom.
_FREEDOM_A_BEND = 0.5
# In variances of the noise: so much that a move says nothing.
_IGNORED = 1e8
# Stands in for nothing left unexplained, which has no logarithm.
_EXACT = 1e-12


class Unsteadiness(NamedTuple):
    """Two variances: of a usual run's level, and of the machine's move from one build to the next."""

    noise: float
    wander: float

    def of_runs(self, values: Floats) -> Floats:
        """The noise of each run. A bad run stands out from those around it, and counts for that much less."""
        # The distance holds the noise of both the run and what it is compared with.
        return np.maximum(self.noise, (values - lasting(values)) ** 2 / 2)


def guess(values: Floats) -> Unsteadiness:
    """Counts only wander that is beyond chance, so that no change hides in it. A few runs never show that."""
    count, moves = len(values), np.diff(values)
    calm = np.r_[0, np.where(stand_out(moves), np.median(moves), moves).cumsum()]
    near = scatter(calm, 1)
    noise = max(near / BEND_VARIANCE * float(doubt(np.array(count * _FREEDOM_A_BEND))), LEAST_NOISE**2)

    # Wander is what scatters more from afar. Jumps are left to the fit.
    lasting_moves = np.r_[0, np.diff(lasting(calm))]
    jumps = np.where(lasting_moves**2 > JUMP**2 * noise, lasting_moves, 0)
    lag = min(max(int(count * WANDER_REACH), LEAST_REACH), MOST_REACH)
    growth = scatter(calm - jumps.cumsum(), lag) - near * (1 + CHANCE_GROWTH / count**0.5)
    return Unsteadiness(noise, max(growth / (2 * (lag - 1)), LEAST_WANDER * noise))


def judge(values: Floats, guessed: Unsteadiness, causes: Floats) -> Unsteadiness:
    """The mean over all amounts of wander, each weighed by how likely it makes what the causes leave over.

    So wander that the runs cannot rule out counts, proven or not. `causes` has a column for each, with what
    it adds to each value. Their sizes are left open, which makes this the restricted likelihood.
    """
    moves, shares = np.diff(values), guessed.of_runs(values) / guessed.noise
    ignored = stand_out(moves)
    # Causes that differ only in other signals, or at builds with no run, are one here.
    explained = orth(np.diff(causes, axis=0) * ~ignored[:, None])
    freedom = int((~ignored).sum()) - explained.shape[1]
    if freedom < 1:
        return Unsteadiness(UNKNOWN, UNKNOWN)
    columns = np.c_[explained, moves * ~ignored]
    variance, covariance = shares[1:] + shares[:-1] + _IGNORED * ignored, -shares[1:-1]
    left, log_volume = np.array([_regress(columns, variance + each, covariance) for each in _WANDERS]).T
    chances = softmax(_PRIOR - (log_volume + freedom * np.log(left)) / 2)
    noises = left / freedom * doubt(np.array(freedom))
    noise = max(float(chances @ noises), LEAST_NOISE**2)
    return Unsteadiness(noise, max(float(chances @ (noises * _WANDERS)), LEAST_WANDER * noise))


def _regress(columns: Floats, variance: Floats, covariance: Floats) -> tuple[float, float]:
    """Fits the last column by the others, under noise that only neighbours share.

    Returns the squared errors that are left, and the log of the determinants of that noise and of the fit.
    """
    pivots, multipliers, _ = dpttrf(variance, covariance)
    gram = columns.T @ dpttrs(pivots, multipliers, columns)[0]
    fit, scores = gram[:-1, :-1], gram[:-1, -1]
    left = gram[-1, -1] - scores @ np.linalg.solve(fit, scores)
    return max(float(left), _EXACT), float(np.log(pivots).sum() + np.linalg.slogdet(fit).logabsdet)
