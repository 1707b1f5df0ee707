"""Scores every method on a recording, and writes the table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.peers import defaults, ours, tuned
from benchmarks.peers.scores import FALSE_ALARMS, Score
from benchmarks.peers.turns import DEFAULT_VALUES, Turn
from benchmarks.tables import table
from bot.errors import InputError
from bot.stats.launches import Floats, summarise

OURS, INCUMBENT = "speed-stats", "The incumbent, best threshold"
CROSSED = "tuned on the other half"
_NOTES = """\
Each tool had {wall:g} s for a decision. Intervals are 90%, from resampling whole turns with the tuned
settings held fixed. A ratio above 1 is in our favour.

\\* Too few decisions were recorded to count a 1% tail, so the row rests on a fitted normal distribution.
The other rows count decisions that reuse the same minutes, and know no rarer noise than those held.
"""


@dataclass(frozen=True)
class Method:
    name: str
    turns: list[Turn]
    score: Callable[[list[Turn], np.random.Generator, int], Score]


def analyse(turns: list[Turn], seed: int = 0, draws: int = 4000, resamples: int = 150) -> str:
    methods, settings = _methods(turns, seed, draws)
    random = np.random.default_rng(seed)
    scores = {method.name: method.score(method.turns, random, draws) for method in methods}
    spread = {method.name: _bootstrap(method, random, draws // 10, resamples) for method in methods}
    rows = []
    for name, score in scores.items():
        over = " (too many)" if score.false_alarms > FALSE_ALARMS else ""
        cells = [name + " \\*" * score.fitted, f"{score.caught:.1%}", _interval(spread[name], ".1%")]
        cells += [f"{score.false_alarms:.2%}{over}", f"{score.seconds:.0f} s", score.units]
        rows.append(cells)
    lines = [
        *table(["Method", "Caught 9 times in 10", "Interval", "False alarms", "Wall time", "Recorded"], rows)
    ]

    peers = [
        n for n in scores if n.startswith(tuple(DEFAULT_VALUES)) and scores[n].false_alarms <= FALSE_ALARMS
    ]
    rows = []
    peers.sort(key=lambda name: scores[name].caught)
    for name in dict.fromkeys([INCUMBENT, peers[0], next(n for n in peers if n.endswith(CROSSED))]):
        ratio = scores[name].caught / scores[OURS].caught
        rows.append([name, f"{ratio:.2f}", _interval(spread[name] / spread[OURS], ".2f")])
    lines += table(["Against", "Their slowdown / ours", "Interval"], rows)

    bias = summarise(ours.launches(methods[0].turns)).typical
    error = bias.std(ddof=1) / np.sqrt(len(bias))
    lines += [_NOTES.format(wall=turns[0].wall), *settings]
    lines.append(
        f"- Before any coin, our head differed from base by {bias.mean():+.2%} (standard error {error:.2%})."
    )
    return "\n".join(lines)


def _methods(turns: list[Turn], seed: int, draws: int) -> tuple[list[Method], list[str]]:
    def of(tool: str, values: int | None = None) -> list[Turn]:
        found = [turn for turn in turns if turn.tool == tool and values in (None, len(turn.series[0]))]
        if len(found) < 2:
            raise InputError(f"The recording has too few turns of {tool}. Record for more minutes.")
        return found

    methods = [
        Method(OURS, of("ours"), ours.own_rule),
        Method(f"{OURS}, best threshold", of("ours"), ours.best_threshold),
        Method(INCUMBENT, of("incumbent"), lambda turns, *_: defaults.incumbent(turns)),
        Method("asv, defaults", of("asv", DEFAULT_VALUES["asv"]), lambda turns, *_: defaults.asv(turns)),
        Method(
            "pyperf, defaults with fewer processes",
            of("pyperf", DEFAULT_VALUES["pyperf"]),
            lambda turns, *_: defaults.pyperf(turns),
        ),
    ]
    notes = []
    for tool in DEFAULT_VALUES:
        setting = tuned.best_setting(of(tool), seed, draws // 4)
        shared = tuned.suited(setting, of(tool))
        methods.append(Method(f"{tool}, tuned", shared, partial(tuned.score, setting)))
        notes.append(f"- {tool}, tuned: {setting}.")
        halves = tuned.crossed(of(tool), seed, draws // 4)
        held_out = [turn for _, half in halves for turn in half]
        methods.append(Method(f"{tool}, {CROSSED}", held_out, partial(tuned.score_crossed, halves)))
    return methods, notes


def _bootstrap(method: Method, random: np.random.Generator, draws: int, resamples: int) -> Floats:
    picks = random.integers(len(method.turns), size=(resamples, len(method.turns)))
    return np.array([method.score([method.turns[i] for i in row], random, draws).caught for row in picks])


def _interval(values: Floats, style: str) -> str:
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    return f"{low:{style}} to {high:{style}}"
