"""How a case's launches are laid out: the size of a sample and a turn, the warm-up and the rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from bot.measure.workers import Worker

# A turn is one sample, or as many as fill this time.
TURN_SECONDS = 0.02
# A step under the first is repeated to fill the second, so that the wait and the clock are 0.1% of a sample.
SHORT_STEP_SECONDS, SAMPLE_SECONDS = 0.001, 0.005
MAX_REPEAT = 100_000
MAX_ROUNDS = 12
# Warm-up is over when a turn is no longer this much quicker than the one before.
STILL_FALLING = 0.95
MAX_WARM_UP_TURNS = 10


@dataclass(frozen=True)
class Effort:
    """A launch has MAX_ROUNDS, unless a side's would take over `seconds`. It always has the minimums."""

    seconds: float
    min_rounds: int
    min_steps: int


# A stall on every tenth step may never happen in a process that takes fewer.
AGAINST_BASE, FOR_FIGURES = Effort(2.0, 6, 10), Effort(1.0, 3, 3)


@dataclass(frozen=True)
class Turn:
    """`count` samples, each of `repeat` times the steps that the workload asks for."""

    count: int = 1
    repeat: int = 1


@dataclass(frozen=True)
class Pace:
    """Found in a case's first launch and kept, so that later launches waste no step on finding it."""

    turn: Turn
    warm_up_turns: int
    rounds: int


def take(worker: Worker, turn: Turn) -> tuple[list[float], float]:
    """Each sample is the slowest rank's. Also gives the CPU time of the busiest rank."""
    replies = worker.ask("time", **vars(turn))
    if not all(
        len(reply.seconds) == turn.count and all(1e-12 <= s <= 1e6 for s in reply.seconds)
        for reply in replies
    ):
        worker.fail("sent timings that cannot be right")
    samples = [max(ranks) for ranks in zip(*(reply.seconds for reply in replies), strict=True)]
    return samples, max(reply.cpu_seconds for reply in replies)


def find_pace(workers: Sequence[Worker], steps: int, effort: Effort) -> Pace:
    """Warms the sides up, after their first step, and sees how long that takes."""
    second = [take(worker, Turn())[0][0] for worker in workers]
    turn = _sized(max(second) * steps)
    warm_up, slowest = 0, 0.0
    for worker, before in zip(workers, second, strict=True):
        turns = 0
        while (now := fmean(take(worker, turn)[0])) < STILL_FALLING * before and turns < MAX_WARM_UP_TURNS:
            before, turns = now, turns + 1
        warm_up, slowest = max(warm_up, turns), max(slowest, min(now, before) * steps)
    turn = _sized(slowest)
    samples = turn.count * turn.repeat
    least = max(effort.min_rounds, math.ceil(effort.min_steps / (samples * steps)))
    return Pace(turn, warm_up, min(MAX_ROUNDS, max(least, round(effort.seconds / (samples * slowest)))))


def _sized(seconds: float) -> Turn:
    repeat = min(math.ceil(SAMPLE_SECONDS / seconds), MAX_REPEAT) if seconds < SHORT_STEP_SECONDS else 1
    return Turn(math.ceil(TURN_SECONDS / max(seconds * repeat, SHORT_STEP_SECONDS)), repeat)
