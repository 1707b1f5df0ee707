"""What a workload returns, and how it is timed."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any, Callable

from .messages import Reply


@dataclass
class Step:
    """`run` does one step and may return its loss. A sample is the mean of `per_sample` steps.

    Where work goes on ahead of the steps, `progress` says how many steps' worth is done. A sample is then
    the time for each step's worth, which does not depend on how full the pipeline was when it began.
    """

    run: Callable[[], Any]
    per_sample: int = 1
    progress: Callable[[], float] | None = None


def take_samples(step: Step, wait: Callable[[], None], count: int) -> Reply:
    run, steps, clock = step.run, range(step.per_sample), time.perf_counter
    seconds = []
    loss = None
    cpu_start = time.process_time()
    for _ in range(count):
        before = step.progress() if step.progress else 0.0
        done = 0.0
        start = clock()
        while done < step.per_sample / 2:  # Steps that only empty the pipeline say too little.
            for _ in steps:
                loss = run()
                wait()
            end = clock()
            done = step.progress() - before if step.progress else step.per_sample
        seconds.append((end - start) / done)
    reply = Reply(seconds=seconds, cpu_seconds=time.process_time() - cpu_start)
    if loss is not None:
        reply.loss = float(loss.item())
        if not math.isfinite(reply.loss):
            raise FloatingPointError(f"the loss is {reply.loss}, so the timings mean nothing")
    return reply
