"""A suite's one comment: the report, a line about its standing, and what the bot remembers."""

from bot.github.client import ApiError
from bot.github.comments import Thread
from bot.github.events import Attempt
from bot.github.hidden import hide, reveal
from bot.github.report import Gap, Report
from bot.schema import Model
from bot.verdict.gate import Ruling

_REPORT = "<!-- the report -->\n"
_REMEMBERED_ATTEMPTS = 20


class Memory(Model):
    """`ruling` is the last verdict on `commit`. The last attempt may still be `running`."""

    commit: str
    attempts: list[Attempt] = []
    running: bool = True
    ruling: Ruling | None = None
    ruled_by_run: int = 0
    # Why the last attempt did not replace the ruling.
    gap: Gap | None = None
    waived_commit: str | None = None

    def outdates(self, attempt: Attempt) -> bool:
        if attempt in self.attempts:
            return attempt != self.attempts[-1]
        return any(map(attempt.precedes, self.attempts))

    def begin(self, attempt: Attempt) -> None:
        if attempt not in self.attempts:
            self.attempts = [*self.attempts, attempt][-_REMEMBERED_ATTEMPTS:]
            self.running = True

    def finish(self, attempt: Attempt, report: Report) -> bool:
        """Whether the report has become the ruling."""
        self.running, self.gap = False, report.gap
        if self.ruling and not report.replaces(self.ruling, same_run=attempt.run == self.ruled_by_run):
            return False
        self.ruling, self.ruled_by_run, self.gap = report.ruling, attempt.run, None
        return True


class Board:
    def __init__(self, thread: Thread, suite: str) -> None:
        self._thread = thread
        self._marker = f"<!-- speed-stats suite {suite} -->" if suite else "<!-- speed-stats -->"
        self._body = ""
        self.error: ApiError | None = None

    def read(self) -> tuple[Memory | None, str]:
        """What is remembered, and the report. A comment that could not be read is never written over."""
        try:
            self._body = self._fetch()
        except ApiError as error:
            self.error = error
        head, _, report = self._body.replace("\r\n", "\n").partition(_REPORT)
        return reveal(head, Memory), report

    def changed_since_read(self) -> bool:
        return not self.error and self._fetch() != self._body

    def write(self, memory: Memory, standing: str, report: str) -> str:
        """Returns the comment's address."""
        if self.error:
            raise self.error
        parts = [hide(memory), standing and f"{standing}\n", report and _REPORT + report]
        return self._thread.keep_one(self._marker, "\n".join(filter(None, parts))).html_url

    def _fetch(self) -> str:
        self._thread.forget()
        return next((comment.body for comment in self._thread.own(self._marker)), "")
