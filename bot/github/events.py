"""Works out which commit, run and pull requests a job is about, from GitHub's word alone."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from github.PullRequest import PullRequest

from bot.errors import InputError
from bot.github.client import Client, variable

_READ = "pull-requests: read"


class Attempt(NamedTuple):
    run: int
    number: int

    def precedes(self, other: "Attempt") -> bool:
        """Run ids grow with time, but a re-run of an old run may be newer than any other run."""
        return (
            self.number < other.number if self.run == other.run else self.number == 1 and self.run < other.run
        )

    @property
    def url(self) -> str | None:
        server = os.environ.get("GITHUB_SERVER_URL")
        return server and f"{server}/{variable('GITHUB_REPOSITORY')}/actions/runs/{self.run}"


@dataclass(frozen=True)
class Subject:
    commit: str
    attempt: Attempt
    action: str | None
    # The open pull requests that the commit was pushed to, or the one that a merge queue is testing.
    candidates: list[PullRequest]
    queued: bool = False
    # The payload's run, when this job reacts to another workflow's run.
    relayed: dict[str, Any] | None = None
    # Whether a maintainer asked for this run.
    dispatched: bool = False

    @property
    def pulls(self) -> list[PullRequest]:
        return [pull for pull in self.candidates if self.queued or pull.head.sha == self.commit]

    @property
    def moved_on(self) -> list[PullRequest]:
        return [pull for pull in self.candidates if pull.head.sha != self.commit]


def read_event() -> dict[str, Any]:
    path = Path(variable("GITHUB_EVENT_PATH"))
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}, named by GITHUB_EVENT_PATH, is not an event payload: {error}") from None


def get_pull(client: Client, number: int) -> PullRequest:
    return client.call(f"read pull request {number}", _READ, lambda: client.repo.get_pull(number).complete())


def find_subject(client: Client, number: int | None = None, commit: str | None = None) -> Subject | None:
    """None for an event that has nothing to do with a pull request."""
    event = read_event()
    own = Attempt(int(os.environ.get("GITHUB_RUN_ID", "0")), int(os.environ.get("GITHUB_RUN_ATTEMPT", "1")))
    if number is None and "pull_request" in event:
        number, commit = event["pull_request"]["number"], event["pull_request"]["head"]["sha"]
    if number is not None:
        pull = get_pull(client, number)
        commit = commit or pull.head.sha
        pulls = [pull] if pull.state == "open" else []
        dispatched = os.environ.get("GITHUB_EVENT_NAME") == "workflow_dispatch"
        return Subject(commit, own, event.get("action"), pulls, dispatched=dispatched)
    if group := event.get("merge_group"):
        return Subject(
            group["head_sha"], own, event.get("action"), _queued(client, group["head_ref"]), queued=True
        )
    run = event.get("workflow_run")
    if not run or run["event"] not in ("pull_request", "merge_group"):
        return None
    queued = run["event"] == "merge_group"
    pulls = _queued(client, run["head_branch"]) if queued else _from_this_branch(client, run)
    return Subject(
        run["head_sha"], Attempt(run["id"], run["run_attempt"]), event["action"], pulls, queued, run
    )


def _queued(client: Client, ref: str) -> list[PullRequest]:
    match = re.search(r"/pr-(\d+)-[0-9a-f]+$", ref)
    return [get_pull(client, int(match[1]))] if match else []


def _from_this_branch(client: Client, run: dict[str, Any]) -> list[PullRequest]:
    """A fork's run lists no pull request. Anyone can push the same commit, so match the repository too."""
    source = run["head_repository"]
    if not source:
        return []
    head = f"{source['owner']['login']}:{run['head_branch']}"
    pulls = client.call(
        "find the pull request", _READ, lambda: list(client.repo.get_pulls(state="open", head=head))
    )
    pulls = [pull for pull in pulls if pull.head.repo is not None and pull.head.repo.id == source["id"]]
    # One branch can be open against several bases. Only the run's title tells which of them it is for.
    return [pull for pull in pulls if pull.title == run.get("display_title")] or pulls
