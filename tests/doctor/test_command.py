"""The exit code, the lines and the file, whatever the checks do."""

import json
import signal
import sys
from pathlib import Path

import pytest

from bot.action.log import Ended
from bot.doctor.examine import CHECKS
from bot.doctor.report import Checked, Diagnosis, Outcome
from testbed.hub import events
from testbed.planting import with_startup_code
from tests.action.conftest import action, runner  # noqa: F401
from tests.support import nvml
from tests.support.files import ROOT


@pytest.fixture
def head(tmp_path, monkeypatch):
    """A PyTorch that tells a secret, and lacks a module."""
    nvml.install(monkeypatch)
    python = with_startup_code(Path(sys.executable), "", tmp_path)
    said = "print(os.environ.get('KEY'), 'https://me:hunter2@example.org/')"
    (python.parent / "torch.py").write_text(f"import os; {said}; import absent")
    return python


def answer(status):
    return lambda _: Outcome(status=status, said="so it is")


def test_exit_0_needs_every_check_and_a_crash_spares_the_other_checks(doctor, head):
    ran = doctor(head, {"a": answer("ok"), "b": answer("skipped")})
    assert ran.code == 0 and "This machine measures rightly" in ran.out
    ran = doctor(head, {"a": answer("ok"), "b": answer("undecided")})
    assert ran.code == 1 and "not every check could be decided: 1 ok, 1 undecided" in ran.out
    ran = doctor(head, {"a": lambda _: 1 / 0, "b": answer("ok")})
    assert (ran.code, ran.statuses) == (1, {"a": "failed", "b": "ok"})
    assert "ZeroDivisionError" in ran.checks["a"]["output"]


def test_a_stopped_run_leaves_its_file(doctor, head):
    ran = doctor(head, {"a": answer("ok"), "b": lambda _: signal.raise_signal(signal.SIGTERM), "c": None})
    assert (ran.code, ran.file["finished"], ran.statuses) == (143, False, {"a": "ok", "b": "undecided"})


def test_a_check_that_never_ends_is_cut_off(doctor, head, monkeypatch):
    monkeypatch.setattr("bot.doctor.examine.SECONDS", 0.05)
    ran = doctor(head, {"a": lambda _: signal.pause(), "b": answer("ok")})
    assert (ran.code, ran.statuses) == (1, {"a": "undecided", "b": "undecided"})


def test_a_broken_build_is_named_and_no_secret_is_kept(doctor, head):
    ran = doctor(head, ["build", "memory"], "--env=KEY=s3cr3t-value")
    assert (ran.code, ran.statuses) == (1, {"build": "failed", "memory": "skipped"})
    assert "lacks absent, which is no fault of the machine. Fix: install absent there." in ran.out
    assert ran.checks["build"]["output"].startswith("*** https://example.org/")


def test_a_lost_gpu_fails(doctor, head):
    ran = doctor(head, [], "--device=cuda")
    assert (ran.code, ran.statuses) == (1, {"NVML": "failed"})


def test_every_check_is_documented():
    text = (ROOT / "docs/doctor.md").read_text().replace("1 and 16", "1 | turns at batch 16")
    assert [name for name in CHECKS if f"| {name} |" not in text] == []


def test_the_action_runs_the_command_and_keeps_its_file(action, pr, head):  # noqa: F811
    Path("c.toml").write_text('[run]\ndevice = "cpu"\n[[case]]\nname = "a"\nworkload = "tiny_ops"')
    inputs = {"head": head, "container": "false", "config": "c.toml", "env": "KEY=s3cr3t-value"}
    step = action("pull_request", events.pull_request(pr), command="doctor", **inputs)
    assert step.code == 1 and "FAILED    build: head's Python lacks absent" in step.log
    assert step.outputs["artifact"].startswith("speed-stats-doctor-")
    kept = json.loads(Path(step.outputs["results"]).read_text())
    assert kept["finished"] and [check["name"] for check in kept["checks"]] == list(CHECKS)
    assert kept["checks"][2]["output"].startswith("***")


@pytest.mark.parametrize(("leaves", "ends", "code"), [(True, 0, 0), (True, 137, 1), (False, 0, 1)])
def test_the_action_passes_only_on_a_whole_file(action, pr, head, monkeypatch, leaves, ends, code):  # noqa: F811
    def run(_self, _arguments, out, _verb):
        if leaves:
            Diagnosis(finished=True, checks=[Checked(name="a", status="ok", said="so")]).save(out)
        return Ended(ends, "")

    monkeypatch.setattr("bot.action.places.Direct.prepare", lambda *_: Ended(0, ""))
    monkeypatch.setattr("bot.action.places.Direct.run", run)
    step = action("pull_request", events.pull_request(pr), command="doctor", container="false")
    assert step.code == code and Path(step.outputs["results"]).exists()
