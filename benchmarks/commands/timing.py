"""Times whole processes."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).parent
SPEED_STATS = (sys.executable, "-m", "bot")
# Exit code 1 is a verdict, which simulated noise may earn.
VERDICTS = (0, 1)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    """`mebibytes` is the peak of the largest process."""

    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes:.0f} MiB"

    def against(self, other: Cost) -> str:
        return f"{self.seconds / other.seconds:.2f}x time, {self.mebibytes / other.mebibytes:.2f}x memory"


def typical(costs: Sequence[Cost]) -> Cost:
    return Cost(median(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))


@dataclass(frozen=True)
class Bench:
    """Commands start in `folder`, which also holds their inputs."""

    folder: Path
    seed: int
    repeats: int

    def once(self, command: Command, env: Mapping[str, str] = {}, codes: Sequence[int] = (0,)) -> Cost:
        """No variable of a surrounding job is passed on, so nothing can reach the real GitHub."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program is compiled once.
        done = subprocess.run(
            [sys.executable, "-IS", HERE / "stopwatch.py", *command],
            env=inherited | dict(env),
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        code, seconds, kibibytes = done.stdout.split()
        if int(code) not in codes or "Traceback" in done.stderr:
            raise SystemExit(f"{' '.join(map(str, command))} exited with {code}:\n{done.stderr}")
        return Cost(float(seconds), int(kibibytes) / 1024)

    def in_turns(self, commands: Sequence[Command], codes: Sequence[int] = (0,)) -> list[Cost]:
        """Taking turns spreads a busy spell over all the commands."""
        rounds = [[self.once(command, codes=codes) for command in commands] for _ in range(self.repeats)]
        return [typical(costs) for costs in zip(*rounds, strict=True)]


def python(code: str) -> Command:
    return [sys.executable, "-c", code]
