"""What one run has to say about a commit, and whether that replaces an earlier verdict on it."""

from dataclasses import dataclass
from typing import Literal

from bot.errors import BotError
from bot.verdict.gate import Ruling

# Why a run may know less than the one before it.
Gap = Literal["skipped", "broke off", "old results", "no base"]


@dataclass(frozen=True)
class Report:
    ruling: Ruling
    text: str
    gap: Gap | None = None
    # Something for the maintainer to mend, raised once the report is published.
    error: BotError | None = None

    def replaces(self, earlier: Ruling, same_run: bool) -> bool:
        if self.gap == "old results":
            return same_run
        if self.gap == "no base":
            too_slow = earlier.blocks and earlier.waivable
            return self.ruling.blocks or not too_slow
        return self.gap is None
