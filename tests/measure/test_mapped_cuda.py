"""The CUDA path under the real frameworks, with `cuda` mapped onto the CPU. No GPU takes part."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from bot.config.schema import RunConfig
from bot.machine.host import find_host
from bot.measure.workers.pool import Pool
from testbed.cuda import with_cuda
from testbed.cuda_inside import CONTEXT_BYTES
from testbed.releases import ONEFLOW, TORCH
from tests.support import nvml
from tests.support.frameworks import REAL

pytestmark = REAL

MIB = 1 << 20
WORKLOAD = """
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
