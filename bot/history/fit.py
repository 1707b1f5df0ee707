"""Explains a series by the fewest changes that fit all its evidence."""

from collections.abc import Sequence

import numpy as np

from bot.history.evidence import Evidence
from bot.history.least_squares import Cause, Model, Table
from bot.history.search import Search
from bot.history.untangle import untangled
from bot.stats.launches import Floats


class Fit:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        model = _explain(evidence)
        # Changes that were found under a guess at the noise must be found again once it is judged.
        # What is dropped then was noise too, so it is judged again.
        while any(model.changes()) and any(each.given for each in evidence):
            proposed = model
            model = _explain(
                [
                    each.given(_added(proposed, row)) if each.given else each
                    for row, each in enumerate(evidence)
                ]
            )
            if len(model.causes) >= len(proposed.causes):
                break
        self._model = model

    @property
    def changes(self) -> list[tuple[Cause, float, float]]:
        """The changes of the code, oldest first, each with its size and its error."""
        return sorted(self._model.changes())

    def standing(self) -> Floats:
        """Of every build, against the one before the first."""
        added = np.zeros(self._model.table.builds)
        for cause, size, _ in self.changes:
            added[cause.start : cause.end] += size / cause.width
        return added.cumsum()

    def since(self, build: int) -> tuple[float, float]:
        """How the newest build stands against this one, and the error of that."""
        model = self._model
        later = np.array(
            [np.clip(cause.end - 1 - build, 0, cause.width) * cause.of_code for cause in model.causes]
        )
        return float(later @ model.rates), float(np.sqrt(abs(later @ model.covariance @ later)))


def _explain(evidence: Sequence[Evidence]) -> Model:
    return untangled(Search(Table(evidence)).run())


def _added(model: Model, row: int) -> Floats:
    """A column for each cause that this row of the evidence shows: how much of it each build has."""
    builds = np.arange(model.table.builds)
    shown = [cause for cause in model.causes if cause.only in (None, row)]
    return np.column_stack([np.clip((builds + 1 - cause.start) / cause.width, 0, 1) for cause in shown])
