"""Explains a series by the fewest changes that fit all its evidence."""

from collections.abc import Sequence

import numpy as np

from bot.history.evidence import Evidence
from bot.history.least_squares import Cause, Table
from bot.history.search import Search
from bot.history.untangle import untangled
from bot.stats.launches import Floats


class Fit:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        table = Table(evidence)
        self._builds = table.builds
        self._model = untangled(Search(table).run())

    @property
    def changes(self) -> list[tuple[Cause, float, float]]:
        """The changes of the code, oldest first, each with its size and its error."""
        return sorted(self._model.changes())

    def standing(self) -> Floats:
        """Of every build, against the one before the first."""
        added = np.zeros(self._builds)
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
