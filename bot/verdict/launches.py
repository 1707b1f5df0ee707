"""Reduces each launch to two log ratios of head to base. The launch is the unit of evidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Pair = tuple[Sequence[float], Sequence[float]]


def summarise(launches: Sequence[Pair]) -> tuple[Floats, Floats]:
    """The change in the typical step, and by how much the change in the mean exceeds it.

    A launch that lacks a side says nothing, and is left out.
    """
    rows = [summarise_steps(np.array(h, float), np.array(b, float)) for h, b in launches if len(h) and len(b)]
    typical, excess = np.array(rows, float).reshape(-1, 2).T
    return typical, excess


def summarise_steps(head: Floats, base: Floats) -> tuple[Floats, Floats]:
    """`summarise` for steps along the last axis.

    The typical change averages two views. Pairing cancels contention that hits both sides, and
    each side's fastest quarter escapes contention that hits only one.
    """
    count = min(head.shape[-1], base.shape[-1])
    log_head, log_base = np.log(head[..., :count]), np.log(base[..., :count])
    quarter = (count + 1) // 4
    paired = np.sort(log_head - log_base)[..., quarter : count - quarter].mean(-1)
    fastest = (np.sort(log_head) - np.sort(log_base))[..., : max(1, quarter)].mean(-1)
    typical = (paired + fastest) / 2
    return typical, np.log(head.mean(-1) / base.mean(-1)) - typical
