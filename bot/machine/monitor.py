"""Reads the machine's health. Every reading is taken between turns, so none competes with a timed step."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from statistics import median

import psutil

from bot.machine.disturbance import disturbances
from bot.machine.gpu import Gpu, GpuState
from bot.model.health import Health

# After this many disturbed launches in a row it is the runner's nature, and repeating would waste the budget.
MAX_IN_A_ROW = 2
# The kernel counts CPU time in ticks of 10 ms, so a shorter watch says nothing.
MIN_SECONDS = 0.2
# The driver and a desktop hold some memory of their own. More than this is another user's.
MAX_UNLISTED_BYTES = 1 << 30
# Above this share of a card's memory, a framework may do without the workspace of its best algorithm.
FULL = 0.85


@dataclass(frozen=True)
class _Cpu:
    """Seconds so far, summed over the CPUs."""

    total: float
    steal: float
    others: float


class Monitor:
    """Made before any worker starts, when whoever is on a GPU is someone else."""

    def __init__(self, gpus: list[Gpu], own_processes: Callable[[], int]) -> None:
        self._gpus = gpus
        self._own_processes = own_processes
        self._strangers = {gpu.uuid: gpu.state().pids or set() for gpu in gpus}
        self._start = time.monotonic()
        self._in_a_row = 0
        self.begin(0)

    def begin(self, gpus: int) -> None:
        """Starts to watch a launch that uses this many GPUs."""
        self._watched = self._gpus[:gpus]
        self._states: list[tuple[Gpu, GpuState]] = []
        self._cpu = _read_cpu()

    def look(self) -> None:
        self._states += [(gpu, gpu.state()) for gpu in self._watched]

    def finish(self) -> Health:
        now = _read_cpu()
        health = Health(at=round(time.monotonic() - self._start, 1), load=round(os.getloadavg()[0], 2))
        if (total := now.total - self._cpu.total) >= MIN_SECONDS * (os.cpu_count() or 1):
            health.steal = round(max(0, now.steal - self._cpu.steal) / total, 3)
            health.others = round(max(0, now.others - self._cpu.others) / total, 3)
        states = [state for _, state in self._states]
        by_card = (
            [state.mhz for gpu, state in self._states if gpu is card and state.mhz] for card in self._watched
        )
        if clocks := max(filter(None, by_card), key=lambda each: (_drift(each), -min(each)), default=None):
            health.lowest_mhz, health.highest_mhz = min(clocks), max(clocks)
            health.clock_drift = _drift(clocks)
        health.celsius = max((state.celsius for state in states if state.celsius), default=None)
        health.throttled = sorted({reason for state in states for reason in state.throttled})
        health.other_gpu_users = max(
            (self._other_users(gpu, state) for gpu, state in self._states if state.pids is not None),
            default=None,
        )
        return health

    def _other_users(self, gpu: Gpu, state: GpuState) -> int:
        """In a container NVML may give the host's process ids, so ours can be counted but not recognised."""
        pids, ours = state.pids or set(), self._own_processes() // len(self._watched)
        unlisted = (state.unlisted_bytes or 0) > MAX_UNLISTED_BYTES
        return max(len(pids & self._strangers[gpu.uuid]), len(pids) - ours, int(unlisted))

    def nearly_full(self) -> bool:
        return any((gpu.used_bytes() or 0) > FULL * (gpu.total_bytes() or math.inf) for gpu in self._watched)

    def worth_repeating(self, health: Health) -> bool:
        """Asked once of each launch: whether it was disturbed on a runner that may be quiet next time."""
        self._in_a_row = self._in_a_row + 1 if disturbances(health) else 0
        return 0 < self._in_a_row <= MAX_IN_A_ROW


def _drift(clocks: list[int]) -> float:
    """Each half has three readings at least, so that one odd reading moves neither."""
    half = min(max(len(clocks) // 2, 3), len(clocks))
    low, high = sorted([median(clocks[:half]), median(clocks[-half:])])
    return round(1 - low / high, 3)


def _read_cpu() -> _Cpu:
    own = 0.0
    for process in psutil.Process(), *psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            own += sum(process.cpu_times()[:4])  # With the children that it has waited for.
    times = psutil.cpu_times()
    # Interrupts are left out of others' time: a DDP case causes its own.
    busy = times.user + times.nice + times.system
    return _Cpu(
        busy + times.irq + times.softirq + times.idle + times.iowait + times.steal, times.steal, busy - own
    )
