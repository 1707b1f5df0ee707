"""What `bisect` says. Each text is one line, and builds' names, subjects and errors in it are harmless."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.bisect.lead import Lead
from bot.bisect.line import GIT, Candidate
from bot.bisect.search import Conclusion, Confirmed, Gap, Spread, Unmeasurable, Unproven, Vanished
from bot.history.series import Change
from bot.render.amounts import amount
from bot.render.data import render_json
from bot.render.reproduce import quoted
from bot.render.words import counted, listed
from bot.system.text import one_line
from bot.verdict.figures import percent
from bot.verdict.findings import AgainstBase
from bot.verdict.judged import JudgedRun

# How many of the builds that may be the culprit are named.
_LISTED = 5


@dataclass(frozen=True)
class Narrator:
    line: Sequence[Candidate]

    def name(self, build: int) -> str:
        each = self.line[build]
        return one_line(f"{each.sha} {each.subject}" if each.sha else each.build)

    def short(self, build: int) -> str:
        return self.line[build].sha[:12] or self.name(build)

    def comparing(self, gap: Gap) -> str:
        return f"Comparing {self._numbered(gap.after)} with {self._numbered(gap.before)}"

    def following(self, lead: Lead) -> str:
        return f"Following {_what(lead)}, which is {_size(lead.finding)} between the ends"

    def placing(self, build: int, gap: Gap) -> str:
        return f"{counted(gap.after - gap.before, 'build')} in question. Measuring {self._numbered(build)}"

    def unmeasurable(self, error: Unmeasurable) -> str:
        return f"Cannot measure {self._numbered(error.build)}: {one_line(error.why)}"

    def broken_end(self, error: Unmeasurable) -> str:
        end = "newest" if error.build else "oldest"
        return f"{self.unmeasurable(error)}. Name another as the {end}. `report` on the results says more."

    def not_slower(self, ends: JudgedRun) -> str:
        oldest, newest = self.short(0), self.short(-1)
        if ends.unchanged:
            return f"There is nothing to find: {oldest} and {newest} have the same content."
        doubts = [case for case in ends.cases if case.verdict != "pass"]
        if not doubts:
            return f"There is nothing to find: {newest} is not slower than {oldest}."
        names = listed([f"{one_line(case.name)} ({case.verdict})" for case in doubts], _LISTED)
        fix = " Raise --budget, or narrow it with --case." * any(case.verdict == "unsure" for case in doubts)
        return (
            f"Nothing was searched: {newest} is not proven slower than {oldest}. Not settled: {names}.{fix}"
        )

    def so_far(self, gap: Gap, proven: bool) -> str:
        known = "A slowdown is proven" if proven else "So far the slowdown seems to come in"
        ends = [self.line[build] for build in gap]
        said = f"{known} after {self.short(gap.before)}, and by {self.short(gap.after)}."
        if all(each.sha for each in ends):
            return f"{said} To go on, bisect {GIT}{ends[0].sha[:12]}..{ends[1].sha[:12]}"
        return f"{said} To go on, bisect builds {gap.before + 1} to {gap.after + 1}."

    def conclusion(self, found: Conclusion, lead: Lead, runs: Mapping[Gap, JudgedRun]) -> list[str]:
        """The answer is the last line."""
        whole = f"Between the ends, {_what(lead)} is {_size(lead.finding)}."
        match found:
            case Confirmed(gap, later):
                lines = [whole, *(self._measured(each, lead, runs[each]) for each in (gap, *later))]
                if not gap.inside:
                    return [*lines, f"The first slow build is {self.name(gap.after)}"]
                return [
                    *lines,
                    f"Broken builds hide the culprit. It is {self._any_of(gap)}: "
                    "all but the last crash or do not build.",
                ]
            case Unproven(gap):
                return [
                    whole,
                    f"No build is proven slow. The likeliest is {self._any_of(gap)}, which did not "
                    f"fail against {self.short(gap.before)}. Raise --budget, or use a quieter machine.",
                ]
            case Spread(gap):
                return [
                    whole,
                    "The slowdown is spread over several builds, and none was found over the tolerance "
                    f"by itself. Together they pass it at about {self._any_of(gap)}. "
                    "Lower the tolerance to find them.",
                ]
            case Vanished():
                return [whole, "No build was found: the slowdown did not show again. Use a quieter machine."]

    def _measured(self, gap: Gap, lead: Lead, run: JudgedRun) -> str:
        size = _size(lead.finding_in(run) or lead.finding)
        return f"From {self.short(gap.before)} to {self.short(gap.after)} it is {size}."

    def _any_of(self, gap: Gap) -> str:
        if not gap.inside:
            return self.short(gap.after)
        inside = listed([self.short(build) for build in gap.inside], _LISTED)
        return f"one of {inside} and {self.short(gap.after)}"

    def _numbered(self, build: int) -> str:
        return f"build {build + 1} of {len(self.line)} ({self.short(build)})"


def as_json(run: JudgedRun, culprit: Candidate | None, answer: str) -> str:
    """The JSON report, with the answer in it."""
    found = {"first_slow_build": culprit.build if culprit else None, "answer": answer}
    return json.dumps(json.loads(render_json(run)) | found, indent=2)


def _what(lead: Lead) -> str:
    label = lead.finding.readings.label if lead.finding.readings else "The time of a step"
    return one_line(f"{label[0].lower()}{label[1:]} in {lead.case.name}")


def _size(finding: AgainstBase) -> str:
    if finding.readings and finding.metric.absolute:
        return f"up by {amount(finding.change.estimate, finding.readings.unit)}"
    return f"worse by {percent(finding.change.estimate).removeprefix('+')}"


@dataclass(frozen=True)
class BisectCommands:
    """Gives the command for a step in the history. `parents` holds the first parents that are known."""

    config: Path | None = None
    parents: Mapping[str, str] = field(default_factory=dict)
    # The pytest benchmarks that the config does not name.
    loose_tests: Collection[str] = ()

    def of(self, case: str, step: Change) -> str | None:
        """None for a speed-up, and where there are no commits to choose from."""
        if step.change <= 0 or not step.previous or self.parents.get(step.last, "").startswith(step.previous):
            return None
        words = ["speed-stats bisect", quoted(f"{GIT}{step.previous[:12]}..{step.last[:12]}")]
        words += [f"--case={quoted(case)}"]
        words += [f"--pytest={quoted(case.partition('::')[0])}"] if case in self.loose_tests else []
        words += [f"--config={quoted(str(self.config))}"] if self.config else []
        return " ".join(words)
