"""What judging produces."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Literal

from bot.metrics.step_time import STEP_TIME
from bot.model.fields import Side
from bot.model.profiles import FrameKind
from bot.model.results import CaseResult, Failure, Results
from bot.stats.answer import Comparison, Verdict
from bot.verdict.findings import AgainstBase, Finding

CaseVerdict = Literal["pass", "fail", "unsure", "error", "measured", "new", "skipped"]


@dataclass(frozen=True)
class Timing:
    """The mean step, as it is printed and as it is."""

    milliseconds: Decimal
    seconds: float
    steps: int


@dataclass(frozen=True)
class Place:
    """Seconds a step on each side, and the part of the whole slowdown that the difference makes up."""

    kind: FrameKind
    name: str
    base: float
    head: float
    share: float
    # Of a function: the type of layer in which it grew, if that was mostly one, and head's "FILE:LINE".
    layer: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Attribution:
    """Where the time went. A place's name, layer and source come from the pull request."""

    # Forward, backward and so on, in the order of a step, whether they grew or not.
    phases: list[Place]
    # The few that grew beyond noise, the likeliest cause first.
    places: list[Place]
    # Head was slower in the profile too, but no place stands out.
    spread: bool


@dataclass
class JudgedCase:
    result: CaseResult
    optional: bool = False
    verdict: CaseVerdict = "measured"
    timings: dict[Side, Timing] = field(default_factory=dict)
    # Head in the launches that it shared with the reference, on which the relative speed rests.
    beside_reference: Timing | None = None
    relative_speed: Decimal | None = None
    findings: list[Finding] = field(default_factory=list)
    attribution: Attribution | None = None
    failures: dict[Side, Failure] = field(default_factory=dict)

    def found[F: Finding](self, kind: type[F]) -> list[F]:
        return [finding for finding in self.findings if isinstance(finding, kind)]

    @property
    def step_time(self) -> AgainstBase | None:
        return next((each for each in self.found(AgainstBase) if each.metric is STEP_TIME), None)

    @property
    def change(self) -> Comparison | None:
        return time.change if (time := self.step_time) else None

    @property
    def fails_against_base(self) -> bool:
        return any(each.verdict == "fail" for each in self.found(AgainstBase))

    @property
    def open(self) -> bool:
        """Whether more launches could remove a doubt."""
        return not self.failed and any(each.open for each in self.findings)

    @property
    def looks_worse(self) -> bool:
        return any(each.over for each in self.findings)

    @property
    def suspect(self) -> bool:
        """Whether it is likely to fail, given the launches."""
        return self.verdict == "unsure" and any(each.likely for each in self.findings)

    @property
    def needs_command(self) -> bool:
        """Whether the report says how to reproduce it."""
        return self.failed or self.suspect

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def failed(self) -> bool:
        return self.verdict in ("fail", "error")

    @property
    def slower(self) -> bool:
        """Whether its time fails against base."""
        return self.change is not None and self.change.verdict == "fail"

    @property
    def in_doubt(self) -> bool:
        return self.verdict == "unsure" or (self.verdict == "skipped" and not self.optional)


@dataclass(frozen=True)
class JudgedRun:
    cases: list[JudgedCase]
    sources: list[Results]
    unreadable: list[str]
    unsure_blocks: bool
    config_file: Path | None
    # The repository's address in GitHub's API, in a job that knows it.
    repository_url: str | None = None

    @property
    def unchanged(self) -> bool:
        return all(results.unchanged for results in self.sources) and not any(
            case.timings for case in self.cases
        )

    @property
    def whole(self) -> bool:
        return not self.unreadable and all(results.finished for results in self.sources)

    @property
    def complete(self) -> bool:
        """Whether head got through every case that it should have."""
        return self.whole and not any(case.verdict == "error" for case in self.cases)

    @property
    def verdict(self) -> Verdict:
        if any(case.failed for case in self.cases):
            return "fail"
        settled = self.whole and not any(case.in_doubt for case in self.cases)
        return "pass" if settled and any(case.verdict == "pass" for case in self.cases) else "unsure"

    @property
    def blocks(self) -> bool:
        return self.verdict == "fail" or not self.whole or (self.verdict == "unsure" and self.unsure_blocks)
