"""`measure` under a real Docker engine, as a user other than root."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from bot.model.results import load_results
from testbed.hub import events
from tests.action.engine import HOME, require
from tests.action.spy import NAME, is_hanging, spy
from tests.support.files import case_table, config
from tests.support.wheels import wheel

pytestmark = pytest.mark.frameworks
USER = 1234
CACHE = HOME / "cache-of-a-user"


@pytest.fixture
def start(engine, runner, pr):
    require("setpriv")
    config('[run]\ndevice = "cpu"', case_table())
    # The right to read any file stands in for a Python, a checkout and a Docker socket of the user's own.
    rights = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    as_user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups", *rights]
    started = []

    def start(**inputs):
        # Docker must take this folder for a name, and not for an option of the mount.
        inputs = {"command": "measure", "head": spy('dist,readonly=false"'), "reference": "none"} | inputs
        env = runner.variables("pull_request", events.pull_request(pr), inputs, SPEED_STATS_CACHE=CACHE)
        with Path("log").open("w") as log:
            command = [*as_user, sys.executable, "-I", "-B", "-m", "bot.action"]
            started.append(
                subprocess.Popen(command, env=os.environ | engine.env | env, stdout=log, stderr=log)
            )
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait()
    assert engine.containers() == []


@pytest.fixture
def finish(runner):
    def finish(process):
        step = runner.step(process.wait(600), Path("log").read_text())
        return step, load_results(Path(step.outputs["results"]))

    return finish


def seen_in(results):
    return json.loads(re.search(r"SEEN (.*)", results.cases[0].failures["head"].output)[1])


def test_a_build_sees_only_what_it_needs_and_a_broken_base_is_left_out(start, finish, runner):
    Path("data").mkdir(mode=0o777)
    os.chown("data", USER, USER)
    Path("data/set").touch()
    base = wheel("base", NAME, requires=["nvidia-ml-py<0"])
    step, results = finish(start(base=base, env="TASK=look", mounts="data:/data"))
    assert (step.code, step.outputs["verdict"]) == (0, "fail"), step.log
    assert "nvidia-ml-py<0" in results.missing["base"].output

    seen = seen_in(results)
    assert not [
        name for name in seen.pop("variables") if re.search("GITHUB|ACTIONS|INDEX|INPUT|DOCKER", name)
    ]
    assert [Path(mount).suffix for mount in sorted(seen.pop("mounts"))] == [".toml", ".whl", ".whl"]
    assert seen == {
        "uid": USER,
        "capabilities": ["0" * 16],
        "network": ["lo"],
        "shm_gib": 8,
        "writable": [],
        "data": ["/data/set"],
        "uv": [],
    }
    made = [*CACHE.rglob("*"), *runner.temp.glob("speed-stats-*/**/*")]
    assert {path.lstat().st_uid for path in made} == {USER}


def test_a_link_in_place_of_the_results_is_not_followed_and_the_log_obeys_nothing(start, finish):
    step, results = finish(start(env="TASK=link"))
    assert (step.code, step.outputs["verdict"]) == (2, "fail"), step.log
    assert results.missing["head"].cause.startswith("left no results file")
    muted = re.findall(r"::stop-commands::(\w+)\n(.*?)::\1::", step.log, re.S)
    assert "from the wheel" in muted[-1][1]
    assert "::error::from the wheel" not in step.log


def test_a_cancelled_step_leaves_unfinished_results_and_no_container(start, finish, engine):
    process = start(env="TASK=hang")
    while not any(is_hanging(engine, name) for name in engine.containers()):
        assert process.poll() is None, Path("log").read_text()
        time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    # After 10 seconds the runner would kill it.
    assert process.wait(10) == 130
    _, results = finish(process)
    assert not results.finished


def test_only_prepare_gets_the_index_and_its_password_is_never_shown(start, finish):
    cached, _ = finish(start())
    image = re.search(r"speed-stats:[0-9a-f]{8}", cached.log)[0]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        index = f"http://ci:hunter2@{address}/simple"
        step, results = finish(start(base=wheel("new", NAME), image=image, index_url=index, env="TASK=look"))
    assert address in results.missing["base"].output
    assert "UV_DEFAULT_INDEX" not in seen_in(results)["variables"]
    assert "hunter2" not in step.log + step.summary + results.model_dump_json()


def test_doctor_runs_in_the_same_container_and_its_file_comes_out(start, runner):
    code = start(command="doctor", reference="", env="TASK=look").wait(600)
    step = runner.step(code, Path("log").read_text())
    assert step.code == 1 and "FAILED    build: a worker failed" in step.log, step.log
    checks = json.loads(Path(step.outputs["results"]).read_text())["checks"]
    seen = json.loads(re.search(r"SEEN (.*)", checks[2]["output"])[1])
    assert (seen["uid"], seen["network"], seen["writable"]) == (USER, ["lo"], [])


def test_a_plain_package_is_measured_with_base_s_versions_and_no_reference(start, finish):
    Path("bench.py").write_text("import pkg\ndef case(framework, params):\n    return pkg.step\n")
    config('[run]\ndevice = "cpu"\n[[case]]\nname = "step"\nworkload = "bench.py:case"')
    head, base = (
        wheel(side, "pkg-1.0-py3-none-any.whl", {"pkg/__init__.py": "def step(): pass"}, [needs])
        for side, needs in (("head", "six"), ("base", "six==1.16.0"))
    )
    step, results = finish(start(head=head, base=base, reference="", budget="1s"))
    assert (step.code, results.missing) == (0, {}), step.log
    ran_on = {side: loaded.dependencies for side, loaded in results.sides.items()}
    assert ran_on == {"head": {"six": "1.16.0"}, "base": {"six": "1.16.0"}}


TESTS = """
import os, pkg, pytest
@pytest.mark.parametrize("n", [1, 2])
def test_sum(benchmark, words, n):
    assert words == ["tracked"]
    assert not any(map(os.path.exists, [".git", "untracked", "tests/untracked", "data/untracked"]))
    benchmark(pkg.step)
"""


@pytest.fixture
def checkout(monkeypatch):
    """A folder that git can reach as the user, which pytest's own is not."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        yield


def test_pytest_benchmarks_read_only_the_checkouts_tracked_files_in_shards(start, finish, job, pr, checkout):
    config('[gate]\ntolerance = "900%"\n[run]\ndevice = "cpu"\n[[pytest]]\npath = "tests"')
    fixture = "import pytest\n@pytest.fixture\ndef words():\n    return open('data/words').read().split()\n"
    for name, text in {"conftest.py": fixture, "tests/test_it.py": TESTS, "data/words": "tracked"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    subprocess.run("git init -q && git add .github conftest.py tests data", shell=True, check=True)
    for name in ("untracked", "tests/untracked", "data/untracked"):
        Path(name).touch()
    # Git reads no repository of another user's.
    for path in (".", ".git"):
        os.chown(path, USER, USER)
    sides = {
        side: wheel(side, f"pkg-{version}-py3-none-any.whl", {"pkg/__init__.py": "def step(): pass"})
        for side, version in (("head", "2.0"), ("base", "1.0"))
    }
    files, timed = [], []
    for shard in ("1/2", "2/2"):
        step, results = finish(start(**sides, shard=shard, budget="1ms"))
        assert (step.code, results.missing) == (0, {}), step.log + step.summary
        assert {side: each.version for side, each in results.sides.items()} == {"head": "2.0", "base": "1.0"}
        timed += [case.name for case in results.cases if case.shared("head", "base")]
        files.append(step.outputs["results"])
    assert sorted(timed) == ["tests/test_it.py::test_sum[1]", "tests/test_it.py::test_sum[2]"], step.summary

    def published(*files):
        job("pull_request", events.pull_request(pr), "publish", *files)
        return pr.comments[0].body

    assert all(f"| `{name}` |" in published(*files) for name in timed)
    assert "error" not in pr.comments[0].body
    assert f"| `{timed[1]}` | ❌ error" in published(files[0])
