"""Finds the pull request that the job's event is about."""

import json
from pathlib import Path

from github.PullRequest import PullRequest

from bot.github.client import Client, variable


def current_pull(client: Client) -> PullRequest | None:
    """None if the event has no pull request, or that is closed or has a newer head."""
    event = json.loads(Path(variable("GITHUB_EVENT_PATH")).read_bytes())
    if "pull_request" not in event:
        return None
    number, commit = event["pull_request"]["number"], event["pull_request"]["head"]["sha"]
    pull = client.call(
        "read the pull request", "pull-requests: read", lambda: client.repo.get_pull(number).complete()
    )
    return pull if pull.state == "open" and pull.head.sha == commit else None
