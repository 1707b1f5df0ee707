"""One launch of one case: prepare every side, warm it up, then let the sides take turns."""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from bot.config import Case
from bot.measure.workers import Worker
from bot.results import Launch, Usage
from bot.schema import Device, Side
from bot.workloads import WORKLOADS

# A turn is one sample, or as many as fill this time.
TURN_SECONDS = 0.02
MAX_ROUNDS = 12
# Warm-up is over when a turn is no longer this much quicker than the one before.
STILL_FALLING = 0.9
MAX_WARM_UP_TURNS = 10


@dataclass(frozen=True)
class Effort:
    """A launch has MAX_ROUNDS, unless a side's would take over `seconds`."""

    seconds: float
    min_rounds: int


# Telling head from base by a few percent takes more samples than giving figures does.
AGAINST_BASE, FOR_FIGURES = Effort(2.0, 6), Effort(1.0, 3)


@dataclass(frozen=True)
class Pace:
    """Found in a case's first launch and kept, so that later launches waste no step on finding it."""

    samples_per_turn: int
    warm_up_turns: int
    rounds: int


@dataclass
class Measured:
    pace: Pace
    steps_per_sample: int
    samples: Launch = field(default_factory=dict)
    usage: dict[Side, Usage] = field(default_factory=dict)


def take_turns(
    workers: dict[Side, Worker], case: Case, device: Device, images: Path | None, pace: Pace | Effort
) -> Measured:
    on_gpu = device == "cuda" and WORKLOADS[case.workload].uses_gpu
    request = {"params": case.params | {"images": str(images)}, "device": "cuda" if on_gpu else "cpu"}
    first_loss = {}
    for side in _shuffled(workers):
        steps = workers[side].ask("prepare", workload=case.workload, **request)[0].steps_per_sample
        first_loss[side] = workers[side].ask("time", count=1)[0].loss
        if isinstance(pace, Pace) and pace.warm_up_turns:
            _turn(workers[side], pace.warm_up_turns * pace.samples_per_turn)
    if isinstance(pace, Effort):
        pace = _find_pace(list(workers.values()), steps, pace)

    measured = Measured(pace, steps, {side: [] for side in workers})
    cpu_seconds = dict.fromkeys(workers, 0.0)
    for _ in range(pace.rounds):
        for side in _shuffled(workers):
            samples, cpu = _turn(workers[side], pace.samples_per_turn)
            measured.samples[side] += samples
            cpu_seconds[side] += cpu

    for side, worker in workers.items():
        resident = max(reply.resident_bytes or 0 for reply in worker.ask("release"))
        gpu = worker.gpu_memory.take_peak()
        measured.usage[side] = Usage(
            gpu_bytes=gpu if on_gpu else None,
            resident_bytes=None if on_gpu else resident or None,
            cores=round(cpu_seconds[side] / sum(measured.samples[side]) / steps, 2),
            first_loss=first_loss[side],
        )
    return measured


def _find_pace(workers: list[Worker], steps: int, effort: Effort) -> Pace:
    """Warms the sides up, after their first step, and sees how long that takes."""
    second = [_turn(worker, 1)[0][0] for worker in workers]
    count = math.ceil(TURN_SECONDS / (max(second) * steps))
    warm_up, slowest = 0, 0.0
    for worker, before in zip(workers, second, strict=True):
        turns = 0
        while (now := fmean(_turn(worker, count)[0])) < STILL_FALLING * before and turns < MAX_WARM_UP_TURNS:
            before, turns = now, turns + 1
        warm_up, slowest = max(warm_up, turns), max(slowest, min(now, before) * steps)
    count = math.ceil(TURN_SECONDS / slowest)
    return Pace(
        count, warm_up, min(MAX_ROUNDS, max(effort.min_rounds, round(effort.seconds / (count * slowest))))
    )


def _shuffled(workers: dict[Side, Worker]) -> list[Side]:
    return random.sample(list(workers), len(workers))


def _turn(worker: Worker, count: int) -> tuple[list[float], float]:
    """Each sample is the slowest rank's. Also gives the CPU time of the busiest rank."""
    replies = worker.ask("time", count=count)
    if not all(
        len(reply.seconds) == count and all(1e-12 <= s <= 1e6 for s in reply.seconds) for reply in replies
    ):
        worker.fail("sent timings that cannot be right")
    samples = [max(ranks) for ranks in zip(*(reply.seconds for reply in replies), strict=True)]
    return samples, max(reply.cpu_seconds for reply in replies)
