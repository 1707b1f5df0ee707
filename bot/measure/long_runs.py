"""Decides which cases get a long run, and shares the time among them."""

import time
from collections.abc import Callable, Hashable

from bot.measure.inquiry import Inquiry
from bot.measure.pace import room_among
from bot.measure.screening import MIN_TURNS, Screened, long_rounds, screen
from bot.measure.workers.connection import WorkerFailed
from bot.measure.workers.pool import Pool

# The part of the budget that all long runs together may take.
SHARE = 0.5


class LongRuns:
    """The cheapest case of each mode gets one."""

    def __init__(self, cases: list[Inquiry], pool: Pool, budget: float) -> None:
        self._cases = cases
        self._pool = pool
        self._seconds_left = SHARE * budget
        self._room = room_among(len({each.mode for each in cases}))
        self._done: set[Hashable] = set()

    def due(self, cases: list[Inquiry]) -> list[Inquiry]:
        """Those that are still to be made for the modes of `cases`."""
        modes = {each.mode for each in cases} - self._done
        cheapest: dict[Hashable, Inquiry] = {}
        for each in sorted(self._cases, key=lambda each: each.run.sample_seconds):
            if each.can_run_long and each.mode in modes:
                cheapest.setdefault(each.mode, each)
        return sorted(cheapest.values(), key=lambda each: each.run.case.world_size)

    def seconds(self, cases: list[Inquiry]) -> float:
        return min(sum(map(self._seconds, self.due(cases))), self._seconds_left)

    def make(self, due: list[Inquiry], announce: Callable[[str], None]) -> None:
        wanted = sum(map(self._seconds, self.due(self._cases)))
        for each in due:
            announce(f"Long run: {each.run.case.name}")
            start, seconds = time.monotonic(), self._seconds(each)
            self._make(each, seconds / max(wanted, seconds) * self._seconds_left)
            wanted -= seconds
            self._seconds_left = max(self._seconds_left - (time.monotonic() - start), 0)
            self._done.add(each.mode)
        self._pool.close(self._pool.sides)

    def _make(self, each: Inquiry, seconds: float) -> None:
        run, whole = each.run, long_rounds(each.run, self._room)
        affordable = int(seconds / run.turn_seconds)
        if affordable < MIN_TURNS:
            run.result.screened_steps = 0
            return
        try:
            each.screened = seen = screen(self._pool, run, whole, time.monotonic() + seconds)
            if seen.reached < whole and not seen.symptom_rounds:
                run.result.screened_steps = seen.steps
        except WorkerFailed:
            self._pool.close(self._pool.sides)
            rounds = min(whole, affordable)
            each.screened = Screened(reached=rounds, symptom_rounds=rounds)

    def _seconds(self, each: Inquiry) -> float:
        return each.run.untimed_seconds + long_rounds(each.run, self._room) * each.run.turn_seconds
