"""Looks for the fewest causes that explain the evidence. A cause must explain more than its price."""

import numpy as np

from bot.history.least_squares import ROUNDING, Cause, Solution, Table
from bot.stats.launches import Floats

# In errors: how far from zero a change must be. It is high because every place is tried.
PROOF = 4.0
# A revert needs less: its size is known, and it is looked for only within the widest change.
REVERT_PROOF = 2.4
# In squared errors: how much better than a step at one build any other explanation must fit.
HANDICAP = 4.0
# The search tries changes that are spread evenly over this many builds. Each is twice the one before.
WIDTHS = (1, 2, 4, 8, 16, 32, 64, 128)
# How often the search goes over its choices, at most.
ROUNDS = 3
# With less information than this, a step at a build could be of any size.
_SEEN = 1.0
# Stands in for none, to divide by.
_NO_INFORMATION = 1e-9


class CauseSearch:
    """Chooses causes one at a time.

    It keeps a score and the information of every possible cause, given those chosen. That cause's rate
    would be score / information, and it would explain score² / information.

    These arrays have a column for each build at which a cause may start. They have a row for each of WIDTHS,
    so row 0 holds the steps at one build, and then a row for a jump in each signal.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._solution = Solution(table, [], np.zeros((0, 0)), np.zeros(0))
        self._score = _sums(table.weigh(table.observed))
        self._information = _information(table)
        self._least_information = ROUNDING * self._information + _NO_INFORMATION
        self._price = np.full(self._score.shape, PROOF**2 + HANDICAP)
        self._price[0] = PROOF**2
        # A change may not start or end where nothing would show it, as at a first build that has no base.
        unseen = self._information[0] < _SEEN
        for row, width in enumerate(WIDTHS):
            self._price[row, unseen | np.roll(unseen, 1 - width)] = np.inf

    def run(self) -> Solution:
        """Adds what explains most. Each earlier choice is then made again, knowing the later ones."""
        for _ in range(ROUNDS):
            before = set(self._solution.causes)
            while len(self._solution.causes) < self._table.builds and self._add_best():
                pass
            if set(self._solution.causes) == before:
                break
            for cause in self._solution.causes:
                self._account_for(cause, -1)
                self._solution = self._solution.minus(cause)
                self._add_best()
        return self._solution

    def _add_best(self) -> bool:
        """Says whether any cause explains more than its price."""
        gain = self._score**2 / np.maximum(self._information, self._least_information) - self._price
        self._favour_reverts(gain[0])
        row, start = map(int, np.unravel_index(gain.argmax(), gain.shape))
        if gain[row, start] <= 0:
            return False
        cause = Cause(start, WIDTHS[row]) if row < len(WIDTHS) else Cause(start, 1, row - len(WIDTHS))
        self._solution = self._solution.plus(cause)
        self._account_for(cause, 1)
        return True

    def _favour_reverts(self, gain: Floats) -> None:
        """Raises the gain of each step that would undo one which nothing undoes yet."""
        steps = [(cause.start, size) for cause, size, _ in self._solution.changes()]
        reach = WIDTHS[-1]
        for start, size in steps:
            nearby = (other for place, other in steps if abs(place - start) < reach)
            if any(abs(size + other) < abs(size) / 2 for other in nearby):
                continue
            near = slice(max(start - reach, 0), start + reach)
            # What a step of exactly the opposite size would explain.
            explained = -2 * size * self._score[0, near] - size**2 * self._information[0, near]
            gain[near] = np.maximum(gain[near], explained - REVERT_PROOF**2)

    def _account_for(self, cause: Cause, sign: int) -> None:
        """Takes what only this cause explains out of all scores, or with a `sign` of -1 puts it back."""
        solution, place = self._solution, self._solution.causes.index(cause)
        # The mix of the chosen causes that is this one, less all that the others can stand in for.
        mix = solution.covariance[:, place] / np.sqrt(abs(solution.covariance[place, place]))
        pattern = np.zeros(self._table.shape)
        for each, share in zip(solution.causes, mix, strict=True):
            pattern[each.cells] += share
        overlap = _sums(self._table.weigh(pattern))
        self._score -= sign * (mix @ solution.scores) * overlap
        self._information -= sign * overlap**2


def _sums(values: Floats) -> Floats:
    """Over the cells of each possible cause."""
    signals, builds = values.shape
    running = np.concatenate([[0], values.sum(axis=0).cumsum()])
    sums = np.zeros((len(WIDTHS) + signals, builds))
    for row, width in enumerate(WIDTHS):
        sums[row, : len(running[width:])] = running[width:] - running[:-width]
    sums[len(WIDTHS) :] = values
    return sums


def _information(table: Table) -> Floats:
    """For each possible cause: 1 / the variance of its rate, if it were alone.

    That is the sum of the inverse of the covariance matrix over the cause's square. A square is those of its
    two halves, plus twice the product of what reaches the end of the first and the start of the second.
    """
    square, decay = table.inverse()
    to_end, to_start = decay, square
    information = np.vstack([np.zeros((len(WIDTHS), table.builds)), square])
    for row, width in enumerate(WIDTHS):
        information[row, : square.shape[1]] = square.sum(axis=0)
        first, second = np.s_[:, :-width], np.s_[:, width:]
        square = square[first] + square[second] + 2 * to_end[first] * to_start[second]
        to_end = to_end[first] * decay[second] + to_end[second]
        to_start = to_start[first] + decay[first] * to_start[second]
        decay = decay[first] * decay[second]
    return information
