"""Finds the GPUs that a run may use, through NVML."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import pynvml

from bot.errors import BotError, InputError
from bot.machine.gpu import Gpu
from bot.model.fields import Device
from bot.model.results import Machine

_NO_GPU = (pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, pynvml.NVML_ERROR_DRIVER_NOT_LOADED)


@dataclass(frozen=True)
class Host:
    gpus: list[Gpu] = field(default_factory=list)
    driver: str | None = None
    cuda_version: float = 0.0

    @property
    def device(self) -> Device:
        return "cuda" if self.gpus else "cpu"

    def gpus_for(self, world_sizes: Iterable[int]) -> list[Gpu]:
        return self.gpus[: max(world_sizes, default=1)]

    def obstacle(self, world_size: int, sides: int) -> str | None:
        """Why this runner cannot keep that many sides on its GPUs, and the fix."""
        for gpu in self.gpus[:world_size]:
            card = f"this runner's {gpu.name}"
            if gpu.compute_mode == "prohibited" or (gpu.compute_mode == "exclusive" and sides > 1):
                return (
                    f"{card} is in {gpu.compute_mode} compute mode, so the sides cannot take turns on it. "
                    f"On the runner, run: sudo nvidia-smi -i {gpu.uuid} -c DEFAULT"
                )
            if gpu.mig == "split":
                return (
                    f"{card} is split by MIG. Set CUDA_VISIBLE_DEVICES to one of the instances "
                    "that nvidia-smi -L lists, or turn MIG off"
                )
            if gpu.mig == "instance" and world_size > 1:
                return f"{card} is a MIG instance, and NCCL needs whole GPUs. Turn MIG off for this case"
        return None

    def describe(self) -> Machine:
        name = self.gpus[0].name if self.gpus else None
        return Machine(device=self.device, gpu_name=name, driver=self.driver, cpus=os.cpu_count())


def find_host(device: Device | Literal["auto"]) -> Host:
    host = Host() if device == "cpu" else _ask_nvml()
    if device == "cuda" and not host.gpus:
        raise InputError(
            "CUDA was asked for, but NVML finds no GPU. Check nvidia-smi, CUDA_VISIBLE_DEVICES and, "
            "in a container of your own, --gpus. To measure the CPU, set --device or run.device to cpu."
        )
    return host


def _ask_nvml() -> Host:
    try:
        pynvml.nvmlInit()
        cuda = pynvml.nvmlSystemGetCudaDriverVersion()
        return Host(_visible_gpus(), pynvml.nvmlSystemGetDriverVersion(), cuda // 1000 + cuda % 1000 / 100)
    except pynvml.NVMLError as error:
        if error.value in _NO_GPU:
            return Host()
        raise BotError(
            f"This machine has an NVIDIA driver, but NVML failed: {error}. "
            "Mend it until nvidia-smi works, or set --device or run.device to cpu."
        ) from None


def _visible_gpus() -> list[Gpu]:
    handles = [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(pynvml.nvmlDeviceGetCount())]
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if wanted is None:
        return [_gpu(handle, handle) for handle in handles]
    visible = []
    for entry in map(str.strip, wanted.split(",")):
        if entry.startswith("MIG-"):
            instance = pynvml.nvmlDeviceGetHandleByUUID(entry)
            visible.append(_gpu(instance, pynvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle(instance)))
            continue
        matches = [
            handle
            for index, handle in enumerate(handles)
            if entry == str(index)
            or (entry.startswith("GPU-") and pynvml.nvmlDeviceGetUUID(handle).startswith(entry))
        ]
        if len(matches) != 1:
            break  # CUDA too ignores everything from the first entry that it does not know.
        visible.append(_gpu(matches[0], matches[0]))
    return visible


def _gpu(handle: Any, card: Any) -> Gpu:
    major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(card)
    return Gpu(handle, pynvml.nvmlDeviceGetUUID(handle), pynvml.nvmlDeviceGetName(handle), major + minor / 10)
