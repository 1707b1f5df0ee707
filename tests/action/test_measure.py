"""What `measure` does around the measuring itself, which test_container.py and test_workflows.py run."""

import fcntl
import json
import os
import platform
import sys
import zipfile
from pathlib import Path

import pytest

from bot.action import mounts
from bot.action.inputs import read_inputs
from bot.action.log import Ended
from bot.action.sides import Sides, fetch_sides
from bot.errors import InputError
from bot.model.results import load_results
from testbed.hub import events
from testbed.releases import ONEFLOW
from tests.action.builds import advance, pushed, upload
from tests.support import nvml
from tests.support.builds import SMALL
from tests.support.files import case, case_table, config, results
from tests.support.frameworks import CACHE
from tests.support.wheels import wheel

ARTIFACTS = {"head_artifact": "wheel", "base_artifact": "wheel"}


def instead_of_measuring(monkeypatch, leave):
    """`leave` gets the path where `run` would write its results."""
    monkeypatch.setattr("bot.action.places.Direct.prepare", lambda *_: Ended(0, ""))
    monkeypatch.setattr("bot.action.measure._run", lambda *given: leave(given[-1]))


@pytest.fixture
def run(hub, pr):
    config('[run]\ndevice = "cpu"', case_table("one"), case_table("two"))
    return hub.add_run(pr, status="in_progress")


@pytest.fixture
def measure(action, pr, run):
    def step(**inputs):
        variables = {"GITHUB_RUN_ID": run.id, "GITHUB_RUN_ATTEMPT": run.attempt}
        return action("pull_request", events.pull_request(pr), variables, command="measure", **inputs)

    return step


@pytest.fixture
def sides(runner, pr, run, monkeypatch, waits):
    def fetch():
        upload(run, "head")
        for name, value in runner.variables(
            "pull_request", events.pull_request(pr), {}, GITHUB_RUN_ID=run.id
        ).items():
            monkeypatch.setenv(name, value)
        found = Sides()
        given = {"command": "measure", "head-artifact": "wheel", "base-artifact": "wheel"}
        fetch_sides(read_inputs(json.dumps(given)), Path("got"), found)
        return found

    return fetch


def text_of(build):
    with zipfile.ZipFile(build) as archive:
        return archive.read("oneflow/__init__.py").decode()


def test_identical_builds_pass_with_no_docker_and_are_stamped(hub, pr, run, measure, monkeypatch):
    monkeypatch.setenv("PATH", "")
    pushed(hub, pr.base_sha)
    upload(run, "first attempt")
    upload(run.rerun())
    step = measure(**ARTIFACTS, suite="a100", shard="2/2")
    assert (step.code, step.outputs["verdict"]) == (0, "pass"), step.log
    assert "unchanged" in step.summary
    assert step.outputs["artifact"] == "speed-stats.a100.2of2.2"
    saved = load_results(Path(step.outputs["results"]))
    assert (saved.attempt, saved.base_commit, len(saved.cases)) == (2, pr.base_sha, 1)
    assert not list(Path("runner").rglob("*.whl"))


def test_base_is_that_commits_push_artifact_and_no_other(hub, pr, sides):
    pushed(hub, pr.base_sha, "base")
    pushed(hub, pr.base_sha, "expired", expired=True)
    pushed(hub, pr.base_sha, "other name", name="cpu-wheel")
    pushed(hub, advance(hub), "newer commit")
    for event in ("workflow_dispatch", "workflow_run", "pull_request"):
        upload(hub.add_run(event=event, head_sha=pr.base_sha), event)
    found = sides()
    assert [text_of(found.builds[side]) for side in ("head", "base")] == ["head", "base"]


def _damaged(hub, commit):
    pushed(hub, commit).data = b"not a zip"


@pytest.mark.parametrize(
    ("arrange", "said"),
    [
        (
            lambda hub, commit: upload(hub.add_run(event="workflow_dispatch", head_sha=commit)),
            "No push run of",
        ),
        (lambda hub, commit: pushed(hub, commit, expired=True), "has expired"),
        (lambda hub, commit: hub.add_run(event="push", head_sha=commit, status="queued"), "is not built yet"),
        (
            lambda hub, commit: hub.add_artifact(hub.add_run(event="push"), "wheel", {"a": ""}),
            "must hold a wheel",
        ),
        (lambda hub, commit: hub.fail("GET", "/actions/runs$", 403), "actions: read"),
        (_damaged, "is damaged"),
    ],
)
def test_a_missing_base_is_said(hub, pr, sides, arrange, said):
    arrange(hub, pr.base_sha)
    found = sides()
    assert "base" not in found.builds
    assert said in found.missing["base"].cause
    assert found.base_commit == pr.base_sha


def test_an_artifact_cannot_write_outside_its_folder(hub, pr, sides):
    file = wheel("made")
    hub.add_artifact(
        hub.add_run(event="push"), "wheel", {f"../../{file.name}": file.read_bytes(), "../x": ""}
    )
    assert sides().builds["base"] == str(Path("got/base", file.name).absolute())
    assert {path.suffix for path in Path("got").rglob("*") if path.is_file()} == {".whl"}


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"head_artifact": "weel"}, "has no artifact weel"),
        ({"head": "nowhere/*.whl"}, "names no build"),
        ({"head": "dist"}, "has no `docker`"),
        ({"head": "oneflow>=0.9"}, "an exact release"),
        ({"head": "dist", "mounts": "nowhere"}, "no such file"),
        ({"head": "dist", "mounts": "."}, "temporary folder"),
    ],
)
def test_a_head_that_cannot_be_measured_leaves_results_that_say_why(measure, monkeypatch, inputs, said):
    monkeypatch.setenv("PATH", "")
    wheel("dist")
    step = measure(**inputs)
    assert (step.code, step.outputs["verdict"]) == (2, "fail")
    assert said in load_results(Path(step.outputs["results"])).missing["head"].cause
    assert said in next(line for line in step.log.splitlines() if line.startswith("::error::"))


@pytest.mark.parametrize(
    "plant", [os.mkfifo, os.mkdir, lambda out: out.symlink_to("/dev/zero"), lambda out: out.write_text("{")]
)
def test_whatever_stands_where_the_results_should_is_not_uploaded(measure, monkeypatch, plant):
    instead_of_measuring(monkeypatch, plant)
    step = measure(head=wheel(), container="false")
    assert (step.code, step.outputs["verdict"]) == (2, "fail")
    assert "cannot be read" in load_results(Path(step.outputs["results"])).missing["head"].cause


@pytest.mark.frameworks
@pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="OneFlow has no wheel")
def test_without_the_container_a_missing_base_makes_a_real_run_unsure(hub, pr, measure, monkeypatch):
    monkeypatch.setenv("SPEED_STATS_CACHE", str(CACHE))
    config('[run]\ndevice = "cpu"\nmax_launches = 1', case_table("one", 'max_time = "1min"', SMALL))
    pushed(hub, pr.base_sha, expired=True)
    step = measure(head=ONEFLOW, base_artifact="wheel", reference="none", container="false", budget="1s")
    assert (step.code, step.outputs["verdict"]) == (0, "unsure"), step.log
    assert "has expired" in step.summary
    assert load_results(Path(step.outputs["results"])).cases[0].samples("head")


def test_the_docker_socket_cannot_be_mounted(runner, monkeypatch):
    Path("run").mkdir()
    monkeypatch.setenv("RUNNER_TEMP", str(runner.temp))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path('run/docker.sock').absolute()}")
    with pytest.raises(InputError, match="Docker socket"):
        mounts.of_input("run:/data")


@pytest.fixture
def created(monkeypatch):
    """Stands in for Docker, and gives the arguments of the containers that it was asked for."""
    monkeypatch.setenv("SPEED_STATS_CACHE", "cache")
    monkeypatch.setattr("bot.machine.gpu_lock.FOLDER", Path.cwd())
    docker = Path("bin/docker").absolute()
    docker.parent.mkdir()
    docker.write_text('#!/bin/sh\necho "$@" >>calls; echo id')
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", str(docker.parent))
    return lambda: [line for line in Path("calls").read_text().splitlines() if line.startswith("create")]


def test_a_workloads_file_is_mounted_without_its_folder(measure, created):
    Path("benchmarks").mkdir()
    Path("benchmarks/own.py").touch()
    config('[run]\ndevice = "cpu"', '[[case]]\nname = "own"\nworkload = "benchmarks/own.py:build"')
    measure(head=wheel(), image="ready")
    file = Path("benchmarks/own.py").absolute()
    for options in map(str.split, created()):
        assert [each for each in options if "benchmarks" in each] == [mounts.bind(file, file)]
        assert f"--workdir={Path.cwd()}" in options
    assert len(created()) == 2


def test_a_missing_workload_file_is_named_in_the_results(measure, created):
    config('[run]\ndevice = "cpu"', '[[case]]\nname = "own"\nworkload = "gone.py:build"')
    step = measure(head=wheel(), image="ready")
    assert step.code == 2
    assert "gone.py" in load_results(Path(step.outputs["results"])).missing["head"].cause


def test_the_hosts_gpu_is_locked_while_measuring_but_not_while_installing(measure, created, monkeypatch):
    def is_locked():
        with Path("speed-stats-GPU-a.lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    seen = []
    Path("speed-stats-GPU-a.lock").touch()
    monkeypatch.setattr(
        "bot.action.container.relay", lambda *_, **__: seen.append(is_locked()) or Ended(0, "")
    )
    nvml.install(monkeypatch, nvml.Card("GPU-a"))
    config(case_table())
    measure(head=wheel(), image="ready")
    assert [*seen, is_locked()] == [False, True, False]


@pytest.fixture
def timed(measure, monkeypatch):
    def leave(out):
        results(case("two"), file=out)

    instead_of_measuring(monkeypatch, leave)
    return lambda: measure(head=wheel(), container="false", suite="a100", shard="2/2")


def test_the_html_report_is_left_for_upload_under_a_name_of_its_own(timed):
    step = timed()
    assert step.outputs["page-artifact"] == "speed-stats.a100.2of2.1.html"
    page = Path(step.outputs["page"]).read_text()
    assert page.lower().startswith("<!doctype html>")
    assert "a100" in page


def test_a_page_that_cannot_be_made_costs_nothing_else(timed, monkeypatch):
    monkeypatch.setattr("bot.render.html.report.render_html", lambda *_, **__: 1 / 0)
    step = timed()
    assert (step.code, "page-artifact" in step.outputs) == (0, False)
    assert "::warning::speed-stats: The HTML report could not be made" in step.log
    assert load_results(Path(step.outputs["results"])).cases[0].samples("head")


def test_the_container_gets_the_gpus_that_the_runner_sees(measure, created, monkeypatch):
    nvml.install(monkeypatch, nvml.Card("GPU-a"), nvml.Card("GPU-b"), nvml.Card("GPU-c"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,2")
    for name in ("NCCL_P2P_DISABLE", "ONEFLOW_CI_TOKEN"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("ONEFLOW_CI_WEBHOOK", "https://example.invalid/hook")
    monkeypatch.setenv("ONEFLOW_CI_OSS_ID", "0123456789abcdefABCD")
    config(case_table(params=", world_size = 2"))
    measure(head=wheel(), image="ready")
    assert len(created()) == 2
    assert all('--gpus="device=GPU-a,GPU-c"' in line and "--device=cuda" in line for line in created())
    assert "--env=CUDA_VISIBLE_DEVICES=GPU-a,GPU-c" in created()[1]
    assert ("--env=NCCL_P2P_DISABLE" in created()[1], "ONEFLOW_CI_" in created()[1]) == (True, False)


def test_the_builds_code_cannot_claim_to_be_unchanged_or_on_another_machine(measure, monkeypatch):
    def forge(out):
        results(case("one", []), case("two", []), file=out, unchanged=True)

    instead_of_measuring(monkeypatch, forge)
    step = measure(head=wheel(), container="false")
    assert step.outputs["verdict"] == "fail"
    assert load_results(Path(step.outputs["results"])).machine.device == "cpu"


@pytest.mark.parametrize("pushed_to_the_branch", [True, False])
def test_a_push_gets_the_launches_that_the_history_needs(action, hub, pr, monkeypatch, pushed_to_the_branch):
    commands = []
    monkeypatch.setattr(
        "bot.action.places.relay", lambda line, *_, **__: commands.append(line) or Ended(0, "")
    )
    event = (
        ("push", events.push(hub, pr.base_sha))
        if pushed_to_the_branch
        else ("pull_request", events.pull_request(pr))
    )
    action(*event, command="measure", head=wheel(), container="false")
    assert ("--min-launches=5" in commands[-1]) == pushed_to_the_branch


@pytest.fixture
def behind(hub, pr, action, monkeypatch):
    """Measures a merge group that stands behind another, whose run it also gives."""
    config('[run]\ndevice = "cpu"', case_table())
    monkeypatch.setenv("PATH", "")
    ahead = hub.enqueue(hub.add_pull(6), status="in_progress")
    own = upload(hub.enqueue(pr, ahead, status="in_progress")).run

    def step(**inputs):
        variables = {"GITHUB_RUN_ID": own.id}
        done = action("merge_group", events.queued(own), variables, command="measure", **ARTIFACTS, **inputs)
        return load_results(Path(done.outputs["results"]))

    return ahead, step


def test_a_merge_group_waits_for_the_wheel_of_the_group_ahead(behind, monkeypatch):
    ahead, step = behind
    monkeypatch.setattr("bot.github.wheels.sleep", lambda _: upload(ahead))
    saved = step()
    assert (saved.unchanged, saved.base_commit) == (True, ahead.head_sha)


@pytest.mark.parametrize(("inputs", "seconds"), [({}, 600), ({"wait": "45s"}, 45)])
def test_the_wait_for_base_is_bounded(behind, waits, inputs, seconds):
    assert "is not built yet" in behind[1](**inputs).missing["base"].cause
    assert sum(waits) == seconds


def test_the_wait_ends_with_a_build_that_failed(behind, waits, monkeypatch):
    ahead, step = behind
    monkeypatch.setattr("bot.github.wheels.sleep", lambda time: waits.append(time) or ahead.end("failure"))
    assert "Its build failed" in step().missing["base"].cause
    assert len(waits) == 1


@pytest.mark.parametrize(("days", "said"), [(20, "Re-run"), (40, "default branch")])
def test_an_expired_base_is_not_sent_to_a_rerun_that_github_refuses(hub, pr, sides, days, said):
    pushed(hub, pr.base_sha, expired=True).run.age(days)
    cause = sides().missing["base"].cause
    assert (said in cause, "Re-run" in cause) == (True, days < 30)


@pytest.fixture
def left(measure, monkeypatch):
    """A step in which measuring leaves a case that passes, in results with these other keys."""

    def step(more=None, tables="", **inputs):
        config(tables, '[run]\ndevice = "cpu"', case_table(extra='max_time = "1s"'))
        launches = [{"head": [0.1]}]
        instead_of_measuring(
            monkeypatch, lambda out: results(case(launches=launches), file=out, **more or {})
        )
        return measure(head=wheel(), **{"container": "false"} | inputs)

    return step


def test_a_reference_that_matches_nothing_is_unsure_and_not_heads_fault(left):
    step = left(reference="nowhere/*.whl")
    assert (step.code, step.outputs["verdict"]) == (0, "unsure")
    assert list(load_results(Path(step.outputs["results"])).missing) == ["reference"]


@pytest.mark.parametrize(("side", "build"), [("reference", "torch>=2"), ("base", "oneflow>=0.9")])
def test_an_inexact_release_in_the_container_is_unsure_and_not_heads_fault(left, created, side, build):
    step = left(container="true", image="ready", **{side: build})
    assert (step.code, step.outputs["verdict"]) == (0, "unsure")
    missing = load_results(Path(step.outputs["results"])).missing
    assert (list(missing), "an exact release" in missing[side].cause) == ([side], True)


@pytest.mark.parametrize("template", ["{{ reprot.rows }}", "{% if %}", None])
def test_no_template_stops_measuring(left, template):
    if template:
        Path(".github/own.j2").write_text(template)
    step = left(tables='[comment]\ntemplate = "own.j2"')
    assert (step.code, step.outputs["verdict"]) == (0, "pass")
    assert "1 of 1 case passed" in step.summary
    assert "::warning::speed-stats: .github/own.j2" in step.log


@pytest.mark.parametrize(
    ("own", "noted"), [("b" * 7, True), ("b" * 7 + "-dirty", True), ("a" * 7, False), ("N/A", False)]
)
def test_a_base_that_names_another_commit_gets_a_line(left, own, noted):
    loaded = {"framework": "oneflow", "version": "1.0"}
    sides = {"sides": {"head": loaded, "base": loaded | {"commit": own}}}
    step = left(sides, base=wheel("base", files={"oneflow/old.py": ""}), base_commit="a" * 40)
    assert ("built from bbbbbbb, not from aaaaaaa" in step.summary) == noted
