"""Peak resident memory of a worker and its loader processes, on Linux."""

from __future__ import annotations

import ctypes
import multiprocessing
import re
from contextlib import suppress
from pathlib import Path


def reset_peak() -> None:
    """Hand freed memory back to the system, so that one case's peak does not show in the next."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_bytes() -> int | None:
    """This process's peak, plus the pages that its children do not share with it."""
    try:
        children = [f"/proc/{child.pid}/smaps_rollup" for child in multiprocessing.active_children()]
        return _field("/proc/self/status", "VmHWM") + sum(_field(file, "Private_Dirty") for file in children)
    except OSError:
        return None


def _field(file: str, name: str) -> int:
    return sum(int(kib) << 10 for kib in re.findall(name + r":\s*(\d+) kB", Path(file).read_text()))
