"""Finds the sizes of given causes, by generalised least squares.

Evidence is a table with a row for each signal and a column for each build. A cause adds the same amount, its
rate, to some cells of that table. How well causes fit is counted in squared errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from bot.history.evidence import Evidence
from bot.stats.launches import Floats

# Of a cause that others add up to, no more than this share of its information is left.
ROUNDING = 1e-6


class Cause(NamedTuple):
    """A change of the code, which all evidence shows, or a jump in one signal, such as a slower machine's."""

    start: int
    width: int
    only: int | None = None  # The row of the evidence that jumps.

    @property
    def end(self) -> int:
        return self.start + self.width

    @property
    def of_code(self) -> bool:
        return self.only is None

    @property
    def cells(self) -> tuple[slice | int, slice]:
        return slice(None) if self.only is None else self.only, slice(self.start, self.end)


class Table:
    """The evidence and its noise. Only neighbours share noise, so its covariance has three diagonals."""

    def __init__(self, evidence: Sequence[Evidence]) -> None:
        self.observed = np.array([each.difference for each in evidence])
        self.shape, self.builds = self.observed.shape, self.observed.shape[1]
        self._variance = np.concatenate([each.variance for each in evidence])
        self._covariance = np.concatenate([each.covariance for each in evidence])[1:]
        self._pivots, self._multipliers, _ = dpttrf(self._variance, self._covariance)

    def weigh(self, values: Floats) -> Floats:
        """Divides by the covariance matrix."""
        solved: Floats = dpttrs(self._pivots, self._multipliers, values.ravel())[0].reshape(self.shape)
        return solved

    def inverse(self) -> tuple[Floats, Floats]:
        """The inverse of the covariance matrix in short: its diagonal, and its decay.

        Above the diagonal, an entry is the one below it times its row's decay.
        """
        backward_pivots = dpttrf(self._variance[::-1], self._covariance[::-1])[0][::-1]
        diagonal = 1 / (self._pivots + backward_pivots - self._variance)
        return diagonal.reshape(self.shape), np.r_[-self._multipliers, 0].reshape(self.shape)


@dataclass(frozen=True)
class Solution:
    """Some causes, fitted together. Their rates solve `gram @ rates = scores`."""

    table: Table
    causes: list[Cause]
    gram: Floats  # How much each pair of causes overlaps, weighed by the noise.
    scores: Floats  # How much each cause overlaps with what was observed, weighed alike.

    def plus(self, cause: Cause) -> Solution:
        pattern = np.zeros(self.table.shape)
        pattern[cause.cells] = 1
        weighted, causes = self.table.weigh(pattern), [*self.causes, cause]
        gram = np.pad(self.gram, (0, 1))
        gram[-1] = gram[:, -1] = [weighted[each.cells].sum() for each in causes]
        return Solution(self.table, causes, gram, np.r_[self.scores, (weighted * self.table.observed).sum()])

    def minus(self, cause: Cause) -> Solution:
        kept = [place for place, each in enumerate(self.causes) if each != cause]
        causes = [self.causes[place] for place in kept]
        return Solution(self.table, causes, self.gram[kept][:, kept], self.scores[kept])

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.gram), float)

    @cached_property
    def rates(self) -> Floats:
        return np.asarray(self.covariance @ self.scores, float)

    @property
    def explained(self) -> float:
        return float(self.rates @ self.scores)

    def spans(self, cause: Cause) -> bool:
        """Whether the causes add up to this one already, so that its rate could not be told from theirs."""
        *shared, alone = self.plus(cause).gram[-1]
        return bool(alone - shared @ self.covariance @ shared <= ROUNDING * alone)

    def worth(self, cause: Cause) -> float:
        """How much less the others would explain without this cause."""
        place = self.causes.index(cause)
        return float(self.rates[place] ** 2 / abs(self.covariance[place, place]))

    def changes(self) -> Iterator[tuple[Cause, float, float]]:
        """Those of the code, each with its size and its error."""
        errors = np.sqrt(np.abs(self.covariance.diagonal()))
        for cause, rate, error in zip(self.causes, self.rates.tolist(), errors.tolist(), strict=True):
            if cause.of_code:
                yield cause, rate * cause.width, error * cause.width
