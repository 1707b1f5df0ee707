"""Fixtures that play a fork's pull request through workflow runs."""

from pathlib import Path

import pytest

from bot.github.artifacts import results_name
from tests.files import case, case_table, config, results
from tests.hub import events

LIMIT = 'max_time = "150ms"'
FAST, SLOW = case(launches=[{"head": [0.1]}]), case(launches=[{"head": [0.2]}])
CRASH = case(launches=[], failures={"head": {"cause": "killed by SIGSEGV"}})
CHANGE = {"filename": "a.py", "patch": "@@ -1,2 +1,2 @@\n context\n-old\n+new"}


@pytest.fixture(autouse=True)
def limit(isolated):
    config(case_table(extra=LIMIT))


@pytest.fixture
def pr(hub):
    return hub.add_pull(fork=True, files=[CHANGE])


def upload(run, *cases, shard="1/1", suite="", **more):
    content = Path(results(*cases, attempt=run.attempt, **more)).read_bytes()
    return run.hub.add_artifact(run, results_name(suite, shard, run.attempt), {"results.json": content})


@pytest.fixture
def relay(job):
    def publish(run, *arguments, action="completed"):
        return job("workflow_run", events.workflow_run(run, action), "publish", *arguments)

    return publish


@pytest.fixture
def measure(hub, pr, relay):
    def run_and_publish(*cases):
        run = hub.add_run(pr, "Speed")
        relay(run, action="in_progress")
        upload(run, *cases)
        relay(run)
        return run

    return run_and_publish


@pytest.fixture
def label(hub, pr, relay):
    def change(add=(), remove=()):
        pr.labels = [each for each in [*pr.labels, *add] if each not in remove]
        return relay(hub.add_run(pr, "Labels"), "--stage=labels")

    return change


def conclusions(hub):
    return [check.conclusion for check in hub.checks]
