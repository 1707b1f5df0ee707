"""Plants real slowdowns in OneFlow and runs speed-stats on them."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.tools import speed_stats
from benchmarks.peers.turns import Series
from benchmarks.tables import print_table
from bot.stats.answer import Comparison
from bot.stats.compare import compare_steps
from testbed.planting import with_startup_code
from testbed.releases import ONEFLOW, environment

# OneFlow is asynchronous, so a step lasts from its forward pass to the end of the next Sync.
_HOOK = """
import builtins, sys, time

def plant(resnet, eager):
    forward, sync, starts = resnet.forward, eager.Sync, []
    def noted(self, x):
        starts.append(time.perf_counter())
        return forward(self, x)
    def slowed():
        sync()
        if starts:
            now = time.perf_counter()
            end = now + {slowdown} * (now - starts[0])
            starts.clear()
            while time.perf_counter() < end:
                pass
    resnet.forward, eager.Sync = noted, slowed

def hooked(*arguments, **options):
    module = real_import(*arguments, **options)
    resnet = getattr(sys.modules.get("flowvision.models.resnet"), "ResNet", None)
    if resnet and builtins.__import__ is hooked:
        builtins.__import__ = real_import
        plant(resnet, sys.modules["oneflow"]._oneflow_internal.eager)
    return module

if sys.argv[0].endswith("start.py"):
    real_import, builtins.__import__ = builtins.__import__, hooked
"""


def confirm(slowdowns: list[float], wall: float, repeats: int) -> None:
    headings = ["Planted", "Verdict", "Estimate", "Interval", "Launches", "Wall time"]
    print_table(headings, _trials(slowdowns * repeats, wall))


def _trials(slowdowns: list[float], wall: float) -> Iterator[list[object]]:
    with environment(ONEFLOW) as oneflow, tempfile.TemporaryDirectory() as folder:
        base = _planted(oneflow.python, 0, folder)
        for slowdown in slowdowns:
            yield [f"{slowdown:.1%}", *_trial(_planted(oneflow.python, slowdown, folder), base, wall)]


def _trial(head: Path, base: Path, wall: float) -> list[object]:
    """The run is ended once its results hold a verdict, or the time is up."""
    start = time.monotonic()

    def enough(series: Series) -> bool:
        return time.monotonic() - start > wall or (bool(series) and _said(series).verdict != "unsure")

    said = _said(
        speed_stats(wall, "run", f"--head={head}", f"--base={base}", "--reference=none", enough=enough)
    )
    seconds = time.monotonic() - start
    interval = "none" if said.low is None else f"{said.low:+.1%} to {said.high:+.1%}"
    return [said.verdict, f"{said.estimate:+.1%}", interval, said.launches, f"{seconds:.0f} s"]


def _said(series: Series) -> Comparison:
    return compare_steps(list(zip(series[::2], series[1::2], strict=True)), 0, cases=1)


def _planted(python: Path, slowdown: float, parent: str) -> Path:
    return with_startup_code(python, _HOOK.format(slowdown=slowdown), parent)
