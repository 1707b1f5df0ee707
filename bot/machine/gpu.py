"""Reads one GPU's memory and state, through NVML."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import pynvml

from bot.model.health import Throttle

_THROTTLES: dict[Throttle, int] = {
    "power cap": pynvml.nvmlClocksThrottleReasonSwPowerCap,
    "heat": pynvml.nvmlClocksThrottleReasonSwThermalSlowdown,
    # Not the bare HwSlowdown, which a change of power state sets too.
    "hardware": pynvml.nvmlClocksThrottleReasonHwThermalSlowdown
    | pynvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
}

ComputeMode = Literal["default", "exclusive", "prohibited"]
_MODES: dict[int, ComputeMode] = {
    pynvml.NVML_COMPUTEMODE_EXCLUSIVE_THREAD: "exclusive",
    pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS: "exclusive",
    pynvml.NVML_COMPUTEMODE_PROHIBITED: "prohibited",
}


@dataclass(frozen=True)
class GpuState:
    """None is what this card or driver does not tell."""

    mhz: int | None
    celsius: int | None
    throttled: list[Throttle]
    pids: set[int] | None
    # In use, but by none of those processes. Newer drivers do not list those of other containers.
    unlisted_bytes: int | None


@dataclass(frozen=True)
class Gpu:
    handle: Any
    uuid: str
    name: str
    capability: float

    @property
    def compute_mode(self) -> ComputeMode:
        return _MODES.get(self._ask(pynvml.nvmlDeviceGetComputeMode), "default")

    @property
    def mig(self) -> Literal["off", "split", "instance"]:
        """A card that MIG has split computes only through its instances."""
        if self.uuid.startswith("MIG-"):
            return "instance"
        current, _pending = self._ask(pynvml.nvmlDeviceGetMigMode) or (0, 0)
        return "split" if current == pynvml.NVML_DEVICE_MIG_ENABLE else "off"

    def total_bytes(self) -> int | None:
        memory = self._ask(pynvml.nvmlDeviceGetMemoryInfo)
        return None if memory is None else int(memory.total)

    def used_bytes(self) -> int | None:
        """For the whole device: in a container NVML cannot attribute memory to our processes."""
        memory = self._ask(pynvml.nvmlDeviceGetMemoryInfo)
        return None if memory is None else int(memory.used)

    def state(self) -> GpuState:
        # The older name, which drivers before 535 have too.
        reasons = self._ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons) or 0
        processes = self._ask(pynvml.nvmlDeviceGetComputeRunningProcesses)
        # An older driver lacks the version that the plain name stands for. Not every pynvml has this one.
        if processes is None and (older := getattr(pynvml, "nvmlDeviceGetComputeRunningProcesses_v2", None)):
            processes = self._ask(older)
        sizes, used = [process.usedGpuMemory for process in processes or ()], self.used_bytes()
        return GpuState(
            self._ask(pynvml.nvmlDeviceGetClockInfo, pynvml.NVML_CLOCK_SM),
            self._ask(pynvml.nvmlDeviceGetTemperature, pynvml.NVML_TEMPERATURE_GPU),
            [name for name, bits in _THROTTLES.items() if reasons & bits],
            None if processes is None else {process.pid for process in processes},
            used - sum(sizes) if used and sizes and all(sizes) else None,
        )

    def _ask(self, question: Callable[..., Any], *arguments: int) -> Any:
        try:
            return question(self.handle, *arguments)
        except pynvml.NVMLError:
            return None
