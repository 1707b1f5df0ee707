"""Reads, from outside, how much memory a side holds."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from bot.model.results import MemoryStore

_HUGE_PAGE_BYTES = 2 << 20
_PRIVATE: tuple[MemoryStore, ...] = ("host memory", "loader processes")


class Holdings:
    """One side's resident memory over time, less what the kernel added unasked.

    Every ten seconds Linux merges small pages into huge ones. That fills their gaps, and looks like a leak.
    """

    def __init__(self) -> None:
        self._last: Counter[MemoryStore] = Counter()
        self._filled: Counter[MemoryStore] = Counter()
        self._merges = 0

    def read(self, ranks: list[int]) -> Counter[MemoryStore]:
        held, merges = _resident(ranks), _kernel_count("thp_collapse_alloc")
        most = (merges - self._merges) * _HUGE_PAGE_BYTES
        for store in filter(self._last.__contains__, _PRIVATE):
            self._filled[store] += min(max(held[store] - self._last[store], 0), most)
        self._last, self._merges = held.copy(), merges
        held.subtract(self._filled)
        return held


def _resident(ranks: list[int]) -> Counter[MemoryStore]:
    """Of these processes and their descendants. Pages of files are left out: the kernel can drop those."""
    held: Counter[MemoryStore] = Counter()
    for rank in ranks:
        with suppress(psutil.Error, OSError):
            for pid in rank, *(child.pid for child in psutil.Process(rank).children(recursive=True)):
                status = Path(f"/proc/{pid}/status").read_text()
                held["host memory" if pid == rank else "loader processes"] += _field(status, "RssAnon:") << 10
                held["shared memory"] += _field(status, "RssShmem:") << 10
    return held


def out_of_memory_kills() -> int:
    """How many processes the kernel has killed for memory since it started."""
    return _kernel_count("oom_kill")


def _kernel_count(event: str) -> int:
    with suppress(OSError):
        return _field(Path("/proc/vmstat").read_text(), event)
    return 0


def _field(text: str, name: str) -> int:
    return sum(map(int, re.findall(rf"^{name}\s+(\d+)", text, re.MULTILINE)))
