"""Turns changes that overlap into changes that do not, so that each says what its own builds did."""

from functools import reduce
from itertools import pairwise

from bot.history.least_squares import Cause, Solution
from bot.history.search import PROOF


def untangled(solution: Solution) -> Solution:
    """The search may take two steps for one wide change, and then cancel that in between with another.

    The sum is right, but neither happened. The overlap stays only if it provably fits better than its pieces,
    as a step in the middle of a faint creep does.
    """
    for tangle in _tangles(solution.causes):
        cut, pieces = _cut(solution, tangle)
        # The overlap needs one proof for each cause that it has more than the pieces, and at least one.
        if solution.explained - cut.explained < PROOF**2 * max(len(tangle) - len(pieces), 1):
            solution = cut
    return solution


def _cut(solution: Solution, tangle: list[Cause]) -> tuple[Solution, list[Cause]]:
    """Cuts the changes at each other's ends, and keeps the proven pieces in their place."""
    ends = sorted({end for cause in tangle for end in (cause.start, cause.end)})
    solution, pieces = reduce(Solution.minus, tangle, solution), []
    for start, end in pairwise(ends):
        if not solution.spans(piece := Cause(start, end - start)):
            pieces.append(piece)
            solution = solution.plus(piece)
    while pieces and solution.worth(weakest := min(pieces, key=solution.worth)) < PROOF**2:
        pieces.remove(weakest)
        solution = solution.minus(weakest)
    return solution, pieces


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
