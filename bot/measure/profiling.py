"""The profile pass: head and base take turns under the tracer, apart from the timed samples."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import Any, get_args

from bot.measure.call_tree import Label, Round, Times, call_tree
from bot.measure.pace import Pace
from bot.measure.task import Task
from bot.measure.turns import Workers, shuffled, untimed
from bot.measure.workers.connection import Worker, WorkerFailed
from bot.measure.workers.pool import Pool
from bot.model.fields import MAX_SECONDS
from bot.model.profiles import MAX_ROUNDS, FrameKind, Profile

# A process can be a little slow in one place all its life, so one launch would name that place.
LAUNCHES = 2
# A launch takes rounds for this long, and at least the minimum.
SECONDS = {"trace": 5.0, "operators": 1.0}
MIN_ROUNDS = {"trace": 6, "operators": 3}
# Tracing multiplies the cost of a microsecond step.
MAX_STEPS_A_TURN = 100
MAX_STACKS, MAX_DEPTH = 5000, 64


class _OutOfTime(Exception):
    pass


def profile_case(pool: Pool, task: Task, world_size: int, pace: Pace, deadline: float) -> Profile:
    """Whatever was got before a crash or the deadline stands, be it nothing. Leaves no worker open."""
    steps = min(pace.turn.count * pace.turn.repeat, MAX_STEPS_A_TURN)
    got: dict[str, list[list[Round]]] = {"trace": [], "operators": []}
    pool.close(pool.sides)
    for launch in range(LAUNCHES):
        # Each launch gets its part of the time, or the first would leave none.
        enough = time.monotonic() + (deadline - time.monotonic()) / (LAUNCHES - launch)
        try:
            with suppress(WorkerFailed, _OutOfTime):
                _left(deadline)
                workers = pool.workers(["head", "base"], world_size, task.device)
                untimed(workers, task, "prepare_profile", within=_left(deadline), **vars(task))
                for _ in range(2 + pace.warm_up_turns):
                    untimed(workers, task, "trace", within=_left(deadline), steps=steps)
                # The framework's profiler goes last, as it may abort the process.
                for do, launches in got.items():
                    launches.append([])
                    _take_rounds(workers, do, steps, launches[-1], enough, deadline)
                # Or a batch that the step still holds would stay in shared memory.
                untimed(workers, task, "release")
        finally:
            pool.close(pool.sides)
    return Profile(ranks=world_size, calls=call_tree(got["trace"]), operators=call_tree(got["operators"]))


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise _OutOfTime
    return left


def _take_rounds(
    workers: Workers, do: str, steps: int, rounds: list[Round], enough: float, deadline: float
) -> None:
    enough = min(enough, time.monotonic() + SECONDS[do])
    while len(rounds) < MIN_ROUNDS[do] or (len(rounds) < MAX_ROUNDS and time.monotonic() < enough):
        turns = {
            side: _turn(workers[side], do, within=_left(deadline), steps=steps) for side in shuffled(workers)
        }
        if not all(turns.values()):
            return
        rounds.append(turns)


def _turn(worker: Worker, do: str, **arguments: Any) -> Times:
    replies = worker.ask(do, **arguments)
    mean: Times = defaultdict(float)
    for reply in replies:
        for key, seconds in sorted(reply.stacks.items(), key=lambda item: -item[1])[:MAX_STACKS]:
            labels = tuple(map(Label.parse, key.split("\n", MAX_DEPTH)[:MAX_DEPTH]))
            if not (
                0 <= seconds <= MAX_SECONDS
                and all(label.kind in get_args(FrameKind) and label.name for label in labels)
            ):
                worker.fail("sent a profile that cannot be right")
            mean[labels] += seconds / len(replies)
    return mean
