"""Works out which commit, run and pull requests a job is about, from GitHub's word alone."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bot.errors import InputError
from bot.github.client import Client, variable
from bot.github.pulls import Pull, get_pull, open_pulls

# The title that the workflow from `init` gives a run which a change of labels started.
LABELS_CHANGED = "Labels changed"


class Attempt(NamedTuple):
    run: int
    number: int

    def precedes(self, other: Attempt, began: int | None = None, other_began: int | None = None) -> bool:
        """By when they began. Without those times, a re-run may be newer than any other run."""
        if self.run == other.run:
            return self.number < other.number
        if began and other_began:
            return (began, self.run) < (other_began, other.run)
        return self.number == 1 and self.run < other.run

    @property
    def url(self) -> str | None:
        server = os.environ.get("GITHUB_SERVER_URL")
        return server and f"{server}/{variable('GITHUB_REPOSITORY')}/actions/runs/{self.run}"


@dataclass(frozen=True)
class Trigger:
    """What started this job."""

    commit: str
    attempt: Attempt
    action: str | None
    # The open pull requests that the commit was pushed to, or the one that a merge queue is testing.
    candidates: list[Pull]
    queued: bool = False
    # The payload's run, when this job reacts to another workflow's run.
    relayed: dict[str, Any] | None = None
    # Whether a maintainer asked for this run.
    dispatched: bool = False

    @property
    def pulls(self) -> list[Pull]:
        return [pull for pull in self.candidates if self.queued or pull.commit == self.commit]


def read_event() -> dict[str, Any]:
    path = Path(variable("GITHUB_EVENT_PATH"))
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}, named by GITHUB_EVENT_PATH, is not an event payload: {error}") from None


def find_trigger(client: Client, number: int | None = None, commit: str | None = None) -> Trigger | None:
    """None for an event that has nothing to do with a pull request."""
    event = read_event()
    own = Attempt(int(os.environ.get("GITHUB_RUN_ID", "0")), int(os.environ.get("GITHUB_RUN_ATTEMPT", "1")))
    if number is None and "pull_request" in event:
        number, commit = event["pull_request"]["number"], event["pull_request"]["head"]["sha"]
    if number is not None:
        pull = get_pull(client, number)
        commit = commit or pull.commit
        pulls = [pull] if pull.open else []
        dispatched = os.environ.get("GITHUB_EVENT_NAME") == "workflow_dispatch"
        return Trigger(commit, own, event.get("action"), pulls, dispatched=dispatched)
    if group := event.get("merge_group"):
        pulls = _queued(client, group["head_ref"])
        return Trigger(group["head_sha"], own, event.get("action"), pulls, queued=True)
    run = event.get("workflow_run")
    if not run or run["event"] not in ("pull_request", "merge_group"):
        return None
    queued = run["event"] == "merge_group"
    pulls = _queued(client, run["head_branch"]) if queued else _from_this_branch(client, run)
    attempt = Attempt(run["id"], run["run_attempt"])
    return Trigger(run["head_sha"], attempt, event["action"], pulls, queued, run)


def _queued(client: Client, ref: str) -> list[Pull]:
    match = re.search(r"/pr-(\d+)-[0-9a-f]+$", ref)
    return [get_pull(client, int(match[1]))] if match else []


def _from_this_branch(client: Client, run: dict[str, Any]) -> list[Pull]:
    """A fork's run lists no pull request. Anyone can push the same commit, so match the repository too."""
    source = run["head_repository"]
    if not source:
        return []
    head = f"{source['owner']['login']}:{run['head_branch']}"
    pulls = [pull for pull in open_pulls(client, head) if pull.repository_id == source["id"]]
    # One branch can be open against several bases. Only the run's title tells which of them it is for.
    return [pull for pull in pulls if pull.title == run.get("display_title")] or pulls
