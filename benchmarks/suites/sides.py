"""Two wheels of one package, and the two tools that compare them."""

import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.builds.environments import Environments
from bot.builds.kinds import parse_build
from bot.config.schema import Config
from bot.measure.workers.command import worker_variables
from bot.model.results import load_results
from bot.system.cache import cache_root
from bot.verdict.judge import judge
from bot.verdict.judged import JudgedRun
from bot.workloads.benchmarks import Benchmarks

SHARE = 0.1
# The limit in OneFlow's CI.
RULE = "median:5%"


@dataclass(frozen=True)
class Pair:
    """The two differ only in the test that is named as `planted`, if any is."""

    head: Path
    base: Path
    config: Config
    folder: Path

    def ours(self, options: Sequence[str], planted: str = "") -> tuple[JudgedRun, float]:
        out, start = self.folder / f"{'planted' if planted else 'unchanged'}.json", time.monotonic()
        variables = [f"--env={name}={value}" for name, value in _variables(planted).items()]
        self._bot("run", *options, *variables, f"--out={out}")
        return judge([load_results(out)], [], self.config), time.monotonic() - start

    def install(self, options: Sequence[str]) -> None:
        self._bot("prepare", *options)

    def _bot(self, *arguments: str) -> None:
        command = [
            sys.executable,
            "-I",
            "-m",
            "bot",
            *arguments,
            f"--head={self.head}",
            f"--base={self.base}",
        ]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)

    def theirs(self, tests: Sequence[str], seconds: float, planted: str = "") -> tuple[int, float]:
        """How many tests pytest-benchmark fails when each run of one has `seconds`, and the time it takes."""
        storage, start = self.folder / f"storage{bool(planted)}", time.monotonic()
        shutil.rmtree(storage, ignore_errors=True)
        options = [*tests, f"--benchmark-max-time={seconds}", f"--benchmark-storage=file://{storage}"]
        # Without a warm-up it counts its rounds by the first, slow call, and uses only part of the time.
        options += ["--benchmark-warmup=on", "--benchmark-warmup-iterations=5"]
        self._pytest(self.base, [*options, "--benchmark-save=base"], planted)
        said = self._pytest(
            self.head, [*options, "--benchmark-compare", f"--benchmark-compare-fail={RULE}"], planted
        )
        if "Comparing against benchmarks from" not in said:
            raise SystemExit(f"pytest-benchmark compared nothing:\n{said[-2000:]}")
        return len(
            re.findall(r"^\t.* - Field 'median' has failed", said, re.MULTILINE)
        ), time.monotonic() - start

    def _pytest(self, wheel: Path, options: list[str], planted: str) -> str:
        environments = Environments(cache_root(), self.config.run.requirements, sorted(Benchmarks.tools))
        with environments.open("base", parse_build(str(wheel))) as side:
            plain = ["-o", "addopts=", "-p", "no:codspeed", "-p", "no:cacheprovider", "-p", "no:warnings"]
            return subprocess.run(
                [side.python.with_name("pytest"), *plain, *options],
                env=worker_variables(side, [], _variables(planted)),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ).stdout


def pair_of(wheel: Path, config: Config, folder: Path) -> Pair:
    plugin = Path(__file__).with_name("plant.py").read_text()
    for side, share in ("head", SHARE), ("base", 0.0):
        (folder / side).mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(shutil.copy(wheel, folder / side), "a") as copy:
            copy.writestr(
                zipfile.ZipInfo("speed_stats_plant.py"), plugin.replace("SHARE = 0.0", f"SHARE = {share}")
            )
    return Pair(folder / "head" / wheel.name, folder / "base" / wheel.name, config, folder)


def _variables(planted: str) -> dict[str, str]:
    return {"PYTEST_ADDOPTS": "-p speed_stats_plant", "PLANTED_TEST": planted}
