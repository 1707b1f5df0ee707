"""The checks under the real frameworks, sound and with planted faults. `cuda` is mapped onto the CPU."""

import pytest

from testbed.cuda import with_cuda
from testbed.planting import Edit, with_edits, with_startup_code
from testbed.releases import ONEFLOW, TORCH
from tests.support import nvml
from tests.support.frameworks import REAL

pytestmark = REAL


@pytest.fixture
def mapped(environment, tmp_path, monkeypatch):
    def install(cards, total=8 << 30):
        monkeypatch.setattr("bot.doctor.bench.disturbances", lambda _: [])
        each = [nvml.MappedCard(f"GPU-{index}", folder=tmp_path, total=total) for index in range(cards)]
        nvml.install(monkeypatch, *each)
        return with_cuda(environment(TORCH).python, tmp_path, memory=total)

    return install


def test_two_mapped_cards_pass(doctor, mapped, images):
    names = ["NVML", "compute mode", "build", "long kernel on a side stream", "loader", "locked card"]
    names += ["long kernel on rank 1", "DDP", "memory"]
    ran = doctor(mapped(2), names, f"--images={images}")
    assert (ran.code, ran.statuses) == (0, dict.fromkeys(names, "ok")), ran.out
    assert "after CUDA had started" in ran.checks["loader"]["said"]
    assert ran.file["head"]["framework"] == "torch"
    assert all(case["launches"] for case in ran.checks["memory"]["cases"])


def test_one_small_card_is_filled_and_left_clean(doctor, mapped, monkeypatch):
    monkeypatch.setattr("bot.doctor.sides._shared_files", set)  # Other tests use /dev/shm too.
    ran = doctor(mapped(1, total=700 << 20), ["DDP", "full card", "SIGTERM"])
    assert ran.statuses == {"DDP": "skipped", "full card": "ok", "SIGTERM": "ok"}, ran.out
    assert ran.checks["SIGTERM"]["said"].startswith("3 processes")


def test_an_adapter_that_does_not_wait_and_ranks_that_do_not_meet_fail(doctor, environment, tmp_path):
    adapter = "speed_stats_worker.frameworks.oneflow"
    edits = [
        Edit(adapter, "self.lib._oneflow_internal.eager.Sync()", "pass"),
        Edit(adapter, "self.lib.nn.parallel.DistributedDataParallel(model)", "model"),
    ]
    names = ["long kernel on rank 1", "DDP"]
    ran = doctor(with_edits(environment(ONEFLOW).python, edits, tmp_path), names, "--device=cpu")
    assert (ran.code, ran.statuses) == (1, dict.fromkeys(names, "failed")), ran.out
    assert "was timed at" in ran.out and "the weights moved" in ran.out


def test_a_python_without_timm_is_not_the_machines_fault(doctor, environment, tmp_path, images):
    python = with_startup_code(environment(TORCH).python, "import sys; sys.modules['timm'] = None", tmp_path)
    ran = doctor(python, ["loader"], "--device=cpu", f"--images={images}")
    assert ran.code == 0, ran.out
    assert "lacks timm" in ran.checks["loader"]["said"]
