"""Maps `cuda` onto the CPU under the real OneFlow or PyTorch. It finds slips, and is no run on a GPU.

    nvml.install(monkeypatch, card := nvml.MappedCard(folder=tmp_path))    # tests/support/nvml.py
    python = with_cuda(environment(TORCH).python, tmp_path, memory=card.total)

Give `python` as a build. What is moved to `cuda` or made there stays on the CPU, but counts against the card
until it is freed and `empty_cache` is called. `lib.cuda._sleep(nanoseconds)` returns at once, and its time
passes in the next `lib.cuda.synchronize()`. Each process notes what it holds in `folder`, for `holders`.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

import psutil

from testbed.planting import with_startup_code

# Names a file to which workers add each FILE:LINE of theirs that runs.
COVERAGE_VARIABLE = "SPEED_STATS_COVERAGE"


def with_cuda(
    python: Path,
    folder: Path,
    memory: int = 8 << 30,
    when_full: str = "CUDA out of memory",
    broken: str | None = None,
) -> Path:
    """`when_full` is the error of an allocation beyond `memory`, and `broken` that of any use of the card."""
    settings = {"folder": str(folder), "memory": memory, "when_full": when_full, "broken": broken}
    settings["coverage"] = os.environ.get(COVERAGE_VARIABLE)
    code = Path(__file__).with_name("cuda_inside.py").read_text()
    return with_startup_code(python, f"{code}\ninstall({json.dumps(settings)!r})\n", folder)


def holders(folder: Path, uuid: str) -> dict[int, int]:
    """The bytes that each living process holds on a card."""
    held = {}
    for file in folder.glob(f"{uuid}.*.held"):
        with suppress(psutil.Error):
            if (process := psutil.Process(int(file.suffixes[-2][1:]))).status() != psutil.STATUS_ZOMBIE:
                held[process.pid] = file.stat().st_size
    return held
