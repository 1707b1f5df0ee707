"""What a workload returns, and how it is timed."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any, Callable

from .messages import Reply


@dataclass
class Step:
    """`run` does one step and may return its loss. A sample is the mean of `per_sample` steps."""

    run: Callable[[], Any]
    per_sample: int = 1


def take_samples(step: Step, wait: Callable[[], None], count: int) -> Reply:
    run, steps, clock = step.run, range(step.per_sample), time.perf_counter
    seconds = []
    loss = None
    cpu_start = time.process_time()
    for _ in range(count):
        start = clock()
        for _ in steps:
            loss = run()
            wait()
        seconds.append((clock() - start) / step.per_sample)
    reply = Reply(seconds=seconds, cpu_seconds=time.process_time() - cpu_start)
    if loss is not None:
        reply.loss = float(loss.item())
        if not math.isfinite(reply.loss):
            raise FloatingPointError(f"the loss is {reply.loss}, so the timings mean nothing")
    return reply
