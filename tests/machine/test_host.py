from pathlib import Path

import pynvml
import pytest

from bot.builds.environments import Environment
from bot.builds.pins import default_reference
from bot.builds.variables import portable_variables
from bot.config.schema import Case
from bot.errors import BotError
from bot.machine.host import find_host
from bot.machine.ledger import Ledger
from bot.measure.session import begin
from bot.measure.workers.command import worker_variables
from tests.support import nvml


def test_without_a_driver_auto_is_the_cpu_and_cuda_is_an_error(monkeypatch, cli):
    nvml.install(monkeypatch, init_error=pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)
    assert find_host("auto").device == "cpu"
    ran = cli("run", "--device", "cuda")
    assert (ran.code, "NVML finds no GPU" in ran.err) == (2, True)


def test_a_broken_driver_is_never_a_quiet_cpu_run(monkeypatch):
    nvml.install(monkeypatch, init_error=pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH)
    with pytest.raises(BotError, match="nvidia-smi"):
        find_host("auto")


@pytest.mark.parametrize(
    ("visible", "expected"),
    [("1,0", "GPU-bbbb,GPU-aaaa"), ("GPU-bb", "GPU-bbbb"), ("0,7,1", "GPU-aaaa"), ("", "")],
)
def test_workers_get_the_visible_gpus_by_uuid(monkeypatch, visible, expected):
    nvml.install(monkeypatch, nvml.Card(), nvml.Card("GPU-bbbb"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    variables = worker_variables(Environment("torch", Path(), Path(), []), find_host("auto").gpus, {})
    assert variables["CUDA_VISIBLE_DEVICES"] == expected


def test_a_worker_inherits_no_token(monkeypatch):
    for name in (
        "GITHUB_TOKEN",
        "ACTIONS_RUNTIME_TOKEN",
        "UV_INDEX_URL",
        "ONEFLOW_OSS_KEY_ID",
        "NCCL_P2P_DISABLE",
    ):
        monkeypatch.setenv(name, "marked")
    variables = worker_variables(Environment("torch", Path(), Path(), []), [], {"OWN": "marked"})
    assert {name for name, value in variables.items() if value == "marked"} == {"NCCL_P2P_DISABLE", "OWN"}


@pytest.mark.parametrize(
    ("capability", "cuda", "torch"),
    [
        ((9, 0), 13000, "2.16.0"),
        ((9, 0), 12040, "2.10.0"),
        ((7, 0), 13000, "2.10.0"),
        ((6, 1), 13000, "2.7.1"),
        ((6, 1), 11040, "2.0.1"),
    ],
)
def test_the_reference_is_the_newest_that_suits_gpu_and_driver(monkeypatch, capability, cuda, torch):
    nvml.install(monkeypatch, nvml.Card(capability=capability), cuda=cuda)
    assert default_reference(find_host("auto")) == f"torch=={torch}"


def test_the_container_gets_the_settings_that_mean_the_same_there(monkeypatch):
    kept = {"NCCL_DEBUG": "INFO", "CUDA_MODULE_LOADING": "LAZY", "ONEFLOW_DEBUG_MODE": "1"}
    others = {
        "NCCL_SOCKET_IFNAME": "eth0",
        "CUDA_HOME": "/usr/cuda",
        "NVIDIA_VISIBLE_DEVICES": "all",
        "LANG": "C",
    }
    monkeypatch.setattr("os.environ", kept | others | {"CUDA_VISIBLE_DEVICES": "1", "ONEFLOW_CI_TOKEN": "x"})
    assert portable_variables() == kept


def test_nccl_and_the_kernel_cache_get_defaults_that_the_runner_can_change(monkeypatch):
    nvml.install(monkeypatch, nvml.Card())
    arguments = Environment("torch", Path(), Path(), []), find_host("auto").gpus, {}
    variables = worker_variables(*arguments)
    assert (variables["NCCL_CUMEM_HOST_ENABLE"], variables["CUDA_CACHE_MAXSIZE"]) == ("0", "4294967296")
    monkeypatch.setenv("NCCL_CUMEM_HOST_ENABLE", "1")
    assert worker_variables(*arguments)["NCCL_CUMEM_HOST_ENABLE"] == "1"


def test_one_instance_of_a_split_card_can_be_measured(monkeypatch):
    nvml.install(monkeypatch, nvml.Card(instances=(nvml.Card("MIG-a", used=7), nvml.Card("MIG-b"))))
    assert "Set CUDA_VISIBLE_DEVICES to one of the instances" in find_host("auto").obstacle(1, 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "MIG-a,MIG-b")
    host = find_host("auto")
    assert (host.obstacle(1, 2), host.gpus[0].used_bytes()) == (None, 7)
    assert "NCCL needs whole GPUs" in host.obstacle(2, 2)


def test_a_card_in_exclusive_mode_takes_one_side(monkeypatch):
    nvml.install(monkeypatch, nvml.Card(mode=pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS))
    assert find_host("auto").obstacle(1, sides=1) is None


def test_a_gpu_that_no_pin_suits_is_explained(monkeypatch):
    nvml.install(monkeypatch, nvml.Card(capability=(3, 5)))
    with pytest.raises(BotError, match="--reference none"):
        default_reference(find_host("auto"))


def test_the_default_head_is_refused_on_a_gpu_that_it_has_no_code_for(monkeypatch, cli):
    nvml.install(monkeypatch, nvml.Card(name="H100", capability=(9, 0)))
    ran = cli("run")
    assert (ran.code, "no code for a H100" in ran.err) == (2, True)


def test_each_side_is_charged_its_own_gpu_memory_even_in_a_container(monkeypatch):
    card = nvml.Card()
    nvml.install(monkeypatch, card)
    head, reference = (Ledger([find_host("auto").gpus[0].used_bytes]) for _ in range(2))

    def allocate(side, amount):
        with side.turn():
            card.used += amount

    allocate(head, 300)
    allocate(reference, 1000)
    card.used += 5000  # Another user of the card, between turns.
    allocate(head, 700)
    allocate(head, -900)
    assert (head.take_peak(), reference.take_peak()) == (1000, 1000)
    allocate(head, 50)
    assert head.take_peak() == 150


def test_memory_that_cannot_be_read_is_unknown(monkeypatch):
    nvml.install(monkeypatch, nvml.Card(used=None))
    ledger = Ledger([find_host("auto").gpus[0].used_bytes])
    with ledger.turn():
        pass
    assert ledger.take_peak() is None


def test_a_case_with_more_ranks_than_gpus_is_skipped(monkeypatch):
    nvml.install(monkeypatch, nvml.Card())
    case = Case(name="ddp", workload="resnet50", params={"input_shape": [1, 3, 8, 8], "world_size": 2})
    assert begin([case], find_host("auto")).cases[0].skipped == "needs 2 GPUs and found 1"
