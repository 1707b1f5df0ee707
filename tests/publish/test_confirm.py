"""The comment's command takes nothing from the results that GitHub or the default branch does not confirm."""

import re
from pathlib import Path

import pytest

from testbed.hub import events
from tests.action.builds import pushed, upload
from tests.support.files import case, case_table, config, results

WORKFLOW = """
jobs:
  speed-test:
    steps:
      - run: make
      - uses: OWNER/speed-stats@v1
        with:
          head-artifact: wheel
          reference: torch==2.7.1
          env: |
            TASK=${{ vars.TASK }}
"""


@pytest.fixture
def run(hub, pr):
    config(case_table(extra='max_time = "1ms"'))
    Path(".github/workflows").mkdir()
    Path(".github/workflows/ci.yml").write_text(WORKFLOW)
    Path(".github/workflows/broken.yml").write_text("jobs: [")
    return hub.add_run(pr)


@pytest.fixture
def publish(job, pr, run):
    def publish(base_commit=pr.base_sha, event=None, **invocation):
        launches = [{"head": [1], "base": [1]}]
        file = results(case(launches=launches), invocation=invocation, base_commit=base_commit)
        event = event or ("pull_request", events.pull_request(pr), run)
        job(*event[:2], "publish", file, "--pr=7", GITHUB_RUN_ID=event[2].id)
        return pr.comments[0].body

    return publish


def fetched(comment):
    return list(map(int, re.findall(r"gh api \S+/artifacts/(\d+)/zip", comment)))


def builds(**artifacts):
    return {side: {"artifact": artifact.id} for side, artifact in artifacts.items()}


def test_what_github_and_the_workflow_confirm_is_kept(hub, pr, run, publish):
    head, base = upload(run), pushed(hub, pr.base_sha)
    sides = builds(head=head, base=base) | {"reference": {"given": "torch==2.7.1"}}
    comment = publish(builds=sides, env=["TASK"], budget=90)
    assert fetched(comment) == [head.id, base.id]
    assert f"gh api {hub.repo_url}/actions/" in comment
    assert '--reference=torch==2.7.1 --device=cuda --budget=90s --env="TASK=${TASK?' in comment
    assert "runs the pull request's code" in comment
    assert "leaves out" not in comment


def test_nothing_else_is(publish):
    sides = {side: {"given": "chosen==1"} for side in ("head", "base", "reference")}
    paths = dict.fromkeys(("config", "images", "cache"), "chosen") | {"pytest": ["chosen"]}
    comment = publish(
        builds=sides, env=["chosen", "TASK"], min_launches=9, inherited=["Xchosen", "NCCL_ALGO"], **paths
    )
    assert "also took NCCL_ALGO from" in comment
    assert "chosen" not in comment and "min-launches" not in comment
    assert "first set HEAD_BUILD and BASE_BUILD and REFERENCE_BUILD" in comment
    assert "variables that it leaves out" in comment


def test_base_is_not_dropped_by_results_that_do_not_name_it(publish):
    assert '--base="${BASE_BUILD:?' in publish()


@pytest.mark.parametrize("source", ["another pull request", "another repository", "an unmerged branch"])
def test_an_artifact_from_elsewhere_is_not_fetched(hub, pr, publish, source):
    other = hub.add_pull(8)
    artifact = pushed(hub, other.head_sha) if source == "an unmerged branch" else upload(hub.add_run(other))
    if source == "another repository":
        hub.artifacts.remove(artifact)
    comment = publish(other.head_sha, builds=builds(head=artifact, base=artifact))
    assert fetched(comment) == []
    assert "first set HEAD_BUILD and BASE_BUILD" in comment


def test_another_artifact_of_bases_run_is_not_fetched(hub, pr, run, publish):
    head = upload(run)
    assert fetched(publish(builds=builds(head=head, base=pushed(hub, pr.base_sha, name="tools")))) == [
        head.id
    ]


@pytest.mark.parametrize("own", [True, False])
def test_a_rerun_fetches_head_from_the_run_that_built_this_commit(hub, run, publish, own):
    head = upload(run if own else hub.add_run(hub.add_pull(8)))
    event = "workflow_dispatch", events.workflow_dispatch(hub, {}), hub.add_run(event="workflow_dispatch")
    assert fetched(publish(event=event, builds=builds(head=head))) == [head.id] * own


def test_the_verdict_is_published_though_github_will_not_say(hub, pr, run, publish):
    hub.fail("GET", r"/artifacts/\d+$", 403)
    assert "first set HEAD_BUILD" in publish(builds=builds(head=upload(run)))
    assert pr.labels == []
