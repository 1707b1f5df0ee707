"""Finds the artifacts that hold a commit's wheel, and unpacks them."""

import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from time import sleep
from typing import BinaryIO, NamedTuple, cast

from github.Artifact import Artifact
from github.WorkflowRun import WorkflowRun

from bot.errors import InputError
from bot.github import artifacts
from bot.github.client import Client, unless_status
from bot.github.pulls import Pull
from bot.github.workflow_runs import source_of
from bot.system.zips import DAMAGED

MAX_BYTES = 8 << 30
_POLL_SECONDS = 30


class Upload(NamedTuple):
    """GitHub's record of an artifact."""

    id: int
    name: str
    run: int


@cache
def upload(client: Client, artifact_id: int) -> Upload | None:
    """None if this repository has no such artifact."""

    def ask() -> Upload | None:
        found = client.repo.get_artifact(artifact_id)
        return Upload(artifact_id, found.name, found.workflow_run.id) if found.workflow_run else None

    with unless_status(404):
        return client.call("look the artifact up", "actions: read", ask)
    return None


def in_run(client: Client, run_id: int, name: str) -> Artifact:
    if artifact := _named(client, run_id, name):
        return artifact
    raise InputError(
        f"Run {run_id} has no artifact {name}. Its build failed, or gives the wheel another name."
    )


def of_base(client: Client, commit: str, name: str, patience: float) -> Artifact:
    """Waits up to `patience` seconds for a run that is still under way.

    Only a push's or a merge group's run is sure to have built the commit that it is filed under.
    """
    empty: set[tuple[int, int]] = set()
    while True:
        runs = _runs_of_base(client, commit)
        if found := _newest(client, [run for run in runs if (run.id, run.run_attempt) not in empty], name):
            return found[1]
        if patience <= 0 or all(run.status == "completed" for run in runs):
            renew = "bring the pull request up to date with a newer commit of the default branch"
            raise _why_not(client, runs, name, "push", commit, renew)
        empty = {(run.id, run.run_attempt) for run in runs if run.status == "completed"}
        print(f"Waiting up to {patience:.0f} s for the artifact {name} of {commit[:7]}.", flush=True)
        sleep(min(patience, _POLL_SECONDS))
        patience -= _POLL_SECONDS


def run_with_wheel(client: Client, head: Pull, name: str) -> int:
    runs = _runs_of(client, head)
    if found := _newest(client, runs, name):
        return found[0]
    renew = "push a commit, or close and reopen the pull request"
    raise _why_not(client, runs, name, "pull_request", head.commit, renew)


def runs_of_head(client: Client, head: Pull) -> list[int]:
    """Newest first."""
    return [run.id for run in _runs_of(client, head)]


@cache
def runs_of_base(client: Client, commit: str) -> list[int]:
    return [run.id for run in _runs_of_base(client, commit)]


def _runs_of_base(client: Client, commit: str) -> list[WorkflowRun]:
    return _runs(client, "push", commit) + _runs(client, "merge_group", commit)


def _runs_of(client: Client, head: Pull) -> list[WorkflowRun]:
    # Another fork can push the same commit, and have anything at all built from its test merge.
    runs = _runs(client, "pull_request", head.commit)
    return [run for run in runs if source_of(run) == head.repository_id]


def _runs(client: Client, event: str, commit: str) -> list[WorkflowRun]:
    pages = client.repo.get_workflow_runs(event=event, head_sha=commit)
    runs = client.call("list the commit's runs", "actions: read", lambda: list(pages))
    return sorted(runs, key=lambda run: run.id, reverse=True)


def _named(client: Client, run_id: int, name: str) -> Artifact | None:
    """Each attempt of a run can upload the name again."""
    named = [artifact for artifact in artifacts.of_run(client, run_id) if artifact.name == name]
    return max(named, key=lambda artifact: artifact.id, default=None)


def _newest(client: Client, runs: list[WorkflowRun], name: str) -> tuple[int, Artifact] | None:
    for run in runs:
        if (artifact := _named(client, run.id, name)) and not artifact.expired:
            return run.id, artifact
    return None


def _why_not(
    client: Client, runs: list[WorkflowRun], name: str, event: str, commit: str, renew: str
) -> InputError:
    """`renew` says how to get another wheel once the run is too old to be repeated."""
    artifact = f"The artifact {name} of {commit[:7]}"
    if run := next((run for run in runs if (found := _named(client, run.id, name)) and found.expired), None):
        fix = "Re-run it" if artifacts.can_rerun(run.created_at) else f"It is too old to repeat, so {renew}"
        return InputError(f"{artifact} has expired (run {run.id}). {fix}.")
    if any(run.status != "completed" for run in runs):
        return InputError(f"{artifact} is not built yet. Measure again when it is.")
    return InputError(
        f"No {event} run of {commit[:7]} has an artifact {name}. Its build failed, or that commit is from "
        f"before the wheel was built and uploaded on {event}."
    )


def unpack(client: Client, artifact: Artifact, folder: Path) -> None:
    """Put the artifact's wheels, and nothing else of it, directly in `folder`."""
    folder.mkdir(parents=True)
    with tempfile.TemporaryFile(dir=folder) as download:
        artifacts.download(client, artifact, cast(BinaryIO, download), MAX_BYTES)
        try:
            with zipfile.ZipFile(download) as archive:
                wheels = [member for member in archive.infolist() if member.filename.endswith(".whl")]
                if not wheels or sum(member.file_size for member in wheels) > MAX_BYTES:
                    raise InputError(
                        f"The artifact {artifact.name} must hold a wheel of at most {MAX_BYTES >> 30} GiB. "
                        "Check the `path` of its upload step."
                    )
                for member in wheels:
                    target = folder / Path(member.filename).name
                    with archive.open(member) as packed, target.open("wb") as file:
                        shutil.copyfileobj(packed, file)
        except DAMAGED:
            raise InputError(
                f"The artifact {artifact.name} is damaged. Re-run the job that made it."
            ) from None
