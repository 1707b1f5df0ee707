"""The CUDA path under the real frameworks, with `cuda` mapped onto the CPU. No GPU takes part."""

from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pynvml
import pytest

from bot.config.schema import RunConfig
from bot.machine.host import find_host
from bot.measure.workers.connection import Worker, WorkerFailed
from bot.measure.workers.pool import Pool
from bot.model.results import load_results
from testbed.cuda import with_cuda
from testbed.cuda_inside import CONTEXT_BYTES
from testbed.releases import ONEFLOW, TORCH
from tests.support import nvml
from tests.support.files import config
from tests.support.frameworks import REAL

pytestmark = REAL

MIB = 1 << 20
WORKLOAD = """
import os, pathlib, time
import numpy as np

def build(framework, params):
    lib = framework.lib
    model = framework.model(lib.nn.Linear(4, 4))
    inputs = framework.tensor(np.ones((2, 4), np.float32))
    block = lib.empty(params["mib"] << 18, device=framework.device)
    train = framework.eager_step(lambda: model(inputs).sum(), lib.optim.SGD(model.parameters(), lr=1e-3))

    def step(block=block):
        lib.cuda._sleep(3e7 * (framework.rank == framework.world_size - 1))
        if framework.name == "torch":
            framework.report("threads", lib.autograd.is_multithreading_enabled())
        return train()

    return step

def compiles(framework, params):
    for _ in range(params["kernels"]):
        pathlib.Path(os.environ["CUDA_CACHE_PATH"], "index").touch()
        time.sleep(0.1)
    time.sleep(params["then"])
    return int
"""


@pytest.fixture
def task(monkeypatch, tmp_path):
    nvml.install(monkeypatch, *(nvml.MappedCard(uuid, folder=tmp_path) for uuid in ("GPU-a", "GPU-b")))
    Path("work.py").write_text(WORKLOAD)
    return {"kind": "function", "workload": f"{tmp_path}/work.py:build", "device": "cuda"}


@contextmanager
def mapped(environment, world_size=1, **options):
    side = replace(environment, python=with_cuda(environment.python, Path.cwd(), **options))
    pool = Pool({"head": side}, find_host("cuda").gpus, RunConfig())
    try:
        yield pool.workers(["head"], world_size)["head"]
    finally:
        pool.close(pool.sides)


@pytest.mark.parametrize(("release", "world_size"), [(ONEFLOW, 1), (TORCH, 2)])
def test_late_work_is_in_the_sample_and_memory_is_charged_and_given_back(
    environment, task, release, world_size
):
    with mapped(environment(release), world_size) as worker:
        worker.ask("prepare", params={"mib": 512}, **task)
        assert min(worker.ask("time", count=2)[-1].seconds) >= 0.03
        worker.ask("release")
        assert worker.gpu_memory.take_peak() == pytest.approx(CONTEXT_BYTES + 512 * MIB, abs=MIB)
        assert worker.gpu_memory.held == pytest.approx([CONTEXT_BYTES] * world_size, abs=MIB)


@pytest.mark.parametrize("release", [ONEFLOW, TORCH])
def test_a_profile_sees_the_backward_pass_and_the_operators(environment, task, release):
    with mapped(environment(release)) as worker:
        worker.ask("prepare_profile", within=60, params={"mib": 1}, **task)
        assert any("Linear backward" in each for each in worker.ask("trace", within=60, steps=1)[0].stacks)
        assert worker.ask("operators", within=60, steps=1)[0].stacks
        if release == TORCH:
            assert worker.ask("release")[0].numbers["threads"]["value"] == 0
            graph = {"input_shape": [1, 3, 33, 33], "backward": False, "graph": True}
            with pytest.raises(WorkerFailed, match=r"CannotRun: torch\.compile needs"):
                worker.ask("prepare", kind="classifier", workload="resnet18", params=graph, device="cuda")


def test_compiling_kernels_is_no_hang(environment, task, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_CACHE_PATH", str(tmp_path))
    task["workload"] = f"{tmp_path}/work.py:compiles"
    with mapped(environment(ONEFLOW)) as worker:
        worker._timeout = 1
        worker.ask("prepare", params={"kernels": 20, "then": 0}, **task)
        (tmp_path / "index").unlink()
        with pytest.raises(WorkerFailed, match="hung"):
            worker.ask("prepare", params={"kernels": 0, "then": 60}, **task)


def test_a_case_on_the_cpu_gets_the_settings_of_a_machine_without_a_gpu(environment, task):
    pool = Pool({"head": environment(ONEFLOW)}, find_host("cuda").gpus, RunConfig())
    seen = []
    try:
        for device in ("cpu", "cuda"):
            variables = psutil.Process(
                pool.workers(["head"], 1, device)["head"]._family.leaders[0].pid
            ).environ()
            seen.append(
                (variables["CUDA_VISIBLE_DEVICES"], "ONEFLOW_VM_COMPUTE_ON_WORKER_THREAD" in variables)
            )
    finally:
        pool.close(pool.sides)
    assert seen == [("", True), ("GPU-a", False)]


@pytest.fixture
def run(cli, environment, task, tmp_path):
    def with_options(head, base):
        config(
            f'[run]\nbudget = "1ms"\n[[case]]\nname = "a"\nworkload = "{task["workload"]}"\nparams.mib = 512'
        )
        head, base = (with_cuda(environment(ONEFLOW).python, tmp_path, **each) for each in (head, base))
        return cli("run", "--head", head, "--base", base, "--reference=none", "--format=json")

    return with_options


def test_sides_that_overfill_the_card_are_measured_apart_whatever_the_error(run):
    card = {"memory": 1 << 30, "when_full": "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR"}
    run(card, card)
    (case,) = load_results(Path("speed-stats.json")).cases
    assert (case.apart, case.crashes, case.failures, set(case.launches[0])) == (
        True,
        [],
        {},
        {"head", "base"},
    )


def test_a_build_without_code_for_the_card_names_the_runner(run, cli):
    ran = run({"broken": "CUDA error: no kernel image is available for execution on the device"}, {})
    assert (ran.verdicts, ran.json["verdict"]) == ({"a": "skipped"}, "unsure")
    said = cli("report", "speed-stats.json").out
    assert "this runner's GPU cannot run head" in said
    assert "Build for compute capability 6.1" in said


def test_a_card_in_exclusive_mode_names_the_runner(run, cli, monkeypatch):
    nvml.install(monkeypatch, nvml.Card(mode=pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS))
    ran = run({}, {})
    assert (ran.verdicts, ran.json["verdict"]) == ({"a": "skipped"}, "unsure")
    assert "nvidia-smi -i GPU-aaaa -c DEFAULT" in cli("report", "speed-stats.json").out


def test_a_build_that_finds_no_gpu_says_so(environment, task):
    side = replace(environment(ONEFLOW), python=with_cuda(environment(ONEFLOW).python, Path.cwd()))
    with closing(Worker("head", side, 1, [], RunConfig())) as worker:
        worker.begin_loading()
        worker.finish_loading()
        with pytest.raises(WorkerFailed, match="cannot use CUDA here"):
            worker.ask("prepare", params={}, **task)
