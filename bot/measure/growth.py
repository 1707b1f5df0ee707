"""How fast a side's memory grows, from a reading after each turn."""

from collections.abc import Mapping, Sequence
from statistics import linear_regression

from bot.model.results import MemoryStore

Levels = Mapping[MemoryStore, int]

# Resident memory moves in steps of 2 MB, so a run that gains less than this shows no growth.
FLOOR = 6e6


def growth(levels: Sequence[Levels], steps_a_turn: float) -> dict[MemoryStore, float]:
    """Bytes a step in each store that grew.

    A store grew if its lowest level rose from the second fifth of the run to the last. That passes over the
    filling of caches at the start, and over batches that wait in a queue.
    """
    fifth = max(len(levels) // 5, 1)
    if (turns := len(levels) - 2 * fifth) < 1:
        return {}
    slopes = {}
    for store in levels[0]:
        held = [each[store] for each in levels[fifth:]]
        if (min(held[-fifth:]) - min(held[:fifth])) / turns * len(levels) > FLOOR:
            slopes[store] = round(max(linear_regression(range(len(held)), held).slope, 0) / steps_a_turn, 1)
    return slopes
