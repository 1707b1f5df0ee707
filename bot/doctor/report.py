"""What the checks found: as lines, and as a file that is fit to attach to a bug report."""

import json
import platform
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from bot import __version__
from bot.model.fields import Model
from bot.model.reading import Document
from bot.model.results import CaseResult, Loaded, Machine
from bot.system.text import one_line, without_passwords
from bot.system.writing import write_whole

Status = Literal["ok", "failed", "undecided", "skipped"]

# A variable's value that is shorter than this is a setting such as 1 or INFO.
_SHORTEST_SECRET = 6


class Outcome(Model):
    status: Status
    said: str
    fix: str | None = None
    figures: dict[str, Any] = {}
    # The end of a worker's output, or a traceback.
    output: str | None = None


class Checked(Outcome):
    name: str
    seconds: float = 0
    # Every sample that was taken, and the machine's health meanwhile.
    cases: list[CaseResult] = []

    def line(self) -> str:
        status = "FAILED" if self.status == "failed" else self.status
        said = self.said.rstrip(".") + "." + (f" Fix: {self.fix}." if self.fix else "")
        return f"{status:<9} {one_line(f'{self.name}: {said}')}"


class Diagnosis(Document):
    doctor: Literal[1] = 1
    version: str = __version__
    system: str = Field(default_factory=platform.platform)
    machine: Machine | None = None
    head: Loaded | None = None
    finished: bool = False
    checks: list[Checked] = []

    @property
    def healthy(self) -> bool:
        """An undecided check may not even have begun, so it shows nothing."""
        return self.finished and all(check.status in ("ok", "skipped") for check in self.checks)

    def summary(self) -> str:
        counts = Counter(check.status for check in self.checks)
        if not self.finished:
            verdict = "The checks were cut off"
        elif counts["failed"]:
            verdict = "A fault was found"
        elif counts["undecided"]:
            verdict = "This machine is not shown to measure rightly, as not every check could be decided"
        else:
            verdict = "This machine measures rightly"
        return (
            f"{verdict}: {', '.join(f'{count} {status}' for status, count in counts.items()) or 'none ran'}."
        )

    def save(self, path: Path, secrets: Collection[str] = ()) -> None:
        data = self.model_dump(mode="json", exclude_none=True)
        write_whole(path, json.dumps(_without(secrets, data)).encode() + b"\n")


def _without(secrets: Collection[str], data: Any, key: str = "") -> Any:
    """Only these keys hold text that a worker or an installer wrote."""
    if isinstance(data, dict):
        return {name: _without(secrets, value, name) for name, value in data.items()}
    if isinstance(data, list):
        return [_without(secrets, each, key) for each in data]
    if not (isinstance(data, str) and key in ("said", "output", "cause", "path")):
        return data
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            data = data.replace(secret, "***")
    return without_passwords(data).replace(f"{Path.home()}/", "~/")
