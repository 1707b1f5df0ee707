"""Launches cases until they are settled or the budget is spent, and profiles a slower one."""

import time
from collections.abc import Callable
from itertools import accumulate, groupby

from bot.config.schema import RunConfig
from bot.machine.disturbance import disturbances
from bot.measure.cases import CaseRun
from bot.measure.inquiry import Inquiry, Judge
from bot.measure.profiling import profile_case
from bot.measure.progress import Display
from bot.measure.screening import MIN_TURNS, Screened, long_rounds, screen
from bot.measure.workers.connection import WorkerFailed
from bot.measure.workers.pool import TRIES, Pool
from bot.model.fields import Side

# In budgets: how long a suspect case may go on, and how long all screening runs may take.
OVERRUN, SCREENING = 2, 0.5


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
        self._screens = judge is not None
        self._display = display
        self._save = save
        self._start = time.monotonic()
        self._unscreened: list[Inquiry] = []
        self._broken: set[Side] = set()

    def run(self) -> None:
        try:
            # A case needs a launch that got through before its long run.
            while untimed := [each for each in self._owed() if not each.run.turn_seconds]:
                self._launch(untimed)
            if self._screens:
                self._screen()
            while cases := self._next():
                self._launch(cases)
        finally:
            self._pool.close(self._pool.sides)
        for each in sorted(self._cases, key=lambda each: each.launch_seconds):
            if each.judged and each.judged.slower and (pace := each.run.pace):
                self._display.working_on(f"Profile: {each.run.case.name}")
                run, deadline = each.run, time.monotonic() + self._left(OVERRUN)
                run.result.profile = profile_case(self._pool, run.task, run.case.world_size, pace, deadline)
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
        if any(each.judged and each.judged.fails_against_base for each in self._cases):
            return []
        waiting = sorted(
            (each for each in self._allowed() if each.open), key=lambda each: each.seconds_to_settle
        )
        if suspects := [
            each for each in waiting if each.suspect and each.launch_seconds <= self._left(OVERRUN)
        ]:
            return suspects[:1]
        # The quickest to settle go first, with as many others as there is time to settle too.
        waiting = [each for each in waiting if not each.suspect and each.launch_seconds <= self._left()]
        ends = accumulate(each.seconds_to_settle for each in waiting)
        chosen = waiting[:1] + [each for each, end in zip(waiting, ends, strict=True) if end <= self._left()]
        # Those that cost less than starting a process come along anyway.
        start = max(self._pool.start_seconds.values(), default=0)
        chosen += [each for each in waiting if each.launch_seconds <= start]
        return [each for each in self._cases if each in chosen]

    def _launch(self, cases: list[Inquiry]) -> None:
        for _, group in groupby(cases, lambda each: each.run.case.world_size):
            earlier: list[CaseRun] = []
            for each in group:
                run, result = each.run, each.run.result
                if not each.owed and self._left(OVERRUN if each.suspect else 1) <= 0:
                    continue
                what = f"Launch {len(result.launches) + 1}: {run.case.name}" + " (long)" * each.long
                if result.health and result.health[-1].repeated:
                    what += f", again because of {', '.join(disturbances(result.health[-1]))}"
                self._display.working_on(what, self._seconds_left())
                if earlier and not each.suspect:
                    each.company = [*earlier]
                crashes = len(result.crashes)
                each.launch(run.tries + 1 >= self._settings.max_launches, self._broken)
                self._broken |= {side for side, why in result.failures.items() if not why.unsupported}
                for side, failure in (pair for lost in result.crashes[crashes:] for pair in lost.items()):
                    verb = "failed" if side in result.failures else "crashed"
                    self._display.say(f"{run.case.name} {verb} on {side}: {failure.cause}")
                earlier.append(run)
                # Head and base must come to each case with the same past.
                if len(result.crashes) > crashes or "base" in result.failures:
                    self._pool.close(self._pool.sides)
                    earlier = []
                self._save()
            self._pool.close(self._pool.sides)

    def _screen(self) -> None:
        """The cheapest case of each workload, mode and world size gets a long run of head."""
        cheapest: dict[object, Inquiry] = {}
        timed = [each for each in self._cases if each.run.turn_seconds and each.run.runnable]
        for each in sorted(timed, key=lambda each: each.run.sample_seconds):
            if "base" in each.run.sides():
                case, each.full_rounds = each.run.case, long_rounds(each.run)
                cheapest.setdefault((case.workload, case.kind.mode(case.params), case.world_size), each)
        self._unscreened = sorted(cheapest.values(), key=lambda each: each.run.case.world_size)
        end = time.monotonic() + SCREENING * self._settings.budget
        while self._unscreened:
            each = self._unscreened[0]
            share = each.screening_seconds / self._screening_seconds()
            seconds = share * (end - time.monotonic())
            self._long_run(each, seconds)
            del self._unscreened[0]
        self._pool.close(self._pool.sides)

    def _long_run(self, each: Inquiry, seconds: float) -> None:
        run = each.run
        affordable = int(seconds / run.turn_seconds)
        if affordable < MIN_TURNS:
            run.result.screened_steps = 0
            return
        self._display.working_on(f"Long run: {run.case.name}", self._seconds_left())
        try:
            each.screened = seen = screen(self._pool, run, each.full_rounds, time.monotonic() + seconds)
            if seen.reached < each.full_rounds and not seen.symptom_rounds:
                run.result.screened_steps = seen.steps
        except WorkerFailed:
            self._pool.close(self._pool.sides)
            rounds = min(each.full_rounds, affordable)
            each.screened = Screened(reached=rounds, symptom_rounds=rounds)

    def _left(self, budgets: float = 1) -> float:
        return self._start + budgets * self._settings.budget - time.monotonic()

    def _screening_seconds(self) -> float:
        return sum(each.screening_seconds for each in self._unscreened)

    def _seconds_left(self) -> float | None:
        """Unknown until every case has had a launch."""
        cases = [each for each in self._cases if each.run.runnable]
        if not all(each.run.turn_seconds for each in cases):
            return None
        if not self._screens:
            return max(self._left(), 0)

        def seconds(cases: list[Inquiry]) -> float:
            starts = (
                self._pool.start_seconds.get(size, 0) * max(each.launches_left for each in group)
                for size, group in groupby(cases, lambda each: each.run.case.world_size)
            )
            return sum(each.seconds_to_settle for each in cases) + sum(starts)

        owed = self._screening_seconds() + sum(each.owed * each.launch_seconds for each in cases)
        if suspects := [seconds([each]) for each in cases if each.suspect and not each.owed]:
            return owed + min(*suspects, max(self._left(OVERRUN), 0))
        return max(owed, min(self._screening_seconds() + seconds(cases), self._left()))
