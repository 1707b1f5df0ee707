"""Explains a series by the fewest changes that fit all its evidence: stepwise generalised least squares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dpttrs

from bot.history.evidence import Evidence
from bot.stats.launches import Floats

# In errors: how far from zero a change must be. It is high because every place is tried.
PROOF = 4.0
# A revert needs less: its size is known, and it is looked for only within the widest change.
REVERT_PROOF = 2.4
# In squared errors: how much better than a step at one build any other explanation must fit.
HANDICAP = 4.0
# A change is spread evenly over this many builds.
WIDTHS = (1, 2, 4, 8, 16, 32, 64, 128)


class Cause(NamedTuple):
    """A change of the code, which all evidence shows, or a jump in one kind, such as a slower machine's."""

    start: int
    width: int
    only: int | None = None


class Fit:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        observed = np.array([each.difference for each in evidence])
        variance = np.concatenate([each.variance for each in evidence])
        covariance = np.concatenate([each.covariance for each in evidence])[1:]
        self._shape = observed.shape
        self._factors = dpttrf(variance, covariance)[:2]
        self._weighted = self._weigh(observed)
        self._causes: list[Cause] = []
        self._columns = np.zeros((0, observed.size))  # Each cause's pattern, weighted.
        self._gram = np.zeros((0, 0))
        # Of each possible cause, given those chosen. Its size would be score / information.
        self._score = self._sums(self._weighted)
        self._information = self._first_information(variance, covariance)
        self._least = 1e-6 * self._information + 1e-9
        self._price = np.full((len(self._score), 1), PROOF**2 + HANDICAP)
        self._price[0] = PROOF**2
        self._search()
        self._covariance = np.linalg.inv(self._gram)
        self._sizes = self._covariance @ self._totals(self._weighted)

    @property
    def changes(self) -> list[tuple[Cause, float, float]]:
        """The changes of the code, oldest first, each with its size and its error."""
        errors = np.sqrt(np.abs(self._covariance.diagonal()))
        found = zip(self._causes, self._sizes * self._widths(), errors * self._widths(), strict=True)
        return sorted(
            (cause, float(size), float(error)) for cause, size, error in found if cause.only is None
        )

    def standing(self) -> Floats:
        """Of every build, against the one before the first."""
        added = np.zeros(self._shape[1])
        for cause, size, _ in self.changes:
            added[cause.start : cause.start + cause.width] += size / cause.width
        return added.cumsum()

    def since(self, build: int) -> tuple[float, float]:
        """How the newest build stands against this one, and the error of that."""
        after = np.array(
            [
                np.clip(start + width - 1 - build, 0, width) * (only is None)
                for start, width, only in self._causes
            ]
        )
        return float(after @ self._sizes), float(np.sqrt(abs(after @ self._covariance @ after)))

    def _search(self) -> None:
        """Adds what explains most. Each earlier choice is then made again, knowing the later ones."""
        for _ in range(3):
            before = set(self._causes)
            while len(self._causes) < self._shape[1] and self._add_best():
                pass
            if set(self._causes) == before:
                break
            for _ in range(len(self._causes)):
                self._account_for(0, -1)
                del self._causes[0]
                self._columns, self._gram = self._columns[1:], self._gram[1:, 1:]
                self._add_best()

    def _add_best(self) -> bool:
        gain = self._score**2 / np.maximum(self._information, self._least) - self._price
        self._favour_reverts(gain[0])
        row, start = map(int, np.unravel_index(gain.argmax(), gain.shape))
        if gain[row, start] <= 0:
            return False
        cause = Cause(start, WIDTHS[row]) if row < len(WIDTHS) else Cause(start, 1, row - len(WIDTHS))
        pattern = np.zeros(self._shape)
        pattern[_cells(cause)] = 1
        column = self._weigh(pattern)
        self._causes.append(cause)
        self._columns = np.vstack([self._columns, column.ravel()])
        self._gram = np.pad(self._gram, (0, 1))
        self._gram[-1] = self._gram[:, -1] = self._totals(column)
        self._account_for(-1, 1)
        return True

    def _favour_reverts(self, gain: Floats) -> None:
        """Raises the gain of each step that would undo one which nothing undoes yet."""
        sizes = np.linalg.solve(self._gram, self._totals(self._weighted)) * self._widths()
        steps = [
            (cause.start, size) for cause, size in zip(self._causes, sizes, strict=True) if cause.only is None
        ]
        reach = WIDTHS[-1]
        for start, size in steps:
            if not any(
                abs(other - start) < reach and abs(size + undone) < abs(size) / 2 for other, undone in steps
            ):
                near = slice(max(start - reach, 0), start + reach)
                score, information = self._score[0, near], self._information[0, near]
                gain[near] = np.maximum(
                    gain[near], -2 * size * score - size**2 * information - REVERT_PROOF**2
                )

    def _account_for(self, place: int, sign: int) -> None:
        """Takes what only this cause explains out of all scores, or with a `sign` of -1 puts it back."""
        own = np.linalg.solve(self._gram, np.eye(len(self._gram))[place])
        own /= np.sqrt(abs(own[place]))
        overlap = self._sums((own @ self._columns).reshape(self._shape))
        self._score -= sign * (own @ self._totals(self._weighted)) * overlap
        self._information -= sign * overlap**2

    def _weigh(self, values: Floats) -> Floats:
        """Divides by the covariance matrix, which has three diagonals."""
        solved: Floats = dpttrs(*self._factors, values.ravel())[0].reshape(self._shape)
        return solved

    def _widths(self) -> Floats:
        return np.array([cause.width for cause in self._causes], float)

    def _totals(self, values: Floats) -> Floats:
        return np.array([values[_cells(cause)].sum() for cause in self._causes])

    def _sums(self, values: Floats) -> Floats:
        """Over the cells of each possible cause: a row for each width, then one for each kind of jump."""
        running = np.concatenate([[0], values.sum(axis=0).cumsum()])
        sums = np.zeros((len(WIDTHS) + len(values), values.shape[1]))
        for row, width in enumerate(WIDTHS):
            sums[row, : len(running[width:])] = running[width:] - running[:-width]
        sums[len(WIDTHS) :] = values
        return sums

    def _first_information(self, variance: Floats, covariance: Floats) -> Floats:
        """Sums the inverse of the covariance matrix over each cause's square, without forming it.

        An entry of that inverse is the one below it times `decay`. So a square is the squares of its two
        halves, plus twice the product of what reaches the end of the first and the start of the second.
        """
        forward, backward = self._factors[0], dpttrf(variance[::-1], covariance[::-1])[0][::-1]
        square = (1 / (forward + backward - variance)).reshape(self._shape)
        decay = np.r_[-self._factors[1], 0].reshape(self._shape)
        to_end, to_start = decay, square
        information = np.vstack([np.zeros((len(WIDTHS), self._shape[1])), square])
        for row, width in enumerate(WIDTHS):
            information[row, : square.shape[1]] = square.sum(axis=0)
            first, second = np.s_[:, :-width], np.s_[:, width:]
            square = square[first] + square[second] + 2 * to_end[first] * to_start[second]
            to_end = to_end[first] * decay[second] + to_end[second]
            to_start = to_start[first] + decay[first] * to_start[second]
            decay = decay[first] * decay[second]
        return information


def _cells(cause: Cause) -> tuple[slice | int, slice]:
    return slice(None) if cause.only is None else cause.only, slice(cause.start, cause.start + cause.width)
