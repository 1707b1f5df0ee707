"""Replays recorded launches through speed-stats' rule."""

import numpy as np

from benchmarks.peers.scores import FALSE_ALARMS, Score, in_hindsight, rates, tipping_points
from benchmarks.peers.turns import Turn, windows
from bot.stats.answer import Pair
from bot.stats.launches import Flags, Summaries, both_ways, summarise
from bot.stats.power import first_verdicts


def launches(turns: list[Turn]) -> list[Pair]:
    return [pair for turn in turns for pair in zip(turn.series[::2], turn.series[1::2], strict=True)]


def fails(runs: Summaries) -> Flags:
    """Whether each run's first settled verdict is a failure."""
    return first_verdicts(runs, 0, cases=1)[0] > 0


def own_rule(turns: list[Turn], random: np.random.Generator, draws: int) -> Score:
    runs, seconds, units = _runs(turns, random, draws)
    points = tipping_points(lambda shift: fails(runs.shifted(shift[:, None])), draws)
    return Score(rates(points)[0], float(fails(runs).mean()), seconds, units)


def best_threshold(turns: list[Turn], random: np.random.Generator, draws: int) -> Score:
    """Our estimate with the privilege that the others get. No user has it."""
    runs, seconds, units = _runs(turns, random, draws)
    return Score(in_hindsight(runs.typical.mean(1)), FALSE_ALARMS, seconds, units)


def _runs(turns: list[Turn], random: np.random.Generator, draws: int) -> tuple[Summaries, float, str]:
    pairs = launches(turns)
    cost = sum(turn.seconds for turn in turns) / len(pairs)
    count = max(int(turns[0].wall / cost), 1)
    chosen = windows(len(pairs), count, draws, random) + len(pairs) * random.integers(2, size=(draws, count))
    return summarise(both_ways(pairs))[chosen], count * cost, f"{len(pairs)} launches, {count} a decision"
