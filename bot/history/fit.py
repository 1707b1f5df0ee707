"""Explains a series by the fewest changes that fit all its evidence."""

from collections.abc import Sequence

import numpy as np

from bot.history.evidence import Evidence
from bot.history.least_squares import Cause, Solution, Table
from bot.history.search import CauseSearch
from bot.history.untangle import untangled
from bot.stats.launches import Floats


class Fit:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        solution = _explain(evidence)
        # Changes that were found under a guess at the noise must be found again once it is judged.
        # What is dropped then was noise too, so it is judged again.
        while any(solution.changes()) and any(each.given for each in evidence):
            proposed = solution
            solution = _explain(
                [
                    each.given(_added(proposed, row)) if each.given else each
                    for row, each in enumerate(evidence)
                ]
            )
            if len(solution.causes) >= len(proposed.causes):
                break
        self._solution = solution

    @property
    def changes(self) -> list[tuple[Cause, float, float]]:
        """The changes of the code, oldest first, each with its size and its error."""
        return sorted(self._solution.changes())

    def standing(self) -> Floats:
        """Of every build, against the one before the first."""
        added = np.zeros(self._solution.table.builds)
        for cause, size, _ in self.changes:
            added[cause.start : cause.end] += size / cause.width
        return added.cumsum()

    def since(self, build: int) -> tuple[float, float]:
        """How the newest build stands against this one, and the error of that."""
        solution = self._solution
        later = np.array(
            [np.clip(cause.end - 1 - build, 0, cause.width) * cause.of_code for cause in solution.causes]
        )
        return float(later @ solution.rates), float(np.sqrt(abs(later @ solution.covariance @ later)))


def _explain(evidence: Sequence[Evidence]) -> Solution:
    return untangled(CauseSearch(Table(evidence)).run())


def _added(solution: Solution, row: int) -> Floats:
    """A column for each cause that this row of the evidence shows: how much of it each build has."""
    builds = np.arange(solution.table.builds)
    shown = [cause for cause in solution.causes if cause.only in (None, row)]
    return np.column_stack([np.clip((builds + 1 - cause.start) / cause.width, 0, 1) for cause in shown])
