"""Explains a series by the fewest changes that fit all its evidence: stepwise generalised least squares.

Evidence is a table with a row for each kind and a column for each build. A cause adds the same amount, its
rate, to some cells of that table. How well causes fit is counted in squared errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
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
# The search tries changes that are spread evenly over this many builds. Each is twice the one before.
WIDTHS = (1, 2, 4, 8, 16, 32, 64, 128)
# How often the search goes over its choices, at most.
ROUNDS = 3
# Of a cause that others add up to, no more than this share of its information is left.
_ROUNDING = 1e-6
# With less information than this, a step at a build could be of any size.
_SEEN = 1.0


class Cause(NamedTuple):
    """A change of the code, which all evidence shows, or a jump in one kind, such as a slower machine's."""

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


class Fit:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        table = _Table(evidence)
        self._builds = table.builds
        self._model = _untangled(_Search(table).run())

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


class _Table:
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

    def sums(self, values: Floats) -> Floats:
        """Over the cells of each possible cause: a row for each width, then one for each kind of jump."""
        running = np.concatenate([[0], values.sum(axis=0).cumsum()])
        sums = np.zeros((len(WIDTHS) + len(values), self.builds))
        for row, width in enumerate(WIDTHS):
            sums[row, : len(running[width:])] = running[width:] - running[:-width]
        sums[len(WIDTHS) :] = values
        return sums

    def information(self) -> Floats:
        """For each possible cause, laid out as in `sums`: 1 / the variance of its rate, if it were alone.

        That is the sum of the inverse of the covariance matrix over the cause's square, and needs no inverse:
        an entry of it is the one below it times `decay`. So a square is the squares of its two halves,
        plus twice the product of what reaches the end of the first and the start of the second.
        """
        backward_pivots = dpttrf(self._variance[::-1], self._covariance[::-1])[0][::-1]
        square = (1 / (self._pivots + backward_pivots - self._variance)).reshape(self.shape)
        decay = np.r_[-self._multipliers, 0].reshape(self.shape)
        to_end, to_start = decay, square
        information = np.vstack([np.zeros((len(WIDTHS), self.builds)), square])
        for row, width in enumerate(WIDTHS):
            information[row, : square.shape[1]] = square.sum(axis=0)
            first, second = np.s_[:, :-width], np.s_[:, width:]
            square = square[first] + square[second] + 2 * to_end[first] * to_start[second]
            to_end = to_end[first] * decay[second] + to_end[second]
            to_start = to_start[first] + decay[first] * to_start[second]
            decay = decay[first] * decay[second]
        return information


@dataclass(frozen=True)
class _Model:
    """Some causes, fitted together. Their rates solve `gram @ rates = scores`."""

    table: _Table
    causes: list[Cause]
    gram: Floats
    scores: Floats

    def plus(self, cause: Cause) -> "_Model":
        pattern = np.zeros(self.table.shape)
        pattern[cause.cells] = 1
        weighted, causes = self.table.weigh(pattern), [*self.causes, cause]
        gram = np.pad(self.gram, (0, 1))
        gram[-1] = gram[:, -1] = [weighted[each.cells].sum() for each in causes]
        return _Model(self.table, causes, gram, np.r_[self.scores, (weighted * self.table.observed).sum()])

    def minus(self, cause: Cause) -> "_Model":
        kept = [place for place, each in enumerate(self.causes) if each != cause]
        causes = [self.causes[place] for place in kept]
        return _Model(self.table, causes, self.gram[kept][:, kept], self.scores[kept])

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.gram), float)

    @cached_property
    def rates(self) -> Floats:
        return self.covariance @ self.scores

    @property
    def explained(self) -> float:
        return float(self.rates @ self.scores)

    def spans(self, cause: Cause) -> bool:
        """Whether the causes add up to this one already, so that its rate could not be told from theirs."""
        *shared, alone = self.plus(cause).gram[-1]
        return bool(alone - shared @ self.covariance @ shared <= _ROUNDING * alone)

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


class _Search:
    """Chooses causes one at a time.

    It keeps a score and the information of every possible cause, given those chosen. That cause's rate
    would be score / information, and it would explain score² / information.
    """

    def __init__(self, table: _Table) -> None:
        self._table = table
        self._model = _Model(table, [], np.zeros((0, 0)), np.zeros(0))
        self._score = table.sums(table.weigh(table.observed))
        self._information = table.information()
        self._least_information = _ROUNDING * self._information + 1e-9
        self._price = np.full(self._score.shape, PROOF**2 + HANDICAP)
        self._price[0] = PROOF**2
        # A change may not start or end where nothing would show it, as at a first build that has no base.
        unseen = self._information[0] < _SEEN
        for row, width in enumerate(WIDTHS):
            self._price[row, unseen | np.roll(unseen, 1 - width)] = np.inf

    def run(self) -> _Model:
        """Adds what explains most. Each earlier choice is then made again, knowing the later ones."""
        for _ in range(ROUNDS):
            before = set(self._model.causes)
            while len(self._model.causes) < self._table.builds and self._add_best():
                pass
            if set(self._model.causes) == before:
                break
            for cause in self._model.causes:
                self._account_for(cause, -1)
                self._model = self._model.minus(cause)
                self._add_best()
        return self._model

    def _add_best(self) -> bool:
        """Says whether any cause explains more than its price."""
        gain = self._score**2 / np.maximum(self._information, self._least_information) - self._price
        self._favour_reverts(gain[0])
        row, start = map(int, np.unravel_index(gain.argmax(), gain.shape))
        if gain[row, start] <= 0:
            return False
        cause = Cause(start, WIDTHS[row]) if row < len(WIDTHS) else Cause(start, 1, row - len(WIDTHS))
        self._model = self._model.plus(cause)
        self._account_for(cause, 1)
        return True

    def _favour_reverts(self, gain: Floats) -> None:
        """Raises the gain of each step that would undo one which nothing undoes yet."""
        steps = [(cause.start, size) for cause, size, _ in self._model.changes()]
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
        model, place = self._model, self._model.causes.index(cause)
        # The mix of the chosen causes that is this one, less all that the others can stand in for.
        mix = model.covariance[:, place] / np.sqrt(abs(model.covariance[place, place]))
        pattern = np.zeros(self._table.shape)
        for each, share in zip(model.causes, mix, strict=True):
            pattern[each.cells] += share
        overlap = self._table.sums(self._table.weigh(pattern))
        self._score -= sign * (mix @ model.scores) * overlap
        self._information -= sign * overlap**2


def _untangled(model: _Model) -> _Model:
    """Turns changes that overlap into changes that do not, so that each says what its own builds did.

    The search may take two steps for one wide change, and then cancel that in between with another. The sum
    is right, but neither happened. So they are cut at each other's ends, and the unproven pieces are dropped.
    The overlap stays only if it provably fits better, as a step in the middle of a faint creep does.
    """
    for tangle in _tangles(model.causes):
        ends = sorted({end for cause in tangle for end in (cause.start, cause.end)})
        pieces = [Cause(start, end - start) for start, end in pairwise(ends)]
        cut = reduce(_Model.minus, tangle, model)
        for piece in pieces.copy():
            if cut.spans(piece):
                pieces.remove(piece)
            else:
                cut = cut.plus(piece)
        while pieces and cut.worth(weakest := min(pieces, key=cut.worth)) < PROOF**2:
            pieces.remove(weakest)
            cut = cut.minus(weakest)
        # The overlap needs one proof for each cause that it has more than the pieces, and at least one.
        if model.explained - cut.explained < PROOF**2 * max(len(tangle) - len(pieces), 1):
            model = cut
    return model


def _tangles(causes: list[Cause]) -> list[list[Cause]]:
    """The groups of changes of the code that overlap."""
    groups: list[list[Cause]] = []
    end = 0
    for cause in sorted(cause for cause in causes if cause.of_code):
        if cause.start >= end:
            groups.append([])
        groups[-1].append(cause)
        end = max(end, cause.end)
    return [group for group in groups if len(group) > 1]
