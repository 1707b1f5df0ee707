"""The check run that branch protection or Mergify can require."""

from typing import Any

from github.CheckRun import CheckRun

from bot.github.client import Client
from bot.github.events import Subject

_WRITE = "checks: write"


class Check:
    """A check's external id names the attempt that it speaks for."""

    def __init__(self, client: Client, subject: Subject, suite: str) -> None:
        self._client = client
        self._subject = subject
        self._name = f"Speed stats ({suite})" if suite else "Speed stats"
        self._id = "{}-{}".format(*subject.attempt)

    def start(self) -> None:
        latest = self._latest()
        if latest and latest.external_id == self._id:
            return
        # A completed check cannot be opened again, so a re-run gets a new one.
        unfinished = latest if latest and latest.status != "completed" else None
        self._write(
            unfinished, status="in_progress", output={"title": "Measuring", "summary": "No verdict yet."}
        )

    def finish(self, conclusion: str, title: str, summary: str, measured_by: bool) -> None:
        """`measured_by` is false when this job only applies labels to another run's verdict."""
        latest = self._latest()
        if latest and not measured_by and (latest.conclusion, latest.output.title) == (conclusion, title):
            return
        self._write(latest, measured_by, conclusion=conclusion, output={"title": title, "summary": summary})

    def is_finished(self) -> bool:
        latest = self._latest()
        return latest is not None and latest.external_id == self._id and latest.status == "completed"

    def abandon(self) -> None:
        """Complete what this attempt left open, now that its verdict is not wanted."""
        latest = self._latest()
        if latest and latest.external_id == self._id and latest.status != "completed":
            output = {
                "title": "Superseded",
                "summary": "The pull request moved on or was closed during this run.",
            }
            self._write(latest, conclusion="cancelled", output=output)

    def _list(self) -> list[CheckRun]:
        path = f"commits/{self._subject.commit}/check-runs"
        return self._client.listing(CheckRun, path, "check_runs", check_name=self._name)()

    def _latest(self) -> CheckRun | None:
        checks = self._client.call("read the checks", _WRITE, self._list)
        return max(checks, key=lambda check: check.id, default=None)

    def _write(self, check: CheckRun | None, own: bool = True, **fields: Any) -> None:
        if own:
            fields |= {"external_id": self._id} | ({"details_url": url} if (url := self._subject.url) else {})
        if check:
            self._client.call("update the check", _WRITE, lambda: check.edit(**fields))
            return
        status = fields.get("status", "completed")
        self._client.call(
            "create the check",
            _WRITE,
            lambda: self._client.repo.create_check_run(self._name, self._subject.commit, **fields),
            lambda: next((each for each in self._list() if each.status == status), None),
        )
