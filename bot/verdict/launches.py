"""Reduces each launch, the unit of evidence, to three log ratios."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Pair = tuple[Sequence[float], Sequence[float]]


@dataclass(frozen=True)
class Summaries:
    """Launches lie along the last axis. An axis before it holds simulated runs."""

    typical: Floats  # The change in the typical step.
    excess: Floats  # The change in the mean, less `typical`.
    roughness: Floats  # How far the median step is above the fastest, averaged over the sides.

    @property
    def count(self) -> int:
        return int(self.typical.shape[-1])

    def __getitem__(self, index: Any) -> "Summaries":
        return Summaries(self.typical[index], self.excess[index], self.roughness[index])

    def slowed(self, slowdown: float) -> "Summaries":
        """As if every step of head had taken this much longer."""
        return replace(self, typical=self.typical + math.log1p(slowdown))


def summarise(launches: Sequence[Pair]) -> Summaries:
    """A launch that lacks a side says nothing, and is left out."""
    rows = [_summarise(np.array(h, float), np.array(b, float)) for h, b in launches if len(h) and len(b)]
    return Summaries(*np.array(rows, float).reshape(-1, 3).T)


def both_ways(launches: Sequence[Pair]) -> list[Pair]:
    """Where a build ran against itself, either side could have been head."""
    return [*launches, *((base, head) for head, base in launches)]


def _summarise(head: Floats, base: Floats) -> tuple[float, float, float]:
    """The typical change averages three views, which err differently.

    Pairing cancels contention that hits both sides. Each side's fastest half, and its fastest tenth,
    escape contention that hits only one.
    """
    count = min(len(head), len(base))
    steps = np.log([head[:count], base[:count]])
    ranked = np.sort(steps)
    quarter = (count + 1) // 4
    paired = np.sort(steps[0] - steps[1])[quarter : count - quarter].mean()
    half, tenth = ((ranked[0] - ranked[1])[: max(1, count // part)].mean() for part in (2, 10))
    typical = (paired + half + tenth) / 3
    roughness = (ranked[:, [(count - 1) // 2, count // 2]] - ranked[:, :1]).mean()
    return typical, math.log(head.mean() / base.mean()) - typical, roughness
