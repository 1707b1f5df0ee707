"""Reduces each launch, the unit of evidence, to two log ratios of head's time to base's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.stats.answer import Pair

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# A busy machine only ever adds time, so the typical step is taken from this fastest part of a side's steps.
FASTEST = 1 / 4


@dataclass(frozen=True)
class Summaries:
    """Launches lie along the last axis. An axis before it holds simulated runs."""

    typical: Floats
    mean: Floats

    @property
    def count(self) -> int:
        return int(self.typical.shape[-1])

    def __getitem__(self, index: Any) -> Summaries:
        return Summaries(self.typical[index], self.mean[index])

    def shifted(self, change: float | Floats) -> Summaries:
        return Summaries(self.typical + change, self.mean + change)

    def slowed(self, slowdown: float) -> Summaries:
        """As if every step of head had taken this much longer."""
        return self.shifted(math.log1p(slowdown))


def summarise(launches: Sequence[Pair]) -> Summaries:
    """A launch that lacks a side says nothing, and is left out."""
    rows = [_ratios(head, base) for head, base in launches if len(head) and len(base)]
    return Summaries(*np.log(rows).reshape(-1, 2).T)


def both_ways(launches: Sequence[Pair]) -> list[Pair]:
    """Where a build ran against itself, either side could have been head."""
    return [*launches, *((base, head) for head, base in launches)]


def _ratios(head: Sequence[float], base: Sequence[float]) -> tuple[float, float]:
    count = min(len(head), len(base))
    head, base, fastest = sorted(head[:count]), sorted(base[:count]), max(math.ceil(count * FASTEST), 2)
    return sum(head[:fastest]) / sum(base[:fastest]), sum(head) / sum(base)
