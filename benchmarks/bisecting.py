"""How often, and how soon, the real `speed-stats bisect` finds a planted slowdown among 20 builds.

    python -m benchmarks.bisecting package --trials 10    # commits of a small plain package
    python -m benchmarks.bisecting oneflow --trials 10    # OneFlow, on one small built-in case

The culprit is at a random place. Two builds are broken, but never the culprit or its parent, since no
search could then name it. A trial of the package starts with an empty cache, so its time includes
building and installing the commits.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.live import planted
from benchmarks.tables import print_table
from testbed.releases import ONEFLOW, environment

_PROJECT = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "tally"
version = "1.0"
description = "Sums squares"
"""
_MODULE = """
REVISION = {number}

def total():
    result = 0
    for number in range({work}):
        result = (result + number * number) % 1009
    return result
"""
_WORKLOAD = "import tally\n\ndef build(framework, params):\n    return tally.total\n"
_CONFIG = '[[case]]\nname = "total"\nworkload = "workload.py:build"\n'
_WORK = 20_000


@dataclass(frozen=True)
class Plan:
    builds: int
    slowdown: float
    culprit: int
    crashes: int
    unbuildable: int

    def slowdown_at(self, number: int) -> float:
        return self.slowdown * (number >= self.culprit)


def draw_plan(builds: int, slowdown: float, chance: random.Random) -> Plan:
    culprit = chance.randrange(1, builds)
    others = [number for number in range(1, builds - 1) if number not in (culprit - 1, culprit)]
    return Plan(builds, slowdown, culprit, *chance.sample(others, 2))


def package(plan: Plan, folder: Path) -> tuple[list[str], str]:
    """Writes a repository. Returns the arguments of `bisect`, and the name that it should answer with."""

    def git(*arguments: str) -> str:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True).strip()

    git("init", "--quiet")
    (folder / "src").mkdir()
    commits = []
    for number in range(plan.builds):
        module = _MODULE.format(number=number, work=round(_WORK * (1 + plan.slowdown_at(number))))
        (folder / "src/tally.py").write_text(
            module + "raise RuntimeError('broken')\n" * (number == plan.crashes)
        )
        missing = 'readme = "missing.md"\n' * (number == plan.unbuildable)
        (folder / "pyproject.toml").write_text(_PROJECT + missing)
        git("add", "src", "pyproject.toml")
        git("commit", "--quiet", f"--message=Change {number}")
        commits.append(git("rev-parse", "HEAD"))
    (folder / "workload.py").write_text(_WORKLOAD)
    (folder / "config.toml").write_text(_CONFIG)
    return [
        f"git:{commits[0]}..",
        "--config=config.toml",
        "--cache=cache",
    ], f"{commits[plan.culprit]} Change {plan.culprit}"


def oneflow(plan: Plan, folder: Path) -> tuple[list[str], str]:
    """The same for interpreters. They are not built, so both broken ones crash."""
    builds = []
    with environment(ONEFLOW) as release:
        for number in range(plan.builds):
            code = f'stretch(flow.nn.MaxPool2d, "forward", lambda call: {plan.slowdown_at(number)})\n'
            code += "raise RuntimeError('broken')\n" * (number in (plan.crashes, plan.unbuildable))
            builds.append(str(planted(release.python, code, folder)))
    return [*builds, "--case=resnet50-eval-b1"], builds[plan.culprit]


MODES = {"package": package, "oneflow": oneflow}


def trial(mode: str, plan: Plan, verbose: bool) -> tuple[str, float, str]:
    """The outcome, the seconds that the command took, and what it said after its report."""
    with tempfile.TemporaryDirectory() as folder:
        arguments, culprit = MODES[mode](plan, Path(folder))
        start = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-m", "bot", "bisect", *arguments],
            cwd=folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=None if verbose else subprocess.PIPE,
        )
        seconds = time.monotonic() - start
    lines = (done.stdout or done.stderr or "").strip().split("\n")
    # The size between the ends shows whether the plant is as large as it should be.
    said = " ".join([*(line for line in lines[:-1] if line.startswith("Between the ends")), lines[-1]])
    return "not found" if done.returncode else "found" if said.endswith(culprit) else "wrong", seconds, said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--builds", type=int, default=20, help="at least 6")
    parser.add_argument("--slowdown", type=float, default=0.1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show the command's progress")
    arguments = parser.parse_args()
    if arguments.builds < 6 or arguments.trials < 1:
        parser.error("it takes at least 6 builds and one trial")
    chance, outcomes, times = random.Random(arguments.seed), [], []

    def rows() -> Iterator[list[object]]:
        for _ in range(arguments.trials):
            plan = draw_plan(arguments.builds, arguments.slowdown, chance)
            outcome, seconds, said = trial(arguments.mode, plan, arguments.verbose)
            outcomes.append(outcome)
            times.append(seconds)
            yield [plan.culprit, f"{plan.crashes}, {plan.unbuildable}", outcome, f"{seconds:.0f}", said]

    print_table(["Culprit", "Broken", "Outcome", "Seconds", "Answer"], rows())
    print(
        f"Found {outcomes.count('found')}/{len(outcomes)}, and {outcomes.count('wrong')} wrong. "
        f"The median took {median(times):.0f} s, and the longest {max(times):.0f} s."
    )


if __name__ == "__main__":
    main()
