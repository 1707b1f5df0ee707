"""A stand-in for the NVML library, behind the real `pynvml` names and errors."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pynvml

from testbed.cuda import holders


@dataclass
class Card:
    uuid: str = "GPU-aaaa"
    name: str = "GeForce GTX 1080"
    capability: tuple = (6, 1)
    used: int | None = 500 << 20
    mhz: int | None = 1800
    celsius: int = 60
    reasons: int = 0
    # As in a container: the host's process ids, which match none of ours.
    pids: tuple = ()
    total: int = 8 << 30
    mode: int = pynvml.NVML_COMPUTEMODE_DEFAULT
    # The cards that MIG has split it into.
    instances: tuple = ()
    # What each of `pids` holds.
    each_holds: int | None = None


class MappedCard(Card):
    """Shows the processes of `testbed.cuda.with_cuda` that were given the same folder."""

    def __init__(self, uuid="GPU-aaaa", *, folder, **more):
        self.folder = folder
        super().__init__(uuid, **more)

    used = property(lambda self: sum(holders(self.folder, self.uuid).values()), lambda *_: None)
    pids = property(lambda self: tuple(holders(self.folder, self.uuid)), lambda *_: None)


def install(monkeypatch, *cards, cuda=12040, init_error=None):
    def init():
        if init_error:
            raise pynvml.NVMLError(init_error)

    def memory(card):
        if card.used is None or card.instances:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return SimpleNamespace(used=card.used, total=card.total)

    def clock(card, _kind):
        if card.mhz is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return card.mhz

    parents = {instance.uuid: (instance, card) for card in cards for instance in card.instances}
    monkeypatch.setattr("bot.machine.gpu_lock.FOLDER", Path.cwd())
    for name, function in {
        "nvmlInit": init,
        "nvmlSystemGetCudaDriverVersion": lambda: cuda,
        "nvmlSystemGetDriverVersion": lambda: "550.54",
        "nvmlDeviceGetCount": lambda: len(cards),
        "nvmlDeviceGetHandleByIndex": cards.__getitem__,
        "nvmlDeviceGetHandleByUUID": lambda uuid: parents[uuid][0],
        "nvmlDeviceGetDeviceHandleFromMigDeviceHandle": lambda instance: parents[instance.uuid][1],
        "nvmlDeviceGetMigMode": lambda card: [int(bool(card.instances))] * 2,
        "nvmlDeviceGetComputeMode": lambda card: card.mode,
        "nvmlDeviceGetUUID": lambda card: card.uuid,
        "nvmlDeviceGetName": lambda card: card.name,
        "nvmlDeviceGetCudaComputeCapability": lambda card: card.capability,
        "nvmlDeviceGetMemoryInfo": memory,
        "nvmlDeviceGetClockInfo": clock,
        "nvmlDeviceGetTemperature": lambda card, _sensor: card.celsius,
        "nvmlDeviceGetCurrentClocksThrottleReasons": lambda card: card.reasons,
        "nvmlDeviceGetComputeRunningProcesses": lambda card: [
            SimpleNamespace(pid=pid, usedGpuMemory=card.each_holds) for pid in card.pids
        ],
    }.items():
        monkeypatch.setattr(pynvml, name, function)
