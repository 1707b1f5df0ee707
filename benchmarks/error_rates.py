"""The rule's error rates on recorded noise: `python -m benchmarks.error_rates [RECORDING...]`.

A recording is a build against itself, one launch a line: {"head": [seconds...], "base": [seconds...]}.
"""

import argparse
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bot.verdict.comparison import MIN_LAUNCHES, judge_runs
from bot.verdict.launches import Floats, Pair, summarise_steps
from bot.verdict.power import first_verdicts

RECORDINGS = Path(__file__).parent / "noise"
CASES = 13
LAUNCHES = 20
TOLERANCE = 0.03
STALL_PERIOD = 10


@dataclass(frozen=True)
class Noise:
    """Launches to draw from, and the share of draws in which one side is made 25% slower or faster."""

    launches: Sequence[Pair]
    outliers: float = 0.0

    def draw(
        self, runs: int, seed: int, stalls: bool = False, count: int = LAUNCHES
    ) -> tuple[Floats, Floats]:
        """Summaries of `count` launches for each run, with sides swapped and stalls placed at random."""
        pool = []
        for one, other in self.launches:
            for head, base in (one, other), (other, one):
                phases = (np.arange(len(head)) + np.arange(STALL_PERIOD)[:, None]) % STALL_PERIOD
                slowed = np.array(head) * np.where(stalls & (phases == 0), 2, 1)
                pool.append(summarise_steps(slowed, np.array(base)))
        typical, excess = np.concatenate(pool, axis=1)
        random = np.random.default_rng(seed)
        drawn = random.integers(len(typical), size=(runs, count))
        off = random.choice([-1, 1], drawn.shape) * random.choice(np.log([0.75, 1.25]), drawn.shape)
        return typical[drawn] + off * (random.random(drawn.shape) < self.outliers), excess[drawn]


@dataclass(frozen=True)
class Unchanged:
    """Shares of pull requests, and the mean launches that a case takes when it stops at its verdict."""

    false_alarms: float
    pass_stopping: float
    pass_at_end: float
    launches: float


def load(path: Path) -> list[Pair]:
    lines = [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
    launches: list[Pair] = [(line["head"], line["base"]) for line in lines]
    if not launches or not all(head and base for head, base in launches):
        raise ValueError("every line needs head and base samples")
    return launches


def unchanged(noise: Noise, pulls: int, tolerance: float = TOLERANCE, count: int = LAUNCHES) -> Unchanged:
    """A false alarm is a failure at any look, even one after a pass."""
    typical, excess = noise.draw(pulls * CASES, seed=1, count=count)
    alarmed = np.zeros(len(typical), bool)
    for look in range(MIN_LAUNCHES, count + 1):
        change, _ = judge_runs(typical[:, :look], excess[:, :look], tolerance, CASES)
        alarmed |= change.fails
    failed, passed = first_verdicts(typical, excess, tolerance, CASES)
    return Unchanged(
        float(alarmed.reshape(pulls, CASES).any(1).mean()),
        float((passed > 0).reshape(pulls, CASES).all(1).mean()),
        float(change.passes.reshape(pulls, CASES).all(1).mean()),
        float(np.where(failed + passed > 0, failed + passed, count).mean()),
    )


def caught(noise: Noise, runs: int, count: int, slowdown: float = 0.0, stalls: bool = False) -> float:
    """The share of runs that fail by `count` launches, with no pass before."""
    typical, excess = noise.draw(runs, seed=2, stalls=stalls, count=count)
    failed, _ = first_verdicts(typical + math.log1p(slowdown), excess, TOLERANCE, CASES)
    return float(np.mean(failed > 0))


def synthetic(between: float, within: float, freedom: float = 3) -> list[Pair]:
    """Student-t noise of these scales, on each side of a launch and on each of its 12 steps."""
    random = np.random.default_rng(3)
    launch, step = (random.standard_t(freedom, (2000, 2, steps)) for steps in (1, 12))
    return [(head, base) for head, base in np.exp(between * launch + within * step).tolist()]


def variants(name: str, launches: list[Pair]) -> Iterator[tuple[str, Noise]]:
    half = len(launches) // 2
    yield f"{name}, outliers", Noise(launches, outliers=0.05)
    if half:
        yield f"{name}, first half", Noise(launches[:half])
        yield f"{name}, second half", Noise(launches[half:])
    for size in 6, 3:
        cuts: list[Pair] = [
            (head[start : start + size], base[start : start + size])
            for head, base in launches
            for start in range(0, min(len(head), len(base)) - size + 1, size)
        ]
        if len(cuts) > len(launches):
            yield f"{name}, {size} samples", Noise(cuts)


def row(name: str, noise: Noise, pulls: int) -> str:
    same = unchanged(noise, pulls)
    rates = [
        same.pass_stopping,
        same.pass_at_end,
        caught(noise, pulls, 12, slowdown=0.05),
        caught(noise, pulls, 8, slowdown=0.10),
        caught(noise, pulls, LAUNCHES, stalls=True),
    ]
    alarms = [same.false_alarms, unchanged(noise, pulls, tolerance=0).false_alarms]
    cells = [name, *(f"{a:.2%}" for a in alarms), *(f"{rate:.1%}" for rate in rates), f"{same.launches:.1f}"]
    return f"| {' | '.join(cells)} |"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.error_rates", description=__doc__)
    parser.add_argument("recordings", nargs="*", type=Path, metavar="RECORDING")
    parser.add_argument("--pulls", type=int, default=4000, help="pull requests to simulate for each row")
    parser.add_argument("--variants", action="store_true", help="add outliers, halves and shorter launches")
    parser.add_argument(
        "--synthetic", action="store_true", help="use made-up noise, not the shipped recordings"
    )
    options = parser.parse_args(arguments)
    if options.pulls < 1:
        parser.error("--pulls must be at least 1")

    noises: list[tuple[str, Noise]] = []
    for path in options.recordings or ([] if options.synthetic else sorted(RECORDINGS.glob("*.jsonl"))):
        try:
            launches = load(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read {path}: {error!r}")
        noises.append((path.stem, Noise(launches)))
        if options.variants:
            noises += variants(path.stem, launches)
    if options.synthetic:
        noises.append(("Student t(3), 1% a process, 3% a step", Noise(synthetic(0.01, 0.03))))
        for percent in 1, 3, 4, 6, 15:
            normal = synthetic(percent / 100 / math.sqrt(2), 0.01, freedom=1000)
            noises.append((f"normal, {percent}% a launch", Noise(normal)))

    print(
        "| Noise | False alarms | At tolerance 0 | Pass, stopping | Pass at 20 "
        "| 5% by 12 | 10% by 8 | Stalls by 20 | Launches |"
    )
    print("|---" * 9 + "|")
    print("| **Target** | ≤ 1% | ≤ 1% | ≥ 95% | ≥ 95% | ≥ 90% | ≥ 95% | ≥ 80% (calm) | |")
    for name, noise in noises:
        print(row(name, noise, options.pulls), flush=True)


if __name__ == "__main__":
    main()
