"""Tells which commit a build must be compared with."""

from typing import Any

from bot.github.client import Client, variable
from bot.github.events import read_event
from bot.model.patterns import Built

_READ = "contents: read"


def merge_base(client: Client, branch: str, commit: str) -> str:
    """Against the branch as it stands: an event's `base.sha` can be older than what head has merged in."""
    return client.call(
        "find the merge base",
        _READ,
        lambda: client.repo.compare(branch, commit, comparison_commits_per_page=1).merge_base_commit.sha,
    )


def commits_of_event(client: Client, built: Built) -> tuple[str, str | None]:
    """The commit under test, and its base if the event tells that."""
    event = read_event()
    commit = variable("GITHUB_SHA")
    match variable("GITHUB_EVENT_NAME"):
        case "pull_request":
            head, branch = event["pull_request"]["head"]["sha"], event["pull_request"]["base"]["ref"]
            return head, merge_base(client, branch, head) if built == "head" else _parent(client, commit)
        case "merge_group":
            return commit, event["merge_group"]["base_sha"]
        case "push" if not event["created"]:
            return commit, event["before"]
        case "workflow_run" if event["workflow_run"]["event"] == "push":
            return event["workflow_run"]["head_sha"], _pushed_before(client, event["workflow_run"])
    return commit, None


def _pushed_before(client: Client, run: dict[str, Any]) -> str | None:
    """A run does not say where its push began. That is the head of the workflow's push before it."""

    def find() -> str | None:
        runs = client.repo.get_workflow(run["workflow_id"]).get_runs(event="push", branch=run["head_branch"])
        # They come newest first.
        earlier = (each for each in runs if each.id < run["id"] and each.head_sha != run["head_sha"])
        return next((each.head_sha for each in earlier), None)

    return client.call("list the branch's runs", "actions: read", find)


def _parent(client: Client, test_merge: str) -> str:
    return client.call(
        "read the test merge", _READ, lambda: client.repo.get_git_commit(test_merge).parents[0].sha
    )
