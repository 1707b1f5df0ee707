"""A long run of head alone, which tells whether a case needs long launches. It is never evidence."""

import math
import time
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from bot.measure.cases import CaseRun
from bot.measure.growth import Levels, growth
from bot.measure.pace import Pace, Turn, take
from bot.measure.turns import warm_up
from bot.measure.workers.connection import Worker
from bot.measure.workers.pool import Pool
from bot.metrics.late_steps import late
from bot.model.fields import Side
from bot.verdict.remarks import SLOW, percentile_99

# A long run fills this time, within these numbers of steps, and has at least this many turns.
SECONDS, MIN_STEPS, MAX_STEPS, MIN_TURNS = 5.0, 100, 1000, 10
# The share of the time that stalls must take, and how much slower the last steps must be, for a closer look.
STALLS, TREND = 0.03, 0.08
# A leak is measured well once it has taken this much.
ENOUGH_BYTES = 64e6


@dataclass(frozen=True)
class Screened:
    steps: int = 0
    # In rounds: how far it got, and how many show what it saw, or 0 if it saw nothing.
    reached: int = 0
    symptom_rounds: int = 0
    # The same for a leak alone.
    leak_rounds: int = 0


def long_rounds(run: CaseRun, room: float) -> int:
    assert run.pace is not None
    steps_a_turn = run.steps_per_sample * run.pace.turn.count
    steps = min(max(room * SECONDS / run.turn_seconds * steps_a_turn, MIN_STEPS), MAX_STEPS)
    return max(math.ceil(steps / steps_a_turn), MIN_TURNS, run.pace.rounds)


def screen(pool: Pool, run: CaseRun, rounds: int, deadline: float) -> Screened:
    pace = run.pace
    assert pace is not None
    worker = _ready(pool, "head", run, pace)
    samples: list[float] = []
    levels: list[Levels] = []
    while len(levels) < rounds and (not levels or time.monotonic() < deadline):
        samples += take(worker, pace.turn).samples
        levels.append(worker.memory())
    steps, reached = len(samples) * run.steps_per_sample, len(levels)
    for_leak = for_time = 0
    if reached >= MIN_TURNS:
        leak = sum(growth(levels, 1).values())
        for_leak = math.ceil(ENOUGH_BYTES / leak) if leak else 0
        for_trend = _rounds_for_trend(samples, reached, pace)
        if for_trend and not _slower_than_a_fresh_base(worker, pool, run, pace):
            for_trend = 0
        for_time = max(for_trend, _rounds_for_stalls(samples, pace))
        if not for_time and percentile_99(samples) > SLOW * median(samples):
            for_time = reached
    worker.ask("release")
    worker.gpu_memory.take_peak()
    for_leak, for_time = (each and min(max(each, MIN_TURNS), reached) for each in (for_leak, for_time))
    return Screened(steps, reached, max(for_leak, for_time), for_leak)


def _ready(pool: Pool, side: Side, run: CaseRun, pace: Pace) -> Worker:
    worker = pool.workers([side], run.case.world_size, run.task.device)[side]
    worker.ask("prepare", **vars(run.task))
    take(worker, Turn())
    warm_up({side: worker}, run.task, pace)
    return worker


def _rounds_for_stalls(samples: list[float], pace: Pace) -> int:
    usual, count = median(samples), pace.turn.count
    if sum(each - usual for each in samples if each > SLOW * usual) <= STALLS * sum(samples):
        return 0
    return math.ceil(_whole_periods(samples, usual, MIN_TURNS * count) / count)


def _rounds_for_trend(samples: list[float], whole: int, pace: Pace) -> int:
    """The shortest part of the run that shows most of its slowing."""
    count = pace.turn.count
    # The first fifth may be slow already, and the steps of a short launch may be slow by chance.
    early = min(median(samples[: pace.rounds * count]), median(samples[: len(samples) // 5]))
    if (trend := late(samples) / early - 1) <= TREND:
        return 0
    parts = (whole // part for part in (8, 4, 2, 1) if part == 1 or len(samples) // part >= MIN_STEPS)
    return next(part for part in parts if late(samples[: part * count]) / early - 1 >= 0.7 * trend)


def _slower_than_a_fresh_base(head: Worker, pool: Pool, run: CaseRun, pace: Pace) -> bool:
    """Tells a build that slowed down from a machine that did."""
    base = _ready(pool, "base", run, pace)
    turns = [[median(take(each, pace.turn).samples) for each in (base, head)] for _ in range(pace.rounds)]
    pool.close(["base"])
    return median(aged / fresh for fresh, aged in turns) > 1 + TREND / 2


def _whole_periods(samples: list[float], usual: float, least: int) -> int:
    """The fewest samples that hold a large stall, and hold as many for their length as the run did."""
    large = (max(samples) + usual) / 2
    stalls = [index for index, each in enumerate(samples) if each >= large]
    if len(stalls) < 2:
        return len(samples)
    period = max(later - earlier for earlier, later in pairwise(stalls))
    return period * math.ceil(max(stalls[0] + 1, least) / period)
