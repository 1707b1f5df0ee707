"""One launch of one case: prepare every side, warm it up, then let the sides take turns."""

import math
import random
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from pydantic import ValidationError

from bot.machine.monitor import Monitor
from bot.measure.growth import Levels, growth
from bot.measure.pace import MAX_WARM_UP_TURNS, STILL_FALLING, Pace, Taken, Turn, rounds_for, take, turn_for
from bot.measure.task import Task
from bot.measure.workers.connection import Worker
from bot.model.fields import Side
from bot.model.health import Health
from bot.model.results import Launch, Usage
from bot.worker.messages import Reply
from bot.workloads.table import kind_of

Workers = dict[Side, Worker]
Round = dict[Side, Taken]


class SidesSkipped(Exception):
    """The test asked not to be run on these sides. Every worker is ready for the next case."""

    def __init__(self, reasons: dict[Side, str]) -> None:
        self.reasons = reasons


@dataclass(frozen=True)
class Measured:
    pace: Pace
    steps_per_sample: int
    samples: Launch
    usage: dict[Side, Usage]
    health: Health
    # What one of head's steps takes of the budget.
    step_seconds: float
    # All of the launch but its kept rounds and the start of its processes.
    untimed_seconds: float
    # The sides nearly filled a GPU between them, so one may have made do with a slower algorithm.
    crowded: bool


def take_turns(
    workers: Workers, task: Task, pace: Pace | None, monitor: Monitor, long: bool = False, room: float = 1
) -> Measured:
    """A case's first launch has no pace. It fills the sides' caches, so its start-up times are not kept."""
    start, warm = time.monotonic(), pace is not None
    prepared = untimed(workers, task, "prepare", **vars(task))
    if reasons := _skips(prepared):
        untimed({side: workers[side] for side in workers.keys() - reasons.keys()}, task, "release")
        raise SidesSkipped(reasons)
    steps = max(replies[0].steps_per_sample for replies in prepared.values())
    order = orders(workers)
    first = _round(workers, order, Turn())
    for worker in workers.values():
        worker.find_children()

    monitor.begin(next(iter(workers.values())).world_size if task.device == "cuda" else 0)
    rounds: list[Round] = []
    if pace is None:
        pace, rounds = _find_pace(workers, order, steps, task.device == "cuda", room)
    else:
        warm_up(workers, task, pace)
    levels: dict[Side, list[Levels]] = {side: [] for side in workers}
    lead_ins = [pace.draw_lead_in() for _ in range(pace.rounds - len(rounds))]
    for lead_in in lead_ins:
        rounds.append(_round(workers, order, pace.turn, lead_in))
        monitor.look()
        for side in workers if long else ():
            levels[side].append(workers[side].memory())
    health, crowded = monitor.finish(), len(workers) > 1 and monitor.nearly_full()

    samples: Launch = {side: [each for taken in rounds for each in taken[side].samples] for side in workers}
    per_sample, usage, released = steps * pace.turn.repeat, {}, untimed(workers, task, "release")
    if reasons := _skips(released):
        raise SidesSkipped(reasons)
    for side, replies in released.items():
        worker = workers[side]
        imported, worker.import_seconds = worker.import_seconds, None
        usage[side] = _usage(
            worker,
            task,
            replies,
            cores=round(
                sum(taken[side].cpu_seconds for taken in rounds) / sum(samples[side]) / per_sample, 2
            ),
            numbers=replies[0].numbers,
            import_seconds=imported if warm else None,
            set_up_seconds=sum(prepared[side][0].seconds)
            if warm and kind_of(task.workload).times_set_up
            else None,
            first_seconds=first[side].samples[0] if warm else None,
            growth=growth(levels[side], per_sample * (pace.turn.count + fmean(lead_ins or [0])))
            if long
            else None,
        )
    costs = {side: fmean(taken[side].cost for taken in rounds) for side in workers}
    rest = time.monotonic() - start - sum(costs.values()) * len(rounds) * pace.turn.count * per_sample
    return Measured(pace, per_sample, samples, usage, health, costs.get("head", 0), max(rest, 0), crowded)


def _skips(replies: dict[Side, list[Reply]]) -> dict[Side, str]:
    return {side: why for side, (first, *_) in replies.items() if (why := first.skipped) is not None}


def warm_up(workers: Workers, task: Task, pace: Pace) -> None:
    if pace.warm_up_turns:
        untimed(workers, task, "time", **vars(replace(pace.turn, count=pace.warm_up_turns * pace.turn.count)))


def rehearse(workers: Workers, task: Task, pace: Pace) -> None:
    """Does a launch's work and keeps nothing of it."""
    untimed(workers, task, "prepare", **vars(task))
    untimed(workers, task, "time", count=1)
    warm_up(workers, task, replace(pace, warm_up_turns=pace.warm_up_turns + pace.rounds))
    untimed(workers, task, "release")


def orders(sides: Collection[Side]) -> Iterator[list[Side]]:
    """The order of each round. Chance decides it, but no side follows itself, to find its caches warm."""
    order = shuffled(sides)
    while True:
        yield order
        last = order[-1]
        while (order := shuffled(sides))[0] == last and len(sides) > 1:
            pass


def _round(workers: Workers, order: Iterator[list[Side]], turn: Turn, lead_in: int = 0) -> Round:
    return {side: take(workers[side], turn, lead_in) for side in next(order)}


def _find_pace(
    workers: Workers, order: Iterator[list[Side]], steps: int, on_gpu: bool, room: float
) -> tuple[Pace, list[Round]]:
    """Warms all sides up by the same steps, so that loaders stay on one batch. The last rounds are kept."""
    turns, rounds = [Turn()], [_round(workers, order, Turn())]
    best = {side: taken.cost for side, taken in rounds[0].items()}
    for _ in range(MAX_WARM_UP_TURNS + 1):
        turns.append(turn_for(max(best.values()) * steps, on_gpu))
        rounds.append(_round(workers, order, turns[-1]))
        now = {side: taken.cost for side, taken in rounds[-1].items()}
        falling = any(now[side] < STILL_FALLING * best[side] for side in now)
        best = {side: min(now[side], best[side]) for side in now}
        if not falling:
            break
    turn = turn_for(max(best.values()) * steps, on_gpu)
    kept = [taken for taken, size in zip(rounds[-2:], turns[-2:], strict=True) if size == turn]
    pace = Pace(turn, len(rounds) - 2, rounds_for(turn, max(best.values()) * steps, room))
    if on_gpu:  # These rounds had no lead-in.
        return replace(pace, lead_in=math.ceil(turn.count / 4)), []
    return pace, kept


def _usage(worker: Worker, task: Task, replies: list[Reply], **more: Any) -> Usage:
    gpu, on_gpu, losses = worker.gpu_memory.take_peak(), task.device == "cuda", replies[0].losses
    try:
        return Usage(
            gpu_bytes=gpu if on_gpu else None,
            resident_bytes=None if on_gpu else max(reply.resident_bytes or 0 for reply in replies) or None,
            first_loss=losses[0] if losses else None,
            later_loss=losses[-1] if losses[1:] else None,
            **more,
        )
    except ValidationError:
        worker.fail("sent figures that cannot be right")


def untimed(workers: Workers, task: Task, do: str, /, **arguments: Any) -> dict[Side, list[Reply]]:
    """All sides at once, except on a GPU, whose memory is charged to the one side that is working."""
    order = shuffled(workers)
    if task.device == "cuda":
        return {side: workers[side].ask(do, **arguments) for side in order}
    for side in order:
        workers[side].tell(do, **arguments)
    return {side: workers[side].answers() for side in order}


def shuffled(workers: Collection[Side]) -> list[Side]:
    return random.sample(list(workers), len(workers))
