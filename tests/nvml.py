"""A stand-in for the NVML library, behind the real `pynvml` names and errors."""

from dataclasses import dataclass
from types import SimpleNamespace

import pynvml


@dataclass
class Card:
    uuid: str = "GPU-aaaa"
    name: str = "GeForce GTX 1080"
    capability: tuple = (6, 1)
    used: int | None = 500 << 20


def install(monkeypatch, *cards, cuda=12040, init_error=None):
    def init():
        if init_error:
            raise pynvml.NVMLError(init_error)

    def memory(card):
        if card.used is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return SimpleNamespace(used=card.used)

    for name, function in {
        "nvmlInit": init,
        "nvmlSystemGetCudaDriverVersion": lambda: cuda,
        "nvmlSystemGetDriverVersion": lambda: "550.54",
        "nvmlDeviceGetCount": lambda: len(cards),
        "nvmlDeviceGetHandleByIndex": cards.__getitem__,
        "nvmlDeviceGetUUID": lambda card: card.uuid,
        "nvmlDeviceGetName": lambda card: card.name,
        "nvmlDeviceGetCudaComputeCapability": lambda card: card.capability,
        "nvmlDeviceGetMemoryInfo": memory,
        # As in a container: the host's process ids, which match none of ours.
        "nvmlDeviceGetComputeRunningProcesses": lambda _: [SimpleNamespace(pid=2**22 + 1, usedGpuMemory=0)],
    }.items():
        monkeypatch.setattr(pynvml, name, function)
