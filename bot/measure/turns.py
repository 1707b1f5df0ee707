"""One launch of one case: prepare every side, warm it up, then let the sides take turns."""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path

from bot.config import Case
from bot.measure.workers import Worker
from bot.results import Launch, Usage
from bot.schema import Device, Side
from bot.workloads import WORKLOADS

TURN_SECONDS = 0.1
SECONDS_PER_SIDE = 1.0
MIN_ROUNDS = 2


@dataclass
class Measured:
    samples: Launch = field(default_factory=dict)
    usage: dict[Side, Usage] = field(default_factory=dict)
    steps_per_sample: int = 1


def take_turns(workers: dict[Side, Worker], case: Case, device: Device, images: Path | None) -> Measured:
    on_gpu = device == "cuda" and WORKLOADS[case.workload].uses_gpu
    params = case.params | {"images": str(images)}
    measured = Measured(samples={side: [] for side in workers})
    first_loss, sample_seconds = {}, []
    for side in _shuffled(workers):
        worker = workers[side]
        prepared = worker.ask(
            "prepare", workload=case.workload, params=params, device="cuda" if on_gpu else "cpu"
        )
        measured.steps_per_sample = prepared[0].steps_per_sample
        first_loss[side] = worker.ask("time", count=1)[0].loss
        sample_seconds.append(_turn(worker, 1)[0][0] * measured.steps_per_sample)

    slowest = max(sample_seconds)
    count = math.ceil(TURN_SECONDS / slowest)
    if count > 1:  # Short steps take more than two to warm up.
        for side in _shuffled(workers):
            _turn(workers[side], count)

    cpu_seconds = dict.fromkeys(workers, 0.0)
    for _ in range(max(MIN_ROUNDS, round(SECONDS_PER_SIDE / (count * slowest)))):
        for side in _shuffled(workers):
            samples, cpu = _turn(workers[side], count)
            measured.samples[side] += samples
            cpu_seconds[side] += cpu

    for side, worker in workers.items():
        resident = max(reply.resident_bytes or 0 for reply in worker.ask("release"))
        gpu = worker.gpu_memory.take_peak()
        measured.usage[side] = Usage(
            gpu_bytes=gpu if on_gpu else None,
            resident_bytes=None if on_gpu else resident or None,
            cores=round(cpu_seconds[side] / sum(measured.samples[side]) / measured.steps_per_sample, 2),
            first_loss=first_loss[side],
        )
    return measured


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
