"""Runs each real tool once and reads its raw samples."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.peers.processes import ROOT, execute
from benchmarks.peers.scratch import Scratch
from benchmarks.peers.timed.step import PARAMS
from benchmarks.peers.turns import Series
from bot.errors import BotError
from bot.model.results import load_results

_TIMED = "benchmarks.peers.timed"
_CONFIG = """
[gate]
tolerance = "0%"
[run]
max_launches = 100
budget = "{wall:.0f}s"
[[case]]
name = "step"
workload = "resnet50"
params.input_shape = {shape}
"""


def speed_stats(wall: float, *arguments: str, enough: Callable[[Series], bool] = lambda _: False) -> Series:
    """`enough` is asked whenever the results change."""
    with tempfile.TemporaryDirectory() as folder:
        config, out = Path(folder, "config.toml"), Path(folder, "results.json")
        config.write_text(_CONFIG.format(wall=wall, shape=PARAMS["input_shape"]))
        options = ["--device=cpu", f"--config={config}", f"--out={out}"]
        asked = cache(lambda _: enough(_series(out)))
        command: list[object] = [sys.executable, "-m", "bot", *arguments, *options]
        execute(command, os.environ, ROOT, wall, out, lambda: out.exists() and asked(out.stat().st_mtime_ns))
        if series := _series(out):
            return series
    raise BotError("speed-stats measured nothing.")


def _series(out: Path) -> Series:
    results = load_results(out)
    (case,) = results.cases
    if failures := case.failures or results.missing:
        raise BotError(f"speed-stats measured nothing usable: {failures}")
    return [samples for launch in case.shared("head", "base") for samples in (launch["head"], launch["base"])]


def incumbent(scratch: Scratch, wall: float) -> Series:
    out = scratch.folder / "incumbent.json"
    command = [scratch.python, "-m", f"{_TIMED}.incumbent", time.time() + wall, out]
    execute(command, scratch.variables, scratch.folder, wall, out)
    return json.loads(out.read_text())


def pyperf(scratch: Scratch, wall: float, processes: int, values: int) -> Series:
    out = scratch.folder / "pyperf.json"
    # Calibration would spend a process on finding that one loop is enough.
    options = [f"--processes={processes}", f"--values={values}", "--loops=1", "--copy-env", f"--output={out}"]
    command = [scratch.python, "-m", f"{_TIMED}.for_pyperf", *options]
    execute(command, scratch.variables, scratch.folder, wall, out)
    return [run["values"] for run in json.loads(out.read_text())["benchmarks"][0]["runs"]]


def asv(scratch: Scratch, wall: float, processes: int, values: int) -> Series:
    """Each round is a process. The environment exists already, so asv builds and fetches nothing."""
    project = scratch.folder / "project"
    if not project.exists():
        _make_asv_project(project, scratch)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project, text=True).strip()
    out = project / "results/here" / f"{commit[:8]}-existing-py{str(scratch.python).replace('/', '_')}.json"
    options = [f"--environment=existing:{scratch.python}", f"--set-commit-hash={commit}", "--machine=here"]
    counts = [f"--attribute=rounds={processes}", f"--attribute=repeat={values}"]
    command = [scratch.python, "-m", "asv", "run", "--no-pull", "--record-samples", *options, *counts]
    execute(command, scratch.variables, project, wall, out)
    saved = json.loads(out.read_text())
    (row,) = saved["results"].values()
    samples = (dict(zip(saved["result_columns"], row, strict=False)).get("samples") or [None])[0] or []
    if len(samples) != processes * values:
        raise BotError(f"asv gave {len(samples)} of {processes * values} values.")
    return [samples[start : start + values] for start in range(0, len(samples), values)]


def _make_asv_project(project: Path, scratch: Scratch) -> None:
    (project / "suite").mkdir(parents=True)
    (project / "suite/__init__.py").touch()
    shutil.copy(Path(__file__).with_name("timed") / "for_asv.py", project / "suite")
    config = {"version": 1, "project": "step", "repo": ".", "branches": ["HEAD"], "benchmark_dir": "suite"}
    (project / "asv.conf.json").write_text(json.dumps(config | {"environment_type": "existing"}))
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (
        [*git, "init"],
        [*git, "commit", "--allow-empty", "--message=Unchanged"],
        [str(scratch.python), "-m", "asv", "machine", "--machine=here", "--os=Linux"],
    ):
        subprocess.run(command, env=scratch.variables, cwd=project, check=True, capture_output=True)
