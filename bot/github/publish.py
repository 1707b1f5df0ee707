"""Brings a pull request's comment, check and labels in line with the newest verdict.

Every stage reads what the comment remembers, moves that forward, and then applies it. So events can
come late, twice or out of order.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal

from github.PullRequest import PullRequest

from bot.config import Config
from bot.errors import BotError
from bot.github import runner
from bot.github.board import Board, Memory
from bot.github.checks import Check
from bot.github.client import ApiError, Client
from bot.github.collect import Report
from bot.github.comments import Thread
from bot.github.events import Subject
from bot.github.labels import carries, remove_label, switch_off_auto_merge
from bot.github.runs import rerun_since
from bot.github.waiver import same_diff
from bot.render import notices
from bot.verdict.gate import Decision, Ruling, decide

Stage = Literal["running", "finished", "labels"]
_MAX_RACES = 3


def stage_of(subject: Subject, has_results: bool) -> Stage:
    if subject.relayed:
        waiting = subject.action != "completed" or subject.relayed["conclusion"] == "action_required"
        return "running" if waiting else "finished"
    return "labels" if subject.action in ("labeled", "unlabeled") and not has_results else "finished"


class Publisher:
    def __init__(
        self,
        client: Client,
        config: Config,
        subject: Subject,
        suite: str,
        stage: Stage,
        collect: Callable[[], Report | None],
    ) -> None:
        self._client = client
        self._config = config
        self._subject = subject
        self._suite = suite
        self._stage = stage
        self._collect = cache(collect)
        self._check = Check(client, subject, suite)
        self._errors: list[BotError] = []

    def publish(self) -> bool:
        """Whether the gate failed. One step's error does not stop the others, and is raised at the end."""
        subject = self._subject
        if subject.relayed and self._stage != "labels" and rerun_since(self._client, subject.attempt):
            failed = self._leave("The run has a newer attempt")
        elif subject.queued:
            failed = self._in_the_queue()
        elif subject.pulls:
            failed = sum(map(self._on_pull, subject.pulls)) > 0
        else:
            failed = self._leave("The commit is not the head of an open pull request")
        if self._errors:
            raise BotError("\n".join(dict.fromkeys(map(str, self._errors))))
        return failed

    def _leave(self, why: str) -> bool:
        print(f"{why}: nothing to publish.")
        if self._stage == "finished":
            self._check.abandon()
        return False

    def _in_the_queue(self) -> bool:
        if self._stage == "running":
            self._check.start()
        published = self._subject.relayed and self._stage == "finished" and self._check.is_finished()
        if self._stage != "finished" or published or not (report := self._report()):
            return False
        pull = next(iter(self._subject.pulls), None)
        decision = self._decide(
            report.ruling, pull, pull is not None and carries(pull, self._config.gate.accept_label)
        )
        self._finish_check(report.ruling, decision, report.text, measured_by=True)
        return decision == "failed"

    def _on_pull(self, pull: PullRequest, races: int = 0) -> bool:
        commit, attempt = self._subject.commit, self._subject.attempt
        thread = Thread(self._client, pull.number, self._config.comment.author)
        board = Board(thread, self._suite)
        memory, text = board.read()
        memory = memory or Memory(commit=commit)
        if self._stage != "labels" and memory.outdates(attempt):
            return self._leave("A newer run has taken over")

        if board.error:
            self._errors.append(board.error)
        else:
            self._review_waiver(pull, thread, memory)
        if memory.commit != commit:
            memory.commit, memory.ruling = commit, None
        if self._stage != "labels":
            memory.begin(attempt)
        # A relayed run may have published itself already, from files that only it had.
        published = self._subject.relayed and memory.ruling and memory.ruling.final
        fresh = self._stage == "finished" and not published
        if fresh:
            if not (report := self._report()):
                return self._leave("A newer run has taken over")
            memory.ruling, text = report.ruling, report.text
        elif races < _MAX_RACES and not board.error and board.changed_since_read():
            return self._on_pull(pull, races + 1)

        if memory.ruling is None or (
            self._stage == "labels" and rerun_since(self._client, memory.attempts[-1])
        ):
            self._show_running(board, memory, text)
            return False
        return self._apply(pull, thread, board, memory, memory.ruling, text, fresh)

    def _report(self) -> Report | None:
        report = self._collect()
        if report and report.error:
            self._errors.append(report.error)
        return report

    def _review_waiver(self, pull: PullRequest, thread: Thread, memory: Memory) -> None:
        """A waiver first seen on a later event was given for the commit that the comment showed."""
        label = self._config.gate.accept_label
        if not carries(pull, label):
            memory.waived_commit = None
            return
        memory.waived_commit = memory.waived_commit or (
            pull.head.sha if self._stage == "labels" else memory.commit
        )
        with self._carrying_on():
            if same_diff(self._client, pull, memory.waived_commit):
                memory.waived_commit = pull.head.sha
                return
            removed = remove_label(self._client, pull, label)
            memory.waived_commit = None
            if removed:
                thread.post(notices.waiver_void(label))

    def _show_running(self, board: Board, memory: Memory, text: str) -> None:
        # A first comment with no figures would spend the one notification that people get.
        if text or memory.waived_commit:
            with self._carrying_on():
                board.write(memory, notices.running(self._suite, memory.commit, stale=bool(text)), text)
        if self._stage == "running":
            with self._carrying_on():
                self._check.start()

    def _apply(
        self,
        pull: PullRequest,
        thread: Thread,
        board: Board,
        memory: Memory,
        ruling: Ruling,
        text: str,
        fresh: bool,
    ) -> bool:
        gate = self._config.gate
        decision = self._decide(ruling, pull, memory.waived_commit == memory.commit)
        removed = False
        if decision == "failed":
            with self._carrying_on():
                removed = remove_label(self._client, pull, gate.label)
            switch_off_auto_merge(self._client, pull)
        with self._carrying_on():
            runner.set_output("comment-url", board.write(memory, notices.standing(decision, gate), text))
        self._finish_check(ruling, decision, text, fresh)
        if removed:
            with self._carrying_on():
                thread.post(notices.speed_failed(ruling.culprits, gate.label))
        return decision == "failed"

    def _decide(self, ruling: Ruling, pull: PullRequest | None, waived: bool) -> Decision:
        enforce = self._config.gate.enforce_label
        return decide(
            ruling, enforced=enforce is None or pull is None or carries(pull, enforce), waived=waived
        )

    def _finish_check(self, ruling: Ruling, decision: Decision, text: str, measured_by: bool) -> None:
        runner.set_output("verdict", ruling.verdict)
        conclusion = {"passed": "success", "failed": "failure"}.get(decision, "neutral")
        title = ruling.title + (f" ({decision})" if decision in ("waived", "not enforced") else "")
        with self._carrying_on():
            self._check.finish(conclusion, title, text, measured_by)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            self._errors.append(error)
