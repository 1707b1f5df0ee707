"""The workflows that `init` writes, those of the first release, and action.yml, under act."""

import io
import re
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import yaml

from bot.github.artifacts import results_name
from bot.model.results import parse_results
from bot.system.cache import Cache
from testbed.hub import Hub, events
from testbed.hub.git import bare_repository, git, stored
from testbed.hub.published import CACHE
from testbed.releases import real_wheel
from tests.action.act import EXAMPLES, Act, copy_of_the_action, locked_packages, only_loopback
from tests.action.builds import advance, pushed, upload
from tests.action.spy import NAME, is_hanging, spy
from tests.support.builds import SMALL
from tests.support.files import ROOT, case_table, results
from tests.support.github import conclusions
from tests.support.wheels import wheel

pytestmark = pytest.mark.frameworks
CONFIG = ".github/speed-stats.toml"
# It would be another 5 GB to install, and other tests have it.
WITHOUT_PYTORCH = "command: measure\n          reference: none"
TOO_SLOW = case_table(extra='max_time = "50ms"')
OWN_WORKLOAD = """
import os

def build(framework, params):
    seen = set(os.listdir(os.path.dirname(__file__))) - {"__pycache__"}
    assert seen == {"own.py"}, seen
    return lambda: sum(range(10000))
"""


def example(name):
    return (EXAMPLES / f"{name}.yml").read_text()


def released(name):
    """As a user copied it from the first release, after the one step that the changelog asks for."""
    text = (ROOT / f"tests/data/released/workflows/{name}.yml").read_text()
    return text.replace("checks: write", "statuses: write")


@pytest.fixture(scope="module")
def packages():
    with locked_packages() as folder:
        yield folder


@pytest.fixture(scope="module")
def action_folder(tmp_path_factory):
    return copy_of_the_action(tmp_path_factory.mktemp("action"))


@pytest.fixture
def hub():
    with only_loopback(), Hub() as hub:
        yield hub


@pytest.fixture
def act(packages, hub, tmp_path, action_folder):
    act = Act(hub, tmp_path, action_folder, packages)
    act.write(hub.default_branch, CONFIG, TOO_SLOW)
    act.write("pull", CONFIG, case_table("loosened"))
    return act


def builds(act, file):
    act.write("pull", "ci/build-wheel.sh", f"#!/bin/sh\nmkdir dist && ln -s '{file}' dist/\n")


def results_artifact(hub):
    return [each for each in hub.artifacts if not each.name.endswith(".html")][-1]


def uploaded(hub):
    with zipfile.ZipFile(io.BytesIO(results_artifact(hub).data)) as archive:
        return parse_results("uploaded", archive.read("speed-stats.json"))


def quieten_first_case(hub):
    """Leaves it one launch and no health, so that this machine's load cannot make a miss unsure."""
    measured = uploaded(hub)
    measured.cases[0] = measured.cases[0].only([0]).model_copy(update={"health": []})
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("speed-stats.json", measured.model_dump_json(exclude_defaults=True))
    results_artifact(hub).data = data.getvalue()


@pytest.fixture(scope="module")
def real_wheels():
    """The real wheel for Python 3.7, and a copy with one more file."""
    base = real_wheel("3.7")

    def change(folder, _lock):
        with zipfile.ZipFile(shutil.copy(base, folder), "a") as archive:
            archive.writestr("oneflow/changed.txt", "")

    with Cache(CACHE / "changed-wheel", keep=1).entry(base.name, change) as folder:
        yield folder / base.name, base


def test_real_wheels_from_build_to_comment_in_the_image(engine, real_wheels, act, hub, pr):
    head, base = real_wheels
    loader = '[[case]]\nname = "loader"\nworkload = "swin_dataloader"\nparams = { batch_size = 4 }'
    ddp = case_table("ddp", shape=SMALL, params=", world_size = 2")
    own = '[[case]]\nname = "own"\nworkload = "benchmarks/own.py:build"'
    act.write(hub.default_branch, "benchmarks/own.py", OWN_WORKLOAD)
    act.write(hub.default_branch, "benchmarks/private.txt", "")
    settings = '[run]\ndevice = "cpu"\nbudget = "1ms"'
    act.write(
        hub.default_branch,
        CONFIG,
        "\n".join([settings, case_table("single", 'max_time = "1ms"', SMALL), ddp, loader, own]),
    )
    act.env |= engine.env
    builds(act, head)
    with zipfile.ZipFile("base.zip", "w") as archive:
        archive.write(base, base.name)
    pushed(hub, pr.base_sha).data = Path("base.zip").read_bytes()
    Path("base.zip").unlink()
    run = hub.add_run(pr, status="in_progress")

    ran = act(
        example("ci") + "          reference: none\n", "pull_request", events.pull_request(pr), run, fork=True
    )
    assert ran.jobs == {"build": True, "speed-test": True}
    quieten_first_case(hub)
    assert act(example("speed-stats"), "workflow_run", events.workflow_run(run.end())).jobs == {
        "publish": False
    }
    measured = uploaded(hub)
    assert (measured.base_commit, measured.missing) == (pr.base_sha, {})
    assert [set(case.launches[0]) for case in measured.cases] == [{"head", "base"}] * 4
    assert measured.sides["head"].python.startswith("3.7.")
    assert measured.sides["head"].path != measured.sides["base"].path
    assert hub.artifacts[-1].name == "speed-stats.results.1of1.1.html"
    assert f"/actions/runs/{run.id}/artifacts/{hub.artifacts[-1].id})" in pr.comments[0].body
    assert pr.comments[-1].body == "Speed test failed: single. PR label automerge has been removed"
    assert (pr.labels, conclusions(hub), engine.containers()) == ([], ["failure"], [])


def test_inits_files_take_a_fork_through_a_failure_a_waiver_a_rerun_and_a_merge_queue(act, hub, cli):
    git("init", "--quiet")
    folder = Path(".github/workflows")
    folder.mkdir(parents=True)
    build = example("ci").partition("  speed-test:")[0]
    (folder / "ci.yml").write_text(build)
    printed = cli("init", "--action=OWNER/speed-stats@v1", "--runs-on=self-hosted", "--branch=master").out
    build += re.search(r"^  speed-test:\n(  .*\n)+", printed, re.MULTILINE)[0]
    ours, config = ((folder / f"{name}.yml").read_text() for name in ("speed-stats", "speed-stats-config"))

    def relay(run, action="completed"):
        return act(ours, "workflow_run", events.workflow_run(run, action)).jobs

    pr = hub.add_pull(fork=True)
    run = hub.add_run(pr, conclusion="action_required").approve()
    assert (relay(run, "in_progress"), hub.required(pr.head_sha)) == ({"publish": True}, "pending")
    builds(act, wheel("built", files={"oneflow/__init__.py": "same"}))
    pushed(hub, pr.base_sha, "same")
    ran = act(build, "pull_request", events.pull_request(pr), run, fork=True)
    assert ran.jobs == {"build": True, "speed-test": True}
    assert uploaded(hub).base_commit == pr.base_sha
    # These wheels hold no framework. The test above gets its failure from real ones.
    hub.artifacts[-1].data = Path(results(base_commit=pr.base_sha)).read_bytes()
    assert relay(run.end()) == {"publish": False}
    assert (pr.labels, hub.required(pr.head_sha)) == ([], "failure")

    pr.labels += ["slowdown-accepted", "automerge"]
    labelled = events.pull_request(pr, "labeled", "slowdown-accepted")
    assert act(config, "pull_request", labelled, fork=True).jobs == {"check-config": True}
    checked = hub.add_run(pr, name="Speed stats config")
    (checked.title,) = re.findall(r"github.event.label && '(.*?)'", yaml.safe_load(config)["run-name"])
    assert relay(checked) == {"publish": True}
    assert (hub.statuses[-1].description, "automerge" in pr.labels) == ("waived: 1 of 1 case failed", True)

    dispatch = events.workflow_dispatch(hub, {"pr": "7", "budget": "30min"})
    ran = act(ours, "workflow_dispatch", dispatch, hub.add_run(name="Speed stats", event="workflow_dispatch"))
    assert ran.jobs == {"publish": True, "speed-test": True, "finish": True}
    assert hub.statuses[-1].description.startswith("build unchanged")

    ahead = upload(hub.enqueue(hub.add_pull(6))).run
    group = hub.enqueue(pr, ahead, status="in_progress")
    assert act(build, "merge_group", events.queued(group), group).jobs == {"build": True, "speed-test": True}
    assert (uploaded(hub).base_commit, uploaded(hub).unchanged) == (ahead.head_sha, True)
    assert (relay(group.end()), hub.required(group.head_sha)) == ({"publish": True}, "success")
    assert len(pr.comments) == 2


def test_inits_history_records_a_push(act, hub):
    remote = bare_repository()
    Path(".gitconfig").write_text(f'[url "{remote}"]\ninsteadOf = {hub.html_url}.git\n')
    before = pushed(hub, hub.branches["master"]).run.head_sha
    built = pushed(hub, advance(hub)).run
    text = (ROOT / "examples/history/speed-stats.yml").read_text()
    ran = act(text, "workflow_run", events.workflow_run(built), hub.add_run(name="Own", event="workflow_run"))
    assert ran.jobs == {"publish": True, "speed-test": True, "finish": True}
    (entry,) = stored(remote)
    assert (entry["commit"], entry["base_commit"]) == (built.head_sha, before)
    assert hub.artifacts[-1].name == "speed-stats-dashboard"


def test_a_fork_is_measured_with_a_read_only_token_and_published_from_workflow_run(act, hub):
    pr = hub.add_pull(fork=True)
    run = hub.add_run(pr, status="queued")
    act(released("speed-stats-publish"), "workflow_run", events.workflow_run(run, "requested"))
    assert conclusions(hub) == ["pending"]

    builds(act, wheel("built", files={"oneflow/__init__.py": "same"}))
    pushed(hub, pr.base_sha, "same")
    ran = act(released("ci"), "pull_request", events.pull_request(pr), run, fork=True)
    assert ran.jobs == {"build": True, "speed-test": True}

    run.status = "completed"
    assert act(released("speed-stats-publish"), "workflow_run", events.workflow_run(run)).jobs == {
        "publish": True
    }
    (comment,) = pr.comments
    assert "unchanged" in comment.body
    assert (pr.labels, conclusions(hub)) == (["automerge"], ["success"])


def test_a_failure_is_waived_by_a_label_and_replaced_by_a_rerun(act, hub):
    pr = hub.add_pull(fork=True)
    run = hub.add_run(pr)
    upload(run)
    pushed(hub, pr.base_sha)
    slow = Path(results(base_commit=pr.base_sha)).read_text()
    hub.add_artifact(run, results_name("", "1/1", 1), {"speed-stats.json": slow})
    assert act(released("speed-stats-publish"), "workflow_run", events.workflow_run(run)).jobs == {
        "publish": False
    }
    assert (pr.labels, conclusions(hub)) == ([], ["failure"])

    pr.labels.append("slowdown-accepted")
    labelled = events.pull_request(pr, "labeled", "slowdown-accepted")
    assert act(released("speed-stats-labels"), "pull_request", labelled).jobs == {"relay": True}
    relay = hub.add_run(pr, name=yaml.safe_load(released("speed-stats-labels"))["name"])
    assert act(released("speed-stats-publish"), "workflow_run", events.workflow_run(relay)).jobs == {
        "labels": True
    }
    assert conclusions(hub) == ["excused"]

    dispatch = events.workflow_dispatch(hub, {"pr": "7", "budget": "30min"})
    ran = act(
        released("speed-stats-rerun"),
        "workflow_dispatch",
        dispatch,
        hub.add_run(name="Rerun", event="workflow_dispatch"),
    )
    assert ran.jobs == {"resolve": True, "speed-test": True, "publish-speed-stats": True}
    report, _notice = pr.comments
    assert "unchanged" in report.body
    assert conclusions(hub)[-1] == "success"


def test_a_failed_build_is_not_measured_and_costs_the_label(act, hub, pr):
    act.write("pull", "ci/build-wheel.sh", "#!/bin/sh\nexit 1\n")
    run = hub.add_run(pr, conclusion="failure", jobs=[("build", "failure"), ("speed-test", "skipped")])
    ran = act(released("ci"), "pull_request", events.pull_request(pr), run)
    assert ran.jobs == {"build": False, "publish-speed-stats": True}
    assert "not measured" in pr.comments[0].body
    assert (pr.labels, conclusions(hub)) == ([], ["failure"])

    pr.labels.append("automerge")
    assert act(released("ci-failed"), "workflow_run", events.workflow_run(run)).jobs == {"ci-failed": True}
    assert pr.comments[-1].body.startswith("CI failed when running job: [build](")
    assert pr.labels == []


def test_a_typo_in_a_pull_requests_config_fails_before_it_is_merged(act, hub, pr):
    act.write("pull", CONFIG, "[gate]\ntolerance = 5")
    ran = act(released("speed-stats-config"), "pull_request", events.pull_request(pr))
    assert ran.jobs == {"check-config": False}
    assert "gate.tolerance: 5 is not a number with a unit" in ran.log


def test_a_merge_group_split_over_a_matrix_gets_one_check(act, hub, pr):
    act.write(hub.default_branch, CONFIG, case_table("one") + case_table("two"))
    text = released("ci").replace("needs: build", "needs: build\n    strategy: {matrix: {shard: [1/2, 2/2]}}")
    text = text.replace("command: measure", "command: measure\n          shard: ${{ matrix.shard }}")
    builds(act, wheel("built", files={"oneflow/__init__.py": "same"}))
    pushed(hub, pr.base_sha, "same")
    event = events.merge_group(hub, pr.merge_sha, pr.base_sha)
    run = hub.add_run(event="merge_group", head_sha=pr.merge_sha)
    run.head_branch = event["merge_group"]["head_ref"].removeprefix("refs/heads/")
    ran = act(text, "merge_group", event, run)
    assert ran.jobs == {"build": True, "speed-test-1": True, "speed-test-2": True}
    act(released("speed-stats-publish"), "workflow_run", events.workflow_run(run))
    assert [(status.sha, status.state) for status in hub.statuses] == [(pr.merge_sha, "success")]


def test_a_push_is_measured_and_recorded_and_a_forks_master_is_not(act, hub):
    remote = bare_repository()
    Path(".gitconfig").write_text(f'[url "{remote}"]\ninsteadOf = {hub.html_url}.git\n')
    before = pushed(hub, hub.branches["master"]).run.head_sha
    built = pushed(hub, advance(hub)).run
    own = hub.add_run(name="Speed stats history", event="workflow_run")
    ran = act(released("speed-stats-history"), "workflow_run", events.workflow_run(built), own)
    assert ran.jobs == {"speed-test": True, "record": True}
    (entry,) = stored(remote)
    assert (entry["commit"], entry["base_commit"]) == (built.head_sha, before)
    assert hub.artifacts[-1].name == "speed-stats-dashboard"

    fork = hub.add_run(hub.add_pull(fork=True))
    fork.head_branch = "master"
    assert act(released("speed-stats-history"), "workflow_run", events.workflow_run(fork), own).jobs == {}


def test_oneflows_workflow_takes_both_wheels_from_its_store(act, hub, pr):
    act.write(
        "../project",
        ".github/workflows/speed-test.yml",
        (ROOT / "examples/oneflow/speed-test.yml").read_text(),
    )
    for commit, digest in {pr.head_sha: "new", pr.base_sha: "old"}.items():
        act.write(commit, "digest", digest)
        wheel(f"store/{digest}/whl")
    advance(hub)
    pr.base_sha, merge_base = advance(hub), pr.base_sha
    (snippet,) = re.findall(r"```yaml\n(jobs:.*?)```", (ROOT / "docs/oneflow.md").read_text(), re.DOTALL)
    job = yaml.safe_load(snippet)["jobs"]["speed-test"]
    job["with"] = {"ssh-tank-host": "", "ssh-tank-path": str(Path("store").absolute())}
    build = {"runs-on": "ubuntu-latest", "steps": [{"run": "true"}]}
    workflow = {"name": "CI", "on": "pull_request", "jobs": {"build-oneflow": build, "speed-test": job}}
    ran = act(yaml.dump(workflow), "pull_request", events.pull_request(pr), hub.add_run(pr))
    assert ran.jobs == {"build-oneflow": True, "speed-test": True}
    assert (uploaded(hub).unchanged, uploaded(hub).base_commit) == (True, merge_base)


def test_a_killed_step_leaves_no_container_and_uploads_results_that_cannot_pass(engine, act, hub, pr):
    act.env |= engine.env
    builds(act, Path(spy("built"), NAME).absolute())
    text = released("ci").replace("command: measure", f"{WITHOUT_PYTORCH}\n          env: TASK=hang")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(act, text, "pull_request", events.pull_request(pr), hub.add_run(pr))
        while not running.done() and not any(is_hanging(engine, name) for name in engine.containers()):
            time.sleep(0.5)
        (bot,) = [
            each for each in psutil.Process().children(recursive=True) if "bot.action" in each.cmdline()
        ]
        bot.kill()
    assert running.result().jobs == {"build": True, "speed-test": False, "publish-speed-stats": True}
    assert not uploaded(hub).finished
    assert (pr.labels, conclusions(hub), engine.containers()) == ([], ["failure"], [])


IN_A_CHECKOUT = """
name: Steps
on: pull_request
jobs:
  steps:
    runs-on: ubuntu-latest
    permissions: {pull-requests: write, statuses: write, actions: read}
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/speed-stats@v1
        with: {command: docs-preview, url: "https://docs.example/$(id)"}
      - id: published
        uses: OWNER/speed-stats@v1
        with: {command: publish, skip: only docs changed}
      - run: echo "Got ${{ steps.published.outputs.verdict }} at ${{ steps.published.outputs.comment-url }}"
      - uses: OWNER/speed-stats@v1
        with: {command: ci-failed, job: cuda-module}
"""


def test_steps_in_a_hostile_checkout(act, hub, pr):
    for name in (
        "bot/__init__.py",
        "json.py",
        "venv.py",
        "pip/__init__.py",
        "uv.toml",
        ".python-version",
        "ensurepip.py",
    ):
        act.write("pull", name, "raise SystemExit('the checkout was read')")
    ran = act(IN_A_CHECKOUT, "pull_request", events.pull_request(pr), hub.add_run(pr))
    assert ran.jobs == {"steps": True}
    preview, report, notice = pr.comments
    assert preview.body.endswith("preview at: https://docs.example/%24%28id%29")
    assert "only docs changed" in report.body
    assert f"| Got unsure at {hub.html_url}/pull/7#issuecomment-{report.id}" in ran.log
    assert notice.body.startswith(
        "CI failed when running job: cuda-module. PR label automerge has been removed"
    )
