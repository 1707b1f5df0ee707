"""What is remembered about a pull request between events, and whose verdict stands."""

from typing import Literal, NamedTuple

from pydantic import Field

from bot.github.events import Attempt
from bot.model.fields import Model
from bot.stats.answer import Verdict

# Why a run knows less than an earlier one on the same commit may.
Gap = Literal["skipped", "broke off", "no base"]
NOT_MEASURED = "not measured"
_REMEMBERED_ATTEMPTS = 20


class StoredVerdict(Model):
    """As much of a verdict as labels need later, without the results."""

    verdict: Verdict
    blocks: bool
    title: str
    # These two are Markdown.
    culprits: str
    failed_jobs: str = ""
    # Only slowness can be waived: never a crash, or results that are missing.
    waivable: bool = False
    # False if asking GitHub again might give a better answer.
    final: bool = True


class AttemptReport(NamedTuple):
    verdict: StoredVerdict
    text: str
    # The one that measured. A re-run of other jobs finds an earlier attempt's results.
    attempt: Attempt
    gap: Gap | None = None
    # Whether every case was compared with base, and whether any failed against base.
    compared: bool = False
    slower: bool = False
    # When `attempt` began, if that is not the event's own.
    began: int | None = None


class GateState(Model):
    """Stored in the suite's comment. Comments on open pull requests hold these keys, so they must stay."""

    commit: str
    # In the order in which they began, and whether the last of them is still running.
    attempts: list[Attempt] = []
    running: bool = True
    # When attempts began, in Unix time. Where GitHub did not say, their order above has to do.
    began: list[tuple[int, Attempt]] = Field(default=[], exclude_if=lambda value: not value)
    # The commit whose slowdown a maintainer accepted.
    waived_commit: str | None = None
    # The comment's visible text, which may still be about an earlier commit.
    report: str = Field(default="", exclude=True)
    # The rest is about `commit` alone.
    verdict: StoredVerdict | None = Field(default=None, alias="ruling")
    measured_by: Attempt | None = None
    # Whose verdict it is, if that attempt found nothing.
    reported_by: Attempt | None = Field(default=None, exclude_if=lambda value: not value)
    # The last attempt that compared head with base, and whether a failure against base has yet to be cleared.
    compared_by: Attempt | None = None
    slower: bool = False
    # Why a later run did not replace the verdict.
    gap: Gap | None = None

    def after(self, attempt: Attempt) -> list[Attempt]:
        """The attempts that began after this one."""
        return [other for other in self.attempts if self._before(attempt, other)]

    def outdates(self, attempt: Attempt) -> bool:
        return bool(self.after(attempt))

    def could_count(self, attempt: Attempt) -> bool:
        """Whether an outdated attempt's results are worth reading, as later runs may come to nothing."""
        repeated = any(other.run == attempt.run and other.number > attempt.number for other in self.attempts)
        return not repeated and attempt != self.measured_by and self._after_the_comparison(attempt)

    def on(self, commit: str) -> GateState:
        """The state once this commit is the head. A new head has no verdict."""
        kept = {key: getattr(self, key) for key in ("attempts", "began", "waived_commit", "report")}
        return self if commit == self.commit else GateState(commit=commit, **kept)

    def start_of(self, attempt: Attempt) -> int | None:
        return next((time for time, each in self.began if each == attempt), None)

    def knowing(self, attempt: Attempt, began: int | None) -> GateState:
        if began is None or self.start_of(attempt):
            return self
        return self.but(began=sorted([*self.began[-2 * _REMEMBERED_ATTEMPTS :], (began, attempt)]))

    def begun(self, attempt: Attempt) -> GateState:
        if attempt in self.attempts or self.outdates(attempt):
            return self
        return self.but(attempts=[*self.attempts, attempt][-_REMEMBERED_ATTEMPTS:], running=True)

    def given(self, report: AttemptReport, dispatched: bool) -> GateState:
        """The state after a report. The newest verdict stands, unless its run knew less than an older one."""
        # Only a dispatched run may break off unpunished: a maintainer can mistype or cancel it.
        gap = report.gap if dispatched or report.gap == "skipped" else None
        if not gap and self.slower and not report.verdict.blocks and not report.compared:
            gap = "no base"
        if self.measured_by and self._before(report.attempt, self.measured_by):
            # An older report counts only for a failure against base that no later run could have seen.
            if not (report.slower and self._after_the_comparison(report.attempt)):
                return self
            if self.verdict and self.verdict.blocks:
                return self.but(slower=True)
        elif gap and self.verdict:
            if report.attempt == self.reported_by:
                return self.but(verdict=report.verdict, report=report.text)
            earlier = self.reported_by and self._before(report.attempt, self.reported_by)
            return self if earlier else self.but(gap=gap)
        return self.but(
            verdict=report.verdict,
            report=report.text,
            gap=None,
            measured_by=None if gap else report.attempt,
            reported_by=report.attempt if gap else None,
            compared_by=report.attempt if report.compared else self.compared_by,
            slower=report.slower or (self.slower and not report.compared),
        )

    def but(self, **changes: object) -> GateState:
        return self.model_copy(update=changes)

    def _after_the_comparison(self, attempt: Attempt) -> bool:
        return self.compared_by is None or self._before(self.compared_by, attempt)

    def _before(self, one: Attempt, other: Attempt) -> bool:
        times = self.start_of(one), self.start_of(other)
        if not all(times) and one in self.attempts and other in self.attempts:
            return self.attempts.index(one) < self.attempts.index(other)
        return one.precedes(other, *times)
