"""The profile pass on the real frameworks, with slowdowns far beyond any machine's noise."""

import re
import shlex
import time
from dataclasses import replace
from pathlib import Path

import pytest

from bot.config.schema import RunConfig
from bot.measure import profiling
from bot.measure.pace import Pace, Turn
from bot.measure.task import Task
from bot.measure.workers.pool import Pool
from bot.verdict.attribution import attribute
from testbed.planting import Edit, with_edits
from testbed.releases import ONEFLOW, TORCH, real_wheel
from tests.support.builds import oldest_python
from tests.support.files import config
from tests.support.frameworks import REAL

pytestmark = REAL

WORKLOAD = """
import numpy as np

def build(framework, params):
    nn = framework.lib.nn
    relu = type(params.get("name", "ReLU"), (nn.ReLU,), {})
    model = framework.model(nn.Sequential(nn.Linear(8, 8), relu(), nn.Linear(8, 8)))
    optimizer = framework.lib.optim.SGD(model.parameters(), lr=1e-6)
    x = framework.tensor(np.ones((4, 8), np.float32))

    def step():
        optimizer.zero_grad()
        model(x).sum().backward()
        optimizer.step()

    return step
"""
RELU = "oneflow.nn.modules.activation", "return flow._C.relu(x, self.inplace)"
TORCH_RELU = "torch.nn.modules.activation", "return F.relu(input, inplace=self.inplace)"


def before(place, code):
    module, line = place
    return Edit(module, line, f"{code}; {line}")


@pytest.fixture
def profile(environment, tmp_path, monkeypatch):
    monkeypatch.setattr(profiling, "LAUNCHES", 1)
    monkeypatch.setattr(profiling, "SECONDS", {"trace": 0, "operators": 0})
    monkeypatch.setattr(profiling, "MIN_ROUNDS", {"trace": 12, "operators": 3})
    (tmp_path / "small.py").write_text(WORKLOAD)

    def run(build, *edits, task=None, world_size=1, seconds=300):
        base = environment(build)
        head = replace(base, python=with_edits(base.python, edits, tmp_path))
        pool = Pool({"head": head, "base": base}, [], RunConfig(timeout="60min"))
        task = task or Task(f"{tmp_path}/small.py:build", {}, "cpu")
        got = profiling.profile_case(pool, task, world_size, Pace(Turn(), 0, 1), time.monotonic() + seconds)
        assert pool.ranks_alive() == 0
        return got

    return run


@pytest.fixture
def oldest_oneflow():
    return str(real_wheel(oldest_python()))


@pytest.mark.usefixtures("profile")
def test_the_comment_names_the_place_in_an_own_workload_and_gives_the_command(cli, environment, tmp_path):
    config('[[case]]\nname = "it\'s mine"\nworkload = "small.py:build"\nparams = { name = "@all|<b>" }')
    head = with_edits(environment(ONEFLOW).python, [before(RELU, "import time; time.sleep(0.2)")], tmp_path)
    ran = cli("run", "--head", head, "--base", ONEFLOW, "--reference=none", "--device=cpu", "--budget=60min")
    assert ran.code == 1
    assert "|\n|:--|--:|--:|--:|\n| layer `@all\\|<b>` | " in ran.out
    assert cli("report", "speed-stats.json").out == ran.out
    _, *arguments = shlex.split(re.search("(?m)^(speed-stats run .+)", ran.out)[1])
    assert cli(*arguments, "--list", "--device=cpu").out.startswith("it's mine ")


def test_asynchronous_work_in_a_layers_backward_under_ddp(profile, oldest_oneflow, monkeypatch):
    monkeypatch.setattr("bot.measure.call_tree.NEGLIGIBLE", 0)  # The optimizer can be, beside the sines.
    hook = "x = x.clone(); x.register_hook(lambda grad: (flow.ones(10**7).sin().sin().sin().sin(), grad)[1])"
    said = attribute(profile(oldest_oneflow, before(RELU, hook), world_size=2))
    assert said.places[0].name == "ReLU backward"
    phases = ["forward", "backward", "wait for other ranks", "optimizer", "rest"]
    assert [phase.name for phase in said.phases] == phases


def test_collation_for_loader_workers(profile, images, oldest_oneflow):
    collate = "oneflow.utils.data._utils.collate", "return flow._C.stack(batch, dim=0)"
    task = Task("swin_dataloader", {"images": str(images), "batch_size": 1, "num_workers": 2}, "cpu")
    shared_memory = set(Path("/dev/shm").glob("ofshm_*"))
    said = attribute(profile(oldest_oneflow, before(collate, "import time; time.sleep(0.4)"), task=task))
    assert (said.places[0].kind, said.places[0].name) == ("function", "collate.default_collate")
    assert set(Path("/dev/shm").glob("ofshm_*")) <= shared_memory


def test_a_wrapper_is_placed_in_the_layer_that_it_wraps(profile):
    wrapper = (
        "def slow(*given, real=ReLU.forward):\n    __import__('time').sleep(0.05)\n    return real(*given)\n"
        "ReLU.forward = slow\nclass ReLU6("
    )
    place = attribute(profile(ONEFLOW, Edit(RELU[0], "class ReLU6(", wrapper))).places[0]
    assert (place.name, place.layer) == ("activation.slow", "ReLU")
    assert re.fullmatch(r"oneflow/nn/modules/activation\.py:\d+", place.source)


def test_a_graphs_time_is_told_from_the_python_around_it(profile):
    params = {"input_shape": [1, 3, 32, 32], "backward": True, "graph": True}
    calls = profile(ONEFLOW, task=Task("squeezenet1_1", params, "cpu")).calls
    turn = calls.launches[0]["head"][-1]
    longest = calls.frames[turn.index(max(turn))]
    assert (longest.kind, calls.frames[longest.parent].name) == ("graph", "Graph.__run")


def test_pytorch_adds_its_profilers_operators(profile):
    # One small tensor, or filling it could cost more than the sines.
    got = profile(TORCH, before(TORCH_RELU, "[*map(torch.sin_, [torch.ones(10**6)] * 500)]"))
    assert attribute(got).places[0].name.startswith("ReLU")
    assert got.operators.frames[0].name == "aten::sin_"


def test_a_profiler_that_aborts_leaves_the_trace(profile):
    got = profile(
        TORCH,
        Edit("torch.profiler", "def _optimizer_post_hook", "profile = os.abort\ndef _optimizer_post_hook"),
    )
    assert got.calls.frames
    assert not got.operators.frames


def test_a_step_that_hangs_ends_at_the_deadline(profile):
    assert not profile(ONEFLOW, before(RELU, "import time; time.sleep(3600)"), seconds=5).calls.frames
