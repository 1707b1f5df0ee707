"""Runs the real `speed-stats run` on OneFlow with something planted in it, against OneFlow as it is."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.config.schema import load_config
from bot.model.results import Results, load_results
from bot.verdict.judge import judge
from bot.verdict.judged import JudgedRun
from testbed.planting import after_import
from testbed.releases import ONEFLOW, environment

# What a plant may use. `spin` keeps the interpreter busy, as a slower code path would.
_TOOLS = """
import itertools, os, time
kept = []

def before(owner, name, extra):
    real = getattr(owner, name)
    def wrapped(*arguments, **options):
        extra(*arguments, **options)
        return real(*arguments, **options)
    setattr(owner, name, wrapped)

def spin(seconds):
    flow._oneflow_internal.eager.Sync()
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass

def stretch(owner, name, share):
    # Of a function that is called once a step: adds share(N) of a step to call N. A side's CPU time stands
    # still while it waits for its turn, and the wall clock is right where it has several threads.
    calls, steps, last = itertools.count(1), [], []
    def extra(*_, **__):
        if last:
            steps.append(min(time.perf_counter() - last[0], time.process_time() - last[1]))
        seconds = share(next(calls)) * min(steps[-5:], default=0)
        if seconds:
            spin(seconds)
        last[:] = time.perf_counter(), time.process_time()
    before(owner, name, extra)
"""


@dataclass(frozen=True)
class Live:
    results: Results
    judged: JudgedRun
    seconds: float


def planted(python: Path, code: str, folder: Path | str) -> Path:
    """An interpreter that runs `code`, which may use the tools above, at the end of `import oneflow`."""
    return after_import(python, _TOOLS + code, folder)


def run(plant: str, options: Sequence[str], config: str = "", out: Path | None = None) -> Live:
    """`plant` is code that head runs at the end of `import oneflow`."""
    with environment(ONEFLOW) as oneflow, tempfile.TemporaryDirectory() as folder:
        head, base = (planted(oneflow.python, code, folder) for code in (plant, ""))
        settings, out = Path(folder, "config.toml"), (out or Path(folder, "results.json")).absolute()
        settings.write_text(config)
        named = [f"--head={head}", f"--base={base}", f"--config={settings}", f"--out={out}"]
        start = time.monotonic()
        command = [sys.executable, "-m", "bot", "run", *named, *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        seconds, results, loaded = time.monotonic() - start, load_results(out), load_config(settings)
    return Live(results, judge([results], loaded.cases, loaded), seconds)
