"""Picks the one failure that the search follows, and reads it from later runs."""

import math
from dataclasses import dataclass, replace
from statistics import fmean

from bot.metrics.metric import Readings
from bot.metrics.step_time import pairs
from bot.model.results import CaseResult
from bot.stats.answer import Verdict
from bot.stats.launches import summarise
from bot.verdict.findings import AgainstBase
from bot.verdict.judged import JudgedCase, JudgedRun

# Keeps a ratio finite when a figure is zero.
_TINY = 1e-12


@dataclass(frozen=True)
class Lead:
    """One metric of one case, as it failed between the oldest and the newest build."""

    case: JudgedCase
    finding: AgainstBase
    # Whether it shows only in long launches.
    long: bool = False

    @property
    def names(self) -> list[str]:
        """The cases to run."""
        return [*self.case.result.after, self.case.name]

    @property
    def tolerance(self) -> float:
        """On the scale of `changes`."""
        return self.finding.tolerance if self.finding.metric.absolute else math.log1p(self.finding.tolerance)

    def case_in(self, run: JudgedRun) -> JudgedCase:
        return next(case for case in run.cases if case.name == self.case.name)

    def finding_in(self, run: JudgedRun) -> AgainstBase | None:
        alike = (each for each in self.case_in(run).found(AgainstBase) if each.metric is self.finding.metric)
        return next((each for each in alike if each.readings is None or self._is_it(each.readings)), None)

    def verdict_in(self, run: JudgedRun) -> Verdict:
        if (found := self.finding_in(run)) is None:
            return "pass"
        # A run ends at its first failure, which may leave this metric a launch or two short of its own.
        cut_short = found.likely and any(case.fails_against_base for case in run.cases)
        return "fail" if cut_short else found.change.verdict

    def changes(self, result: CaseResult) -> list[float]:
        """How much worse head is in each launch: a log ratio, or a difference if the metric is absolute."""
        if self.finding.readings is None:
            steps = summarise(pairs(result))
            return list(map(float, steps.mean if self.finding.change.stalls else steps.typical))
        read = [pair for each in self.finding.metric.read(result) if self._is_it(each) for pair in each.pairs]
        if not read and self.long:
            return [0.0] * len(pairs(result))  # Head's long run showed nothing that was worth measuring.
        if self.finding.metric.absolute:
            return [head - base for head, base in read]
        sign = -1 if self.finding.readings.higher_is_better else 1
        return [sign * math.log(max(head, _TINY) / max(base, _TINY)) for head, base in read]

    def _is_it(self, readings: Readings) -> bool:
        """An absolute metric has one reading, whose label says where most of it was."""
        own = self.finding.readings
        return self.finding.metric.absolute or (own is not None and readings.label == own.label)


def lead_of(ends: JudgedRun) -> Lead | None:
    """Of what failed, the quickest to measure. The step time goes first, as only it has a profile."""
    leads = [
        replace(lead := Lead(case, finding), long=_needs_long_launches(lead))
        for case in ends.cases
        for finding in case.found(AgainstBase)
        if finding.verdict == "fail"
    ]
    return min(leads, key=lambda each: (each.long, each.finding.readings is not None), default=None)


def _needs_long_launches(lead: Lead) -> bool:
    if lead.finding.readings is not None:
        return lead.finding.long
    changes, long = lead.changes(lead.case.result), lead.case.result.long_launches()
    short = [change for index, change in enumerate(changes) if index not in long]
    return lead.finding.change.stalls or not short or fmean(short) < fmean(changes) / 2
