"""What judging produces."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from bot.results import CaseResult, Failure, Results
from bot.schema import Side

Verdict = Literal["pass", "fail", "unsure"]
CaseVerdict = Literal["pass", "fail", "unsure", "error", "measured", "skipped"]


@dataclass(frozen=True)
class Timing:
    milliseconds: Decimal
    total_seconds: float
    steps: int


@dataclass
class CaseOutcome:
    """`notes` are the bot's own sentences. Text from the results is only in `result` and `failures`."""

    result: CaseResult
    optional: bool = False
    verdict: CaseVerdict = "measured"
    timings: dict[Side, Timing] = field(default_factory=dict)
    relative_speed: Decimal | None = None
    time_mark: Verdict | None = None
    speed_mark: Verdict | None = None
    notes: list[str] = field(default_factory=list)
    failures: dict[Side, Failure] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def failed(self) -> bool:
        return self.verdict in ("fail", "error")

    @property
    def in_doubt(self) -> bool:
        return self.verdict == "unsure" or (self.verdict == "skipped" and not self.optional)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    blocks: bool
    cases: list[CaseOutcome]
    sources: list[Results]

    @property
    def finished(self) -> bool:
        return all(results.finished for results in self.sources)
