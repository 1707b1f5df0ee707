"""From a run of the action to a reader who pastes its command, and the device that a plain package gets."""

import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.action.log import Ended
from bot.cli.options import PREPARED, PREPARED_PLAIN
from bot.model.results import load_results
from testbed.hub import events
from tests.render.test_reproduce import command_in
from tests.support import nvml
from tests.support.files import config
from tests.support.wheels import wheel

NAME = "pkg-1.0-py3-none-any.whl"
BENCH = "import pkg\ndef case(framework, params):\n    return pkg.step\n"
CASES = '[[case]]\nname = "step"\nworkload = "bench.py:case"'
WORKFLOW = "jobs: {speed-test: {steps: [{with: {head-artifact: wheel, env: 'PAUSE=0.02'}}]}}"
# What `gh api ADDRESS` does: the token goes to the API, and not to where that redirects.
GH = """
import os, sys, requests
assert sys.argv[1] == "api"
headers = {"Authorization": "token " + os.environ["GH_TOKEN"]}
api = requests.get(sys.argv[2], headers=headers, allow_redirects=False)
sys.stdout.buffer.write(requests.get(api.headers["location"]).content)
"""


def package(folder, pause="0.001"):
    return wheel(folder, NAME, {"pkg/__init__.py": f"import os, time\ndef step(): time.sleep({pause})"})


@pytest.fixture
def plain(tmp_path, monkeypatch):
    monkeypatch.setenv("SPEED_STATS_CACHE", str(tmp_path / "cache"))
    Path("bench.py").write_text(BENCH)
    config(CASES)


def programs(folder):
    folder.mkdir()
    for name, code in {"gh": GH, "speed-stats": "import sys, bot.cli\nsys.exit(bot.cli.main())"}.items():
        (folder / name).write_text(f"#!{sys.executable}\n{code}")
        (folder / name).chmod(0o755)
    return os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])


def test_the_comments_lines_fetch_both_wheels_and_fail_the_same_case(hub, pr, action, job, plain, tmp_path):
    config("[run]\nmin_launches = 6", CASES)
    Path(".github/workflows").mkdir()
    Path(".github/workflows/ci.yml").write_text(WORKFLOW)
    run, quick = hub.add_run(pr), package("base").read_bytes()
    hub.add_artifact(hub.add_run(event="push", head_sha=pr.base_sha), "wheel", {NAME: quick})
    slow = package("head", "float(os.environ['PAUSE'])").read_bytes()
    hub.add_artifact(run, "wheel", {f"dist/{NAME}": slow, "setup.py": "raise SystemExit"})
    event = "pull_request", events.pull_request(pr)
    inputs = {"head_artifact": "wheel", "container": "false", "env": "PAUSE=0.0213", "budget": "1ms"}
    step = action(*event, {"GITHUB_RUN_ID": run.id}, **inputs)
    assert step.outputs["verdict"] == "fail", step.log
    job(*event, "publish", step.outputs["results"], GITHUB_RUN_ID=run.id)
    command = command_in(pr.comments[0].body)
    assert command_in(step.summary) == command
    page = Path(step.outputs["page"]).read_text()
    assert html.unescape(re.search(r'<code class="command">(.*?)</code>', page, re.S)[1]) == command
    assert "PAUSE=0" not in pr.comments[0].body + Path(step.outputs["results"]).read_text()

    # A later attempt's wheel, of the same name, is not the one that was measured.
    hub.add_artifact(run.rerun(), "wheel", {NAME: quick})
    shutil.copytree(".github", "fresh/.github")
    shutil.copy("bench.py", "fresh")
    env = os.environ | {"PATH": programs(tmp_path / "bin"), "GH_TOKEN": hub.token}

    def paste(**variables):
        return subprocess.run(
            ["sh", "-c", command], cwd="fresh", env=env | variables, capture_output=True, text=True
        )

    assert "PAUSE: set it as in the run" in paste().stderr
    assert not Path("fresh/speed-stats.json").exists()
    again = paste(PAUSE="0.0213")
    assert again.returncode == 1, again.stderr
    assert re.search(r"\| step \| ❌ fail.*%", again.stdout), again.stdout


@pytest.fixture
def measure(action, pr, plain):
    def step(**inputs):
        done = action("pull_request", events.pull_request(pr), command="measure", container="false", **inputs)
        return done, load_results(Path(done.outputs["results"]))

    return step


def test_a_requirement_is_kept_and_a_path_of_the_runner_is_asked_for(measure, monkeypatch):
    monkeypatch.setattr("bot.action.places.relay", lambda *_, **__: Ended(1, "broken"))
    step, _ = measure(head=package("head"), base="pkg==0.9", reference="none")
    assert (
        '--head="${HEAD_BUILD:?set it to the build of head}" --base=pkg==0.9 --reference=none' in step.summary
    )
    assert "It cannot fetch head: first set HEAD_BUILD" in step.summary


@pytest.mark.parametrize(
    ("said", "setting", "device"),
    [
        (PREPARED_PLAIN, "auto", "cpu"),
        (PREPARED_PLAIN, "cuda", "cuda"),
        (f"{PREPARED_PLAIN}\n{PREPARED}", "auto", "cuda"),
    ],
)
def test_only_what_needs_no_framework_leaves_the_runners_gpu(measure, monkeypatch, said, setting, device):
    lines = []
    nvml.install(monkeypatch, nvml.Card())
    config(f'[run]\ndevice = "{setting}"', CASES)
    monkeypatch.setattr(
        "bot.action.places.relay", lambda line, *_, **__: lines.append(line) or Ended(0, said)
    )
    _, results = measure(head=package("head"))
    assert (results.machine.device, results.invocation.device) == (device, device)
    assert [line[4] for line in lines[-2:] if f"--device={device}" in line] == ["prepare", "run"]


def test_prepare_says_that_no_framework_is_needed_only_if_base_needs_none_either(cli, plain):
    def last_line(base):
        return cli("prepare", f"--head={package('head')}", f"--base={base}").err.splitlines()[-1]

    assert last_line(package("base", "0")) == PREPARED_PLAIN
    # An interpreter is not started, so it may hold one.
    assert last_line(sys.executable) == PREPARED
