"""The rule's error rates on recorded and made-up noise: `python -m benchmarks.error_rates [RECORDING...]`.

Each figure is from seeded pull requests of 13 cases at the default tolerance. Launches are drawn from the
recording with their sides swapped at random, and each case stops at its first verdict.
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from types import ModuleType

import numpy as np

from benchmarks.recordings import RECORDINGS, load
from benchmarks.tables import print_table
from bot.stats import launches as summaries
from bot.stats import rule
from bot.stats.answer import MIN_LAUNCHES, Pair
from bot.stats.launches import Summaries, both_ways, summarise
from bot.stats.power import first_verdicts, resample

CASES = 13
TOLERANCE = 0.03
# The default of `max_launches`.
LAUNCHES = 100
STALL_PERIOD = 10
_TARGETS = {
    "Noise": "**Target**",
    "Unchanged fails": "≤ 1%",
    "Unchanged passes": "≥ 95%",
    "5% by 24": "≥ 90%",
    "10% by 16": "≥ 95%",
    "Stalls by 32": "≥ 80%",
    "Slow launches by 60": "≥ 80%",
    "Launches to pass": "",
    "Interval holds": "95%",
}
# Other values of the rule's constants, to show what each is for.
ABLATIONS: list[tuple[ModuleType, str, object]] = [
    (rule, "STAKE", 0.999999),
    (rule, "STAKE", 0.7),
    (rule, "SCALES", (0.003,)),
    (rule, "SCALES", (0.02,)),
    (rule, "SCALES", (0.1,)),
    (summaries, "FASTEST", 1 / 2),
    (summaries, "FASTEST", 1),
]


@dataclass(frozen=True)
class Noise:
    launches: Sequence[Pair]

    @cached_property
    def plain(self) -> Summaries:
        return summarise(both_ways(self.launches))

    @cached_property
    def stalling(self) -> Summaries:
        """Every launch with every position of the stall."""
        return summarise(
            [
                ([step * 2 if i % STALL_PERIOD == phase else step for i, step in enumerate(head)], base)
                for head, base in both_ways(self.launches)
                for phase in range(STALL_PERIOD)
            ]
        )

    def draw(self, runs: int, count: int, stalls: bool = False) -> Summaries:
        return resample(self.stalling if stalls else self.plain, runs, count, seed=1)

    def slow_in_a_third(self, runs: int, count: int) -> Summaries:
        """Head is twice as slow in a third of the launches, and in one of the three that any case gets."""
        random = np.random.default_rng(2)
        slow = random.random((runs, count)) < 1 / 3
        slow[np.arange(runs), random.integers(MIN_LAUNCHES, size=runs)] |= ~slow[:, :MIN_LAUNCHES].any(1)
        return self.draw(runs, count).shifted(slow * math.log(2))


@dataclass(frozen=True)
class Unchanged:
    """Shares of pull requests, a case's mean launches, and how often its last interval holds the truth."""

    fails: float
    passes: float
    launches: float
    holds: float


def unchanged(noise: Noise, pulls: int, tolerance: float = TOLERANCE, count: int = LAUNCHES) -> Unchanged:
    runs = noise.draw(pulls * CASES, count)
    failed, passed = first_verdicts(runs, tolerance, CASES)
    ends = np.where(failed + passed > 0, failed + passed, count)
    looks = [rule.judge_steps(runs[ends == end, :end], tolerance, CASES)[0] for end in np.unique(ends)]
    return Unchanged(
        float((failed > 0).reshape(pulls, CASES).any(1).mean()),
        float((passed > 0).reshape(pulls, CASES).all(1).mean()),
        float(ends.mean()),
        float(np.concatenate([(look.low <= 0) & (look.high >= 0) for look in looks]).mean()),
    )


def caught(runs: Summaries) -> float:
    """The share of runs whose first verdict is a failure."""
    return float(np.mean(first_verdicts(runs, TOLERANCE, CASES)[0] > 0))


def synthetic(between: float, within: float, freedom: float) -> list[Pair]:
    """Student-t noise of these scales, on each side of a launch and on each of its 12 steps."""
    random = np.random.default_rng(3)
    launch, step = (random.standard_t(freedom, (500, 2, steps)) for steps in (1, 12))
    return [(head, base) for head, base in np.exp(between * launch + within * step).tolist()]


def two_speeds(gap: float) -> list[Pair]:
    """Every process is slower by `gap` or not, as a coin decides."""
    speeds = np.random.default_rng(4).choice([1, 1 + gap], (500, 2, 1))
    return [(head, base) for head, base in (speeds * np.array(synthetic(0.003, 0.01, 3))).tolist()]


def made_up() -> dict[str, list[Pair]]:
    return {
        "two speeds, 25% apart": two_speeds(0.25),
        "heavy tails (Student's t, 2 degrees)": synthetic(0.01, 0.03, 2),
        "very wide (15% a launch)": synthetic(0.15 / math.sqrt(2), 0.01, 1000),
    }


def row(name: str, launches: Sequence[Pair], pulls: int) -> list[str]:
    noise = Noise(launches)
    same = unchanged(noise, pulls)
    rates = [
        same.passes,
        caught(noise.draw(pulls, 24).slowed(0.05)),
        caught(noise.draw(pulls, 16).slowed(0.10)),
        caught(noise.draw(pulls, 32, stalls=True)),
        caught(noise.slow_in_a_third(pulls, 60)),
    ]
    return [
        name,
        f"{same.fails:.1%}",
        *(f"{rate:.1%}" for rate in rates),
        f"{same.launches:.1f}",
        f"{same.holds:.0%}",
    ]


@contextmanager
def _with(module: ModuleType, name: str, value: object) -> Iterator[None]:
    real = getattr(module, name)
    setattr(module, name, value)
    try:
        yield
    finally:
        setattr(module, name, real)


def _ablated(noises: dict[str, list[Pair]], pulls: int) -> Iterator[list[str]]:
    for module, constant, value in ABLATIONS:
        with _with(module, constant, value):
            yield from (row(f"{name}, {constant} = {value}", each, pulls) for name, each in noises.items())


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.error_rates", description=__doc__)
    parser.add_argument("recordings", nargs="*", type=Path, metavar="RECORDING")
    parser.add_argument("--pulls", type=int, default=1000, help="pull requests to simulate for each row")
    parser.add_argument("--synthetic", action="store_true", help="use made-up noise, not the recordings")
    parser.add_argument("--ablate", action="store_true", help="add rows with each constant changed")
    options = parser.parse_args(arguments)
    if options.pulls < 1:
        parser.error("--pulls must be at least 1")

    noises = made_up() if options.synthetic else {}
    for path in options.recordings or ([] if options.synthetic else sorted(RECORDINGS.glob("*.jsonl"))):
        try:
            noises[path.stem] = load(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read {path}: {error!r}")
    rows = (row(name, launches, options.pulls) for name, launches in noises.items())
    ablated = _ablated(noises, options.pulls) if options.ablate else []
    print_table(list(_TARGETS), chain([list(_TARGETS.values())], rows, ablated))


if __name__ == "__main__":
    main()
