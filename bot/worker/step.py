"""What a workload returns, and how it is timed."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator

from .messages import Reply

# How many of the first steps have their loss kept.
LOSSES = 3


@dataclass
class Step:
    """`run` does one step and may return its loss. A sample is the mean of `per_sample` steps.

    Where work goes on ahead of the steps, `progress` says how many steps' worth is done. A sample is then
    the time for each step's worth, which does not depend on how full the pipeline was when it began.
    `stop` ends that work once the step is no longer needed. `set_up` runs before each step, untimed.
    """

    run: Callable[[], Any]
    per_sample: int = 1
    progress: Callable[[], float] | None = None
    stop: Callable[[], None] = lambda: None
    set_up: Callable[[], None] | None = None
    returns_loss: bool = True
    # For the error of a step that worked at first.
    advice: str = ""
    losses: list[float | None] = field(default_factory=list)

    def stretches(self, steps: int, wait: Callable[[], None]) -> Iterator[int]:
        """Splits the steps into those that can run in a row, and does the set-up between them."""
        if self.set_up is None:
            yield steps
            return
        for _ in range(steps):
            self.set_up()
            wait()
            yield 1


def take_samples(step: Step, wait: Callable[[], None], count: int, repeat: int = 1) -> Reply:
    """A step too short to time is done `repeat` times for each wait and each reading of the clock."""
    if step.set_up:
        return _take_one_by_one(step, wait, count, repeat)
    loss_of = _loss if step.returns_loss else lambda _: None
    while repeat > 1 and len(step.losses) < LOSSES:
        step.losses.append(loss_of(step.run()))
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
            step.losses.append(loss_of(returned))
    reply = Reply(seconds=seconds, cpu_seconds=time.process_time() - cpu_start)
    loss_of(returned)  # Raises if it is no longer finite.
    return reply


def _take_one_by_one(step: Step, wait: Callable[[], None], count: int, repeat: int) -> Reply:
    run, clock, reply, began = step.run, time.perf_counter, Reply(), time.perf_counter()
    cpu_start = time.process_time()
    for _ in range(count):
        seconds = 0.0
        for _ in step.stretches(repeat, wait):
            start = clock()
            run()
            wait()
            seconds += clock() - start
        reply.seconds.append(seconds / repeat)
    whole, timed = clock() - began, sum(reply.seconds) * repeat
    # Reading the CPU's clock around each step would cost more than many a step.
    reply.cpu_seconds = (time.process_time() - cpu_start) * timed / whole
    reply.set_up_seconds = max(whole - timed, 0) / (count * repeat)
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
