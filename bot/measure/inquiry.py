"""What one case needs next: how many launches, how long, and in what company."""

import math
from collections.abc import Callable, Collection, Hashable

from bot.config.schema import Case
from bot.measure.cases import CaseRun
from bot.measure.screening import Screened
from bot.metrics.growth import GROWTH
from bot.metrics.step_time import STEP_TIME, pairs
from bot.model.fields import Side
from bot.model.results import CaseResult
from bot.stats.answer import GROSS_LAUNCHES, MIN_LAUNCHES
from bot.verdict.findings import AgainstBase, Finding, Threshold
from bot.verdict.judged import JudgedCase

Judge = Callable[[Case, CaseResult], JudgedCase]

# A suspect goes back to the cases that came before it if it looks fine in this many launches of its own.
# If it looks fine back there too, it only looked slower by chance, and goes on alone.
ALONE = 2


class Inquiry:
    """Without a judge, a case stays open until it fails to run."""

    def __init__(self, run: CaseRun, judge: Judge | None, min_launches: int) -> None:
        self.run = run
        self.judged: JudgedCase | None = None
        # Once likely to fail, a case stays a suspect until it is settled.
        self.suspect = False
        # What head's long run showed.
        self.screened = Screened()
        # The cases before it in its process, when it was last launched with others.
        self.company: list[CaseRun] = []
        self._judge = judge
        self._min_launches = min_launches
        self._long_judged: JudgedCase | None = None
        # A suspect's launches: alone, and then back in company.
        self._alone: list[int] = []
        self._back: list[int] = []
        self._ahead = 0.0

    @property
    def owed(self) -> int:
        """The launches that it gets whatever the budget.

        They are enough to pass, for a gross slowdown to fail, and to measure what its long run showed.
        """
        done = len(self.run.result.launches)
        if self.long and len(self.run.result.long_launches()) < MIN_LAUNCHES:
            return 1
        if not self.run.runnable or (self.judged and self.judged.verdict == "fail"):
            return 0
        gross = any(done + _missing(each) <= GROSS_LAUNCHES for each in self._doubts() if each.over and done)
        return max(0, self._min_launches - done, GROSS_LAUNCHES * gross - done)

    @property
    def open(self) -> bool:
        if not self.run.runnable or self._judge is None:
            return self.run.runnable and not self.run.result.failures
        return self.long or bool(self.judged and self.judged.open)

    @property
    def urgent(self) -> bool:
        return self.suspect or self.long

    @property
    def stalling(self) -> bool:
        return bool(self.suspect and self.judged and self.judged.change and self.judged.change.stalls)

    @property
    def mode(self) -> Hashable:
        """Cases of one mode run the same code, at different sizes."""
        case = self.run.case
        return case.workload, case.kind.mode(case.params), case.world_size

    @property
    def can_run_long(self) -> bool:
        return bool(self.run.turn_seconds) and self.run.runnable and "base" in self.run.sides()

    @property
    def long(self) -> bool:
        """After a symptom, one launch is long, and more for as long as head looks worse in them."""
        if not self.screened.symptom_rounds or not self.can_run_long:
            return False
        if self._long_judged is None:
            return True
        worse = any(each.long and each.over for each in self._long_judged.findings)
        sized = len(self.run.result.long_launches()) >= MIN_LAUNCHES
        return worse and not (sized and self.judged and self.judged.failed)

    @property
    def rounds(self) -> int:
        if self.run.pace is None:
            return 0
        if self.long and self._long_judged:
            leaks = any(each.metric is GROWTH and each.over for each in self._long_judged.found(AgainstBase))
            return (leaks and self.screened.leak_rounds) or self.screened.symptom_rounds
        return self.screened.reached if self.long else self.run.pace.rounds

    @property
    def after(self) -> list[CaseRun]:
        return self.company if self.run.result.after else []

    @property
    def launch_seconds(self) -> float:
        rehearsals = sum(each.seconds_for(each.rehearsed_rounds) for each in self.after)
        return self.run.seconds_for(self.rounds) + rehearsals

    @property
    def launches_left(self) -> float:
        """A forecast."""
        return max(self.owed, self._ahead, self.open)

    @property
    def seconds_to_settle(self) -> float:
        return self.launches_left * self.launch_seconds

    def launch(self, last: bool, broken: Collection[Side]) -> None:
        run, result, before = self.run, self.run.result, len(self.run.result.launches)
        run.launch(self.rounds, self.long, self.after, last, broken)
        if self._judge is None:
            return
        if self.suspect and self.company and len(result.launches) > before:
            self._choose_company(self._judge, before)
        self.judged = self._judge(run.case, result)
        self.suspect = self.judged.open and (self.suspect or self.judged.suspect or self._always_worse())
        self._ahead = max(map(self._forecast, self._doubts()), default=0)
        if long := result.long_launches():
            self._long_judged = self._judge(run.case, result.only(long))

    def _choose_company(self, judge: Judge, launch: int) -> None:
        case, result = self.run.case, self.run.result
        if result.after:
            self._back.append(launch)
            if not judge(case, result.only(self._back)).looks_worse:
                result.after = []
        else:
            self._alone.append(launch)
            if len(self._alone) == ALONE and not judge(case, result.only(self._alone)).looks_worse:
                result.after = [each.case.name for each in self.company]

    def _always_worse(self) -> bool:
        """Whether each of its first launches looks worse, even if by amounts too uneven for an interval."""
        case, result = self.run.case, self.run.result
        if not (
            self._judge and self.judged and self.judged.looks_worse and len(result.launches) == MIN_LAUNCHES
        ):
            return False
        return all(self._judge(case, result.only([index])).looks_worse for index in range(MIN_LAUNCHES))

    def _forecast(self, doubt: Finding) -> float:
        """A suspect needs the launches in which it could fail, and another case those in which it passes."""
        if self.suspect and (missing := _missing(doubt)) < math.inf and doubt.over:
            return missing
        if not (isinstance(doubt, AgainstBase) and doubt.metric is STEP_TIME):
            return 1
        from bot.stats.power import launches_to_pass  # A run without a base needs no NumPy.

        return launches_to_pass(pairs(self.run.result), doubt.tolerance)

    def _doubts(self) -> list[Finding]:
        return (
            [each for each in self.judged.findings if each.open] if self.judged and self.judged.open else []
        )


def _missing(finding: Finding) -> float:
    """The fewest further launches in which it could fail."""
    if isinstance(finding, AgainstBase):
        return finding.change.missing
    return finding.missing if isinstance(finding, Threshold) else math.inf
