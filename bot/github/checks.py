"""Reads and writes the check that branch protection or Mergify can require.

It is a commit status. A check run made with a job's token joins some workflow run's suite, and stops counting
once that workflow runs again.
"""

import os
import re
from collections.abc import Callable
from typing import Literal, NamedTuple, cast

from github.CommitStatus import CommitStatus

from bot.github.client import ApiError, Client, variable
from bot.github.events import Attempt

Signalled = Literal["pending", "success", "failure", "error"]
_MAX_DESCRIPTION = 140
_UPGRADE = (
    "If this workflow is from speed-stats 0.1.0, replace `checks: write` with `statuses: write` in each job. "
    "An open pull request whose old check failed or is still in progress then needs one push."
)


class CheckState(NamedTuple):
    """What a check shows, for which attempt and pull request (or 0), and when that attempt began."""

    attempt: Attempt
    pull: int
    state: Signalled
    description: str
    began: int | None = None

    @property
    def concluded(self) -> bool:
        return self.state in ("success", "failure")


def plain(text: str) -> str:
    """As a description. GitHub refuses a long one, or one with most emoji."""
    return " ".join(text.encode("ascii", "ignore").decode().split())[:_MAX_DESCRIPTION]


class CommitCheck:
    def __init__(self, client: Client, commit: str, name: str) -> None:
        self._client, self._commit, self._name = client, commit, name
        self._listed: list[CommitStatus] = []

    def read(self) -> CheckState | None:
        """None if the commit has no such check, or the bot did not write it."""
        self._listed = self._call("read the commit's statuses", self._list)
        return _parse(self._listed[0]) if self._listed else None

    def write(self, new: CheckState) -> None:
        # A status has no hidden field, so its link holds the rest.
        server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
        run = f"{server}/{variable('GITHUB_REPOSITORY')}/actions/runs/{new.attempt.run}"
        query = f"pr={new.pull}" + (f"&began={new.began}" if new.began else "")
        fields = {
            "state": new.state,
            "context": self._name,
            "description": new.description,
            "target_url": f"{run}/attempts/{new.attempt.number}?{query}",
        }
        send = self._client.github.requester.requestJsonAndCheck
        url = f"{self._client.repo.url}/statuses/{self._commit}"
        # Sending it twice does no harm, as only the newest counts.
        self._call("set the commit's status", lambda: send("POST", url, input=fields))

    def written_since_read(self) -> list[CheckState]:
        """Newest first."""
        known = {status.id for status in self._listed}
        listed = self._call("read the commit's statuses", self._list)
        return [state for status in listed if status.id not in known and (state := _parse(status))]

    def _list(self) -> list[CommitStatus]:
        statuses = self._client.listing(CommitStatus, f"commits/{self._commit}/statuses", "statuses")()
        return [status for status in statuses if status.context.casefold() == self._name.casefold()]

    def _call[T](self, what: str, request: Callable[[], T]) -> T:
        try:
            return self._client.call(what, "statuses: write", request)
        except ApiError as error:
            raise ApiError(f"{error}\n{_UPGRADE}", 403) if error.status == 403 else error from None


def _parse(status: CommitStatus) -> CheckState | None:
    match = re.search(r"/runs/(\d+)/attempts/(\d+)\?pr=(\d+)(?:&began=(\d+))?$", status.target_url or "")
    if not match:
        return None
    run, number, pull, began = (int(part or 0) for part in match.groups())
    state = cast(Signalled, status.state)
    return CheckState(Attempt(run, number), pull, state, status.description or "", began or None)
