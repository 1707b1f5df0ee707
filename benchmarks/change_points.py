"""The history's error rates: `python -m benchmarks.change_points [NOISE...]`.

A noise is a recording, or `steady`, `wandering` or `jumping`: 1.5% a launch, on a machine that holds still,
moves by 1% a commit, or jumps by 10% once in 50 commits. From a recording, each commit draws whole launches,
with head and base swapped at random. With a base it stops where the real rule does, and the reference gets
the first launch. Without one it gets the fewest launches, and a recording with no reference lends its base.

Histories have 400 commits. With `--short` they have 15 to 100, and a step lies two thirds of the way in.
"""

import argparse
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.error_rates import CASES, TOLERANCE
from benchmarks.recordings import RECORDINGS, read_launches
from benchmarks.tables import print_table
from bot.config.schema import Config
from bot.history.condense import condense
from bot.history.entries import FORMAT, UNIT, Entry, Figures
from bot.history.follow import follow
from bot.history.series import Change, Series
from bot.history.summary import LAUNCHES
from bot.model.results import Results
from bot.stats.answer import MIN_LAUNCHES
from bot.stats.launches import Floats, summarise
from bot.stats.power import first_verdicts

COMMITS = 400
SHORT = (15, 30, 60, 100)
# The most that a case gets at one commit.
MAX_LAUNCHES = 20
START = datetime(2024, 1, 1, tzinfo=UTC)
MACHINES = ("steady", "wandering", "jumping")


def sha(number: int) -> str:
    return f"{number:x}".zfill(8)[::-1] * 5


class Simulator:
    def __init__(self, noise: Path | str, base: bool, min_launches: int = MIN_LAUNCHES) -> None:
        self._noise, self._base, self._min_launches = noise, base, min_launches
        lines = read_launches(noise) if isinstance(noise, Path) else _normal_launches()
        lines += [line | {"head": line["base"], "base": line["head"]} for line in lines]
        self._pool = summarise([(line["head"], line["base"]) for line in lines])
        self._has_reference = "reference" in lines[0] or not base
        each = [_condensed(line["head"], line.get("reference", line["base"])) for line in lines]
        self._logs = np.log([[one.seconds, one.speed, one.best_seconds, one.best_speed] for one in each])

    def entries(self, slowdowns: Floats, seed: int) -> list[Entry]:
        """`slowdowns` holds what each commit adds to the time, as a fraction."""
        random, commits = np.random.default_rng(seed), len(slowdowns)
        drawn = random.integers(self._pool.count, size=(commits, MAX_LAUNCHES))
        runs = self._pool[drawn].shifted(np.log1p(slowdowns)[:, None])
        counts = np.full(commits, self._min_launches)
        if self._base and isinstance(self._noise, Path):
            settled = sum(first_verdicts(runs, TOLERANCE, CASES, after=self._min_launches - 1))
            counts = np.where(settled, settled, MAX_LAUNCHES)
        logs = self._logs[drawn].cumsum(axis=1)[np.arange(commits), counts - 1] / counts[:, None]
        if self._base:
            logs[:, 1::2] = self._logs[drawn[:, 0], 1::2]
        moves = {"wandering": 0.01, "jumping": 0.1 * (random.random(commits) < 1 / 50)}.get(
            str(self._noise), 0
        )
        logs[:, ::2] += np.cumsum(moves * random.normal(size=commits))[:, None]
        figures = np.exp(logs + np.cumsum(np.log1p(slowdowns))[:, None] * [1, -1, 1, -1]).astype(object)
        if not self._has_reference:
            figures[:, 1::2] = None
        changes = np.rint(runs.typical / UNIT).astype(int).tolist()
        return [
            Entry(
                FORMAT,
                sha(number + 1),
                START + timedelta(hours=number),
                "CPU",
                [
                    Figures(
                        "step",
                        "resnet50",
                        {},
                        row[0],
                        row[1],
                        row[2],
                        row[3],
                        tuple(changes[number][: count * self._base]),
                    )
                ],
                base_commit=sha(number) if self._base else None,
                reference="torch 1.13.1" if self._has_reference else None,
            )
            for number, (row, count) in enumerate(zip(figures.tolist(), counts.tolist(), strict=True))
        ]

    def series(self, planted: dict[int, float], seed: int, commits: int = COMMITS) -> Series:
        slowdowns = np.zeros(commits)
        slowdowns[list(planted)] = list(planted.values())
        (series,) = follow(self.entries(slowdowns, seed), Config())
        return series


def _normal_launches() -> list[dict[str, list[float]]]:
    """Each side of each launch is off by 1.5%."""
    times = 0.1 * np.exp(np.random.default_rng(0).normal(0, 0.015, (500, 3, 1)))
    return [dict(zip(("head", "base", "reference"), launch, strict=True)) for launch in times.tolist()]


def _condensed(head: list[float], reference: list[float]) -> Figures:
    case = {"name": "step", "workload": "resnet50", "launches": [{"head": head, "reference": reference}]}
    results = Results.model_validate(
        {"format": 1, "machine": {"device": "cpu"}, "sides": {}, "cases": [case]}
    )
    return condense(results, sha(0), START).cases[0]


def placed(step: Change, at: int) -> bool:
    """A step that is spread over many commits places nothing, wherever it starts."""
    return step.change > 0 and at - 2 <= step.index and step.index + step.commits - 1 <= at + 2


def rates(simulator: Simulator, histories: int, seed: int) -> dict[str, float]:
    """Shares of histories."""
    random, at = np.random.default_rng(seed), COMMITS - 70

    def simulate(planted: dict[int, float]) -> Series:
        return simulator.series(planted, int(random.integers(1 << 62)))

    def wrong(series: Series) -> bool:
        return bool(series.drift) or abs(series.points[-1].chained or 0) > 0.03

    def trial() -> dict[str, bool]:
        lasting = simulate({at: 0.05})
        creep = simulate(dict.fromkeys(range(COMMITS - 80, COMMITS, 8), 0.02))
        flat = simulate({})
        return {
            "5% sized": bool(lasting.drift and abs(lasting.drift.change - 0.05) <= 0.02),
            "5% placed": any(placed(step, at) for step in lasting.steps),
            "Ten 2% found": bool(creep.drift),
            "Flat, a step": bool(flat.steps),
            "Flat, wrong": wrong(flat),
            "Reverted, wrong": wrong(simulate({at: 0.05, at + 30: 1 / 1.05 - 1})),
        }

    return _shares([trial() for _ in range(histories)])


def short_rates(simulator: Simulator, commits: int, histories: int, seed: int) -> dict[str, float]:
    """Shares of histories."""
    random, at = np.random.default_rng([seed, commits]), commits * 2 // 3
    creep = dict.fromkeys(np.linspace(commits // 4, commits - 2, 10).astype(int).tolist(), 0.02)

    def steps(planted: dict[int, float]) -> list[Change]:
        return simulator.series(planted, int(random.integers(1 << 62)), commits).steps

    def trial() -> dict[str, bool]:
        return {
            "Ten 2% found": bool(simulator.series(creep, int(random.integers(1 << 62)), commits).drift),
            "Flat, a step": bool(steps({})),
            "5% placed": any(placed(step, at) for step in steps({at: 0.05})),
            "10% placed": any(placed(step, at) for step in steps({at: 0.1})),
        }

    return _shares([trial() for _ in range(histories)])


def _shares(trials: list[dict[str, bool]]) -> dict[str, float]:
    return {name: sum(each[name] for each in trials) / len(trials) for name in trials[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    held_out = sorted(map(str, RECORDINGS.glob("held-out/*.jsonl")))
    parser.add_argument("noises", nargs="*", default=[*MACHINES, *held_out])
    parser.add_argument("--histories", type=int, default=200, help="for each figure; default: %(default)s")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--min-launches", type=int, default=LAUNCHES, help="default: %(default)s")
    parser.add_argument("--no-base", action="store_true", help="measure head and the reference only")
    parser.add_argument("--short", action="store_true", help="simulate histories of 15 to 100 commits")
    arguments = parser.parse_args()
    found: list[tuple[str, int, dict[str, float]]] = []
    for noise in arguments.noises:
        source = noise if noise in MACHINES else Path(noise)
        simulator = Simulator(source, not arguments.no_base, arguments.min_launches)
        name, histories, seed = Path(noise).stem, arguments.histories, arguments.seed
        if arguments.short:
            found += [(name, commits, short_rates(simulator, commits, histories, seed)) for commits in SHORT]
        else:
            found.append((name, COMMITS, rates(simulator, histories, seed)))
    print_table(
        ["Noise", "Commits", *found[0][2]],
        ([name, commits, *(f"{share:.1%}" for share in row.values())] for name, commits, row in found),
    )


if __name__ == "__main__":
    main()
