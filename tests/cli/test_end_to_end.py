import re
from pathlib import Path

import pytest

from bot.model.results import load_results
from testbed.hub import events
from testbed.releases import ONEFLOW, TORCH, real_wheel
from tests.support import nvml
from tests.support.builds import SMALL, oldest_python, planted
from tests.support.files import case_table, config
from tests.support.frameworks import REAL

pytestmark = REAL

ONE_LAUNCH = '[run]\ndevice = "cpu"\nmax_launches = 1'
DDP = case_table("ddp", shape=SMALL, params=", world_size = 2")
LOADER = (
    '[[case]]\nname = "loader"\nworkload = "swin_dataloader"\nparams = { batch_size = 4, num_workers = 2 }'
)


def test_real_oneflow_and_pytorch_through_publish(cli, job, pr, monkeypatch):
    # Or other programs on this machine would make the missed threshold unsure.
    monkeypatch.setattr("bot.machine.monitor.MIN_SECONDS", float("inf"))
    config(ONE_LAUNCH, case_table("single", "min_relative_speed = 100", SMALL), DDP, LOADER)
    shared_memory = set(Path("/dev/shm").iterdir())
    assert cli("run", "--out", "out/results.json").code == 1
    assert set(Path("/dev/shm").iterdir()) <= shared_memory

    results = load_results(Path("out/results.json"))
    head, reference = results.sides["head"], results.sides["reference"]
    assert f"{head.framework}=={head.version}" == ONEFLOW
    assert f"{reference.framework}=={reference.version}".startswith(TORCH)
    assert head.commit and head.path.endswith("site-packages/oneflow")
    for case in results.cases:
        (launch,) = case.launches
        assert len(launch["head"]) == len(launch["reference"]) >= 2
        (ours,), (theirs,) = case.usage["head"], case.usage["reference"]
        assert case.name == "loader" or ours.first_loss == pytest.approx(theirs.first_loss, rel=2e-3)
        assert min(ours.resident_bytes, theirs.resident_bytes) > 100 << 20

    assert job("pull_request", events.pull_request(pr), "publish", "out/results.json").code == 1
    comment, notice = (comment.body for comment in pr.comments)
    assert "Speed stats: ❌ 1 of 3 cases failed (on a CPU)" in comment
    assert "PyTorch swin dataloader time: " in comment
    assert "ddp, world size=2)" in comment
    assert notice == "Speed test failed: single. PR label automerge has been removed"
    assert pr.labels == []


def test_a_real_wheel_on_python_3_7_beside_pytorch_1_13(cli):
    python = oldest_python()
    config(ONE_LAUNCH, case_table("single", shape=SMALL), DDP, LOADER)
    ran = cli("run", "--head", real_wheel(python).parent, "--reference", "torch==1.13.1", "--format=json")
    assert set(ran.verdicts.values()) == {"measured"}, ran.out
    sides = load_results(Path("speed-stats.json")).sides
    assert sides["head"].python.startswith(f"{python}.")
    assert sides["reference"].version.startswith("1.13.1")


def test_a_source_tree_as_base_and_a_pytorch_interpreter_as_head(cli, environment, images):
    tree = Path("tree/python").absolute()
    tree.mkdir(parents=True)
    for name in ("oneflow", "oneflow.libs"):
        (tree / name).symlink_to(environment(ONEFLOW).packages / name)
    Path("own/cats").mkdir(parents=True)
    Path("own/cats/1.jpg").symlink_to(next(images.glob("*/*.jpg")))
    config('[run]\ndevice = "cpu"\nbudget = "1ms"', LOADER)
    ran = cli("run", "--head", environment(TORCH).python, "--base=tree", "--reference=none", "--images=own")
    results = load_results(Path("speed-stats.json"))
    assert set(results.cases[0].launches[0]) == {"head", "base"}, ran.out
    assert results.sides["head"].framework == "torch"
    assert results.sides["base"].path == str(tree / "oneflow")


def test_a_build_that_cannot_use_the_gpu_is_an_error_and_ddp_needs_two(cli, monkeypatch):
    nvml.install(monkeypatch, nvml.Card())
    config("[run]\nmax_launches = 1", case_table("single", shape=SMALL), DDP, LOADER)
    ran = cli("run", "--reference=none", "--format=json")
    assert ran.verdicts == {"single": "error", "ddp": "skipped", "loader": "measured"}
    assert "cannot use CUDA here" in ran.out
    assert load_results(Path("speed-stats.json")).machine.gpu_name == "GeForce GTX 1080"


def test_a_slowdown_planted_in_oneflow_fails_even_with_no_budget(cli, environment):
    config(case_table(shape=SMALL, params=", backward = false"))
    sides = ["--head", planted(environment, "time.sleep(0.3)"), "--base", ONEFLOW, "--reference=none"]
    ran = cli("run", *sides, "--device=cpu", "--budget=1ms", "--format=json")
    assert (ran.code, ran.verdicts) == (1, {"step": "fail"})
    assert len(load_results(Path("speed-stats.json")).cases[0].launches) == 5
    assert cli("report", "speed-stats.json", "--format=json").json == ran.json


def test_calibrate_measures_a_build_against_itself(cli):
    config(case_table(shape=SMALL, params=", backward = false"))
    ran = cli("calibrate", "--device=cpu", "--budget=1ms")
    assert ran.code == 0
    assert re.search(r"\| step +\| 3 in \d+ s +\| [\d.]+% +\| none +\| 5.0% ", ran.out)
    sides = load_results(Path("calibration.json")).sides
    assert sides["head"] == sides["base"]
