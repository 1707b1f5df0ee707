"""What a workload returns, and how it is timed."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from typing import Any, Callable

from .messages import Reply

# How many of the first steps have their loss kept.
LOSSES = 3


@dataclass
class Step:
    """`run` does one step and may return its loss. A sample is the mean of `per_sample` steps.

    Where work goes on ahead of the steps, `progress` says how many steps' worth is done. A sample is then
    the time for each step's worth, which does not depend on how full the pipeline was when it began.
    `stop` ends that work once the step is no longer needed.
    """

    run: Callable[[], Any]
    per_sample: int = 1
    progress: Callable[[], float] | None = None
    stop: Callable[[], None] = lambda: None
    losses: list[float | None] = field(default_factory=list)


def take_samples(step: Step, wait: Callable[[], None], count: int, repeat: int = 1) -> Reply:
    """A step too short to time is done `repeat` times for each wait and each reading of the clock."""
    while repeat > 1 and len(step.losses) < LOSSES:
        step.losses.append(_loss(step.run()))
        wait()
    run, steps, clock = step.run, range(step.per_sample * repeat), time.perf_counter
    seconds = []
    returned = None
    cpu_start = time.process_time()
    for _ in range(count):
        before = step.progress() if step.progress else 0.0
        done = 0.0
        start = clock()
        while done < len(steps) / 2:  # Steps that only empty the pipeline say too little.
            for _ in steps:
                returned = run()
            wait()
            end = clock()
            done = step.progress() - before if step.progress else len(steps)
        seconds.append((end - start) / done)
        if len(step.losses) < LOSSES:
            step.losses.append(_loss(returned))
    reply = Reply(seconds=seconds, cpu_seconds=time.process_time() - cpu_start)
    _loss(returned)  # Raises if it is no longer finite.
    return reply


def _loss(returned: Any) -> float | None:
    """A float, or a tensor of one element. A step may return anything else, which is not looked at."""
    if hasattr(returned, "numel") and returned.numel() == 1:
        returned = returned.item()
    if not isinstance(returned, float):
        return None
    if not math.isfinite(returned):
        raise FloatingPointError(f"the loss is {returned}, so the timings mean nothing")
    return float(returned)
