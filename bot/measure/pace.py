"""How a case's launches are laid out: the size of a sample and a turn, the warm-up and the rounds."""

import math
import random
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from bot.measure.workers.connection import Worker
from bot.model.fields import MAX_SECONDS, MIN_SECONDS

# A turn is one sample, or as many as fill this time.
TURN_SECONDS = 0.02
# On a GPU it is a short run, as users make them: this many samples, unless they take over this time.
GPU_TURN_SAMPLES, GPU_TURN_SECONDS = 5, 1.0
# A step under the first is repeated to fill the second, so that the wait and the clock are 0.1% of a sample.
SHORT_STEP_SECONDS, SAMPLE_SECONDS = 0.001, 0.005
MAX_REPEAT = 100_000
# A failure takes many launches, so they are short: a side's turns fill this time, within these numbers.
# The samples of one turn share its luck, so it is turns that count.
LAUNCH_SECONDS, MIN_ROUNDS, MAX_ROUNDS = 1.0, 3, 12
# Steps that are repeated come by the dozen, as a suite of operators, and each is seen thousands of times.
MAX_ROUNDS_IF_REPEATED = 4
# In a suite of more cases than this, launches and long runs are shorter in proportion.
ROOMY_SUITE = 20
# Warm-up is over when no side's turn is this much quicker than its best so far.
STILL_FALLING = 0.9
MAX_WARM_UP_TURNS = 10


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
    # The fewest untimed samples before a turn. A GPU's clocks and caches are cold after another side's turn.
    lead_in: int = 0

    def draw_lead_in(self) -> int:
        """For one round. With a fixed length, a periodic stall could fall in it every time."""
        return self.lead_in and random.randint(self.lead_in, 2 * self.lead_in)


class Taken(NamedTuple):
    """One side's turn. Each sample is the slowest rank's, and the CPU time the busiest rank's."""

    samples: list[float]
    cpu_seconds: float
    # Of the untimed set-up before each step.
    set_up_seconds: float

    @property
    def cost(self) -> float:
        """What one step takes of the budget."""
        return fmean(self.samples) + self.set_up_seconds


def take(worker: Worker, turn: Turn, lead_in: int = 0) -> Taken:
    turn = replace(turn, count=lead_in + turn.count)
    replies = worker.ask("time", **vars(turn))
    if not all(
        len(reply.seconds) == turn.count
        and all(MIN_SECONDS <= s <= MAX_SECONDS for s in reply.seconds)
        and 0 <= reply.set_up_seconds <= MAX_SECONDS
        for reply in replies
    ):
        worker.fail("sent timings that cannot be right")
    samples = [max(ranks) for ranks in zip(*(reply.seconds for reply in replies), strict=True)]
    cpu_seconds = max(reply.cpu_seconds for reply in replies) * (1 - lead_in / turn.count)
    return Taken(samples[lead_in:], cpu_seconds, replies[0].set_up_seconds)


def turn_for(seconds: float, on_gpu: bool = False) -> Turn:
    """`seconds` is the time of the steps that the workload asks for in a sample."""
    repeat = min(math.ceil(SAMPLE_SECONDS / seconds), MAX_REPEAT) if seconds < SHORT_STEP_SECONDS else 1
    count = math.ceil(TURN_SECONDS / max(seconds * repeat, SHORT_STEP_SECONDS))
    if on_gpu:
        count = max(count, min(GPU_TURN_SAMPLES, math.ceil(GPU_TURN_SECONDS / seconds)))
    return Turn(count, repeat)


def room_among(cases: int) -> float:
    """The part of their usual time that each gets."""
    return ROOMY_SUITE / max(cases, ROOMY_SUITE)


def rounds_for(turn: Turn, seconds: float, room: float = 1) -> int:
    fill = round(room * LAUNCH_SECONDS / (seconds * turn.count * turn.repeat))
    return max(MIN_ROUNDS, min(fill, MAX_ROUNDS if turn.repeat == 1 else MAX_ROUNDS_IF_REPEATED))
