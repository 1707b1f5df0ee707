"""The check run that branch protection or Mergify can require."""

import re
from functools import cached_property
from typing import Any

from github.CheckRun import CheckRun

from bot.github.client import Client, unless_status
from bot.github.events import Attempt, Subject, get_pull

_WRITE = "checks: write"


class Check:
    """Its external id names the attempt and the pull request that it speaks for."""

    def __init__(
        self, client: Client, subject: Subject, suite: str, commit: str, pull_number: int = 0
    ) -> None:
        self._client = client
        self._subject = subject
        self._name = f"Speed stats ({suite})" if suite else "Speed stats"
        self._commit = commit
        self._pull_number = pull_number

    @property
    def attempt(self) -> Attempt | None:
        return Attempt(*self._owner[:2]) if self._owner else None

    @property
    def conclusion(self) -> str | None:
        return self._latest.conclusion if self._latest else None

    def start(self) -> None:
        ours = self._subject.attempt
        if (
            self.attempt and (self.attempt == ours or ours.precedes(self.attempt))
        ) or self._fails_another_pull():
            return
        # A completed check cannot be opened again, so a re-run gets a new one.
        output = {"title": "No verdict yet", "summary": "The run is waiting, building or measuring."}
        self._write(None if self.conclusion else self._latest, ours, status="in_progress", output=output)

    def finish(self, attempt: Attempt, conclusion: str, title: str, summary: str) -> None:
        shown = self._latest and (
            self.attempt,
            self.conclusion,
            self._latest.output.title,
            self._latest.output.summary,
        )
        if shown != (attempt, conclusion, title, summary) and not self._fails_another_pull():
            self._write(
                self._latest, attempt, conclusion=conclusion, output={"title": title, "summary": summary}
            )

    def abandon(self) -> None:
        """Complete what this attempt left open, now that its verdict is not wanted."""
        if self.attempt == self._subject.attempt and not self.conclusion:
            output = {
                "title": "Superseded",
                "summary": "The pull request moved on or was closed during this run.",
            }
            self._write(self._latest, self._subject.attempt, conclusion="cancelled", output=output)

    def _list(self) -> list[CheckRun]:
        path = f"commits/{self._commit}/check-runs"
        return self._client.listing(CheckRun, path, "check_runs", check_name=self._name)()

    @cached_property
    def _latest(self) -> CheckRun | None:
        return max(
            self._client.call("read the checks", _WRITE, self._list), key=lambda check: check.id, default=None
        )

    @property
    def _owner(self) -> list[int]:
        match = self._latest and re.fullmatch(r"(\d+)-(\d+)-(\d+)", self._latest.external_id or "")
        return list(map(int, match.groups())) if match else []

    def _fails_another_pull(self) -> bool:
        """A check belongs to a commit, so a second pull request for that commit could otherwise clear it."""
        if self.conclusion != "failure" or not self._owner or self._owner[2] in (0, self._pull_number):
            return False
        other = get_pull(self._client, self._owner[2])
        return other.state == "open" and other.head.sha == self._commit

    def _write(self, check: CheckRun | None, attempt: Attempt, **fields: Any) -> None:
        fields["external_id"] = f"{attempt.run}-{attempt.number}-{self._pull_number}"
        if attempt.url:
            fields["details_url"] = attempt.url
        if check:
            # GitHub lets only a check's maker edit it. A new one of the same name takes its place.
            with unless_status(403):
                self._client.call("update the check", _WRITE, lambda: check.edit(**fields))
                return
        known = self._latest.id if self._latest else 0
        self._client.call(
            "create the check",
            _WRITE,
            lambda: self._client.repo.create_check_run(self._name, self._commit, **fields),
            lambda: next((each for each in self._list() if each.id > known), None),
        )
