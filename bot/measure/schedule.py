"""Launches cases until they are settled or the budget is spent, and profiles a slower one."""

import time
from collections.abc import Callable
from itertools import accumulate, groupby

from bot.config.schema import RunConfig
from bot.machine.disturbance import disturbances
from bot.measure.cases import CaseRun
from bot.measure.inquiry import Inquiry, Judge
from bot.measure.long_runs import LongRuns
from bot.measure.profiling import profile_case
from bot.measure.progress import Display
from bot.measure.workers.pool import TRIES, Pool
from bot.model.fields import MAX_CASES, Side
from bot.system.sparing import Sparing
from bot.verdict.reach import launches_to_fail_any

# In budgets: how long a suspect case may go on.
OVERRUN = 2
# A case has its long run while this many of its launches are left, so that a symptom can still fail it.
LAST_LAUNCHES = launches_to_fail_any(MAX_CASES)


class Schedule:
    def __init__(
        self,
        runs: list[CaseRun],
        pool: Pool,
        settings: RunConfig,
        judge: Judge | None,
        display: Display,
        save: Callable[[], None],
    ) -> None:
        # Cases of one world size share their workers.
        runs = sorted(runs, key=lambda run: (run.case.world_size, not run.case.kind.goes_first))
        self._cases = [Inquiry(run, judge, settings.min_launches) for run in runs]
        self._pool = pool
        self._settings = settings
        self._judging = judge is not None
        self._display = display
        self._save, self._save_soon = save, Sparing(save)
        self._forecast = Sparing(self._seconds_left)
        self._start = time.monotonic()
        self._long_runs = LongRuns(self._cases if judge else [], pool, settings.budget)
        self._broken: set[Side] = set()

    def run(self, profile: bool = True) -> None:
        try:
            while self._step(profile):
                pass
        finally:
            self._save()
            self._pool.close(self._pool.sides)

    def _step(self, profile: bool) -> bool:
        """Does what is most pressing, if anything is. Long runs come last, so that they delay no failure."""
        slower = [each for each in self._cases if profile and each.judged and each.judged.slower]
        late = self._settings.max_launches - LAST_LAUNCHES
        # A short launch may cut the period of a stall, and so misjudge its size.
        pressing = [each for each in self._cases if each.stalling or (each.open and each.run.tries >= late)]
        if due := self._long_runs.due(pressing):
            self._long_runs.make(due, self._announce)
        elif cases := self._next():
            self._launch(cases)
        elif unprofiled := [each for each in slower if each.run.result.profile is None]:
            self._profile(min(unprofiled, key=lambda each: each.launch_seconds))
        elif due := self._long_runs.due(self._failed() or self._cases):
            self._long_runs.make(due, self._announce)
        else:
            return False
        return True

    def _profile(self, each: Inquiry) -> None:
        run, deadline = each.run, time.monotonic() + self._left(OVERRUN)
        assert run.pace is not None
        self._display.working_on(f"Profile: {run.case.name}")
        run.result.profile = profile_case(self._pool, run.task, run.case.world_size, run.pace, deadline)
        self._save()

    def _allowed(self) -> list[Inquiry]:
        return [each for each in self._cases if each.run.tries < self._settings.max_launches]

    def _owed(self) -> list[Inquiry]:
        """Not even these go on crashing once all time is spent."""
        late = self._left(OVERRUN) <= 0
        return [each for each in self._allowed() if each.owed and not (late and each.run.accidents >= TRIES)]

    def _next(self) -> list[Inquiry]:
        """The cases of the next launch: those that are owed one, else a suspect, else those in doubt."""
        if owed := self._owed():
            return owed
        if self._failed():
            return []
        left_for = self._time_limit()
        waiting = sorted(
            (each for each in self._allowed() if each.open and each.launch_seconds <= left_for(each)),
            key=lambda each: each.seconds_to_settle,
        )
        if urgent := [each for each in waiting if each.urgent]:
            return urgent[:1]
        # The quickest to settle go first, with as many others as there is time to settle too.
        ends = zip(waiting, accumulate(each.seconds_to_settle for each in waiting), strict=True)
        chosen = {*waiting[:1], *(each for each, end in ends if end <= left_for(each))}
        # Those that cost less than starting a process come along anyway.
        start = max(self._pool.start_seconds.values(), default=0)
        chosen |= {each for each in waiting if each.launch_seconds <= start}
        return [each for each in self._cases if each in chosen]

    def _launch(self, cases: list[Inquiry]) -> None:
        left_for = self._time_limit()
        for _, group in groupby(cases, lambda each: (each.run.case.world_size, each.run.task.device)):
            earlier: list[CaseRun] = []
            for each in group:
                run, result = each.run, each.run.result
                if not each.owed and left_for(each) <= 0:
                    continue
                what = f"Launch {len(result.launches) + 1}: {run.case.name}" + " (long)" * each.long
                if result.health and result.health[-1].repeated:
                    what += f", again because of {', '.join(disturbances(result.health[-1]))}"
                self._announce(what)
                if earlier and not each.suspect:
                    each.company = [*earlier]
                crashes = len(result.crashes)
                each.launch(run.tries + 1 >= self._settings.max_launches, self._broken)
                self._broken |= {side for side, why in result.failures.items() if not why.unsupported}
                for side, failure in (pair for lost in result.crashes[crashes:] for pair in lost.items()):
                    verb = "failed" if side in result.failures else "crashed"
                    self._display.say(f"{run.case.name} {verb} on {side}: {failure.cause}")
                earlier.append(run)
                self._charge_missing_code()
                # Head and base must come to each case with the same past.
                if len(result.crashes) > crashes or "base" in result.failures:
                    self._pool.close(self._pool.sides)
                    earlier = []
                self._save_soon()
            self._pool.close(self._pool.sides)

    def _charge_missing_code(self) -> None:
        on_gpu = [each.run for each in self._cases if each.run.task.device == "cuda"]
        if any(run.result.launches for run in on_gpu):
            for run in on_gpu:
                run.refusals.charge_missing_code()

    def _failed(self) -> list[Inquiry]:
        return [each for each in self._cases if each.judged and each.judged.fails_against_base]

    def _left(self, budgets: float = 1) -> float:
        return self._start + budgets * self._settings.budget - time.monotonic()

    def _time_limit(self) -> Callable[[Inquiry], float]:
        """The seconds left for a case. One that is merely in doubt leaves the long runs their time."""
        reserve = self._long_runs.seconds(self._cases)

        def left_for(case: Inquiry) -> float:
            if case.urgent:
                return self._left(OVERRUN)
            return self._left() - (0 if case.judged and case.judged.looks_worse else reserve)

        return left_for

    def _announce(self, what: str) -> None:
        self._display.working_on(what, self._forecast())

    def _seconds_left(self) -> float | None:
        """Unknown until every case has had a launch."""
        cases = [each for each in self._cases if each.run.runnable]
        if not all(each.run.turn_seconds for each in cases):
            return None
        if not self._judging:
            return max(self._left(), 0)

        def seconds(cases: list[Inquiry]) -> float:
            starts = (
                self._pool.start_seconds.get(size, 0) * max(each.launches_left for each in group)
                for size, group in groupby(cases, lambda each: each.run.case.world_size)
            )
            return sum(each.seconds_to_settle for each in cases) + sum(starts)

        owed = sum(each.owed * each.launch_seconds for each in cases)
        if failed := self._failed():
            return owed + self._long_runs.seconds(failed)
        if urgent := [each for each in cases if each.urgent and not each.owed]:
            first = min(urgent, key=lambda each: each.seconds_to_settle)
            long = self._long_runs.seconds([first] if first.suspect else cases)
            return owed + min(seconds([first]), max(self._left(OVERRUN), 0)) + long
        long = self._long_runs.seconds(cases)
        return long + max(owed, min(seconds(cases), self._left() - long))
