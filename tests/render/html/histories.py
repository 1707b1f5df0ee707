"""Series to put on a page: simulated entries, followed as the command does."""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.change_points import Simulator, sha
from bot.config.schema import Config
from bot.history.entries import Reading
from bot.history.follow import follow

URL = "http://127.0.0.1:9/owner/repo/commit/"


@cache
def simulator(base):
    return Simulator("steady", base)


def commit(index):
    return sha(index + 1)


def series(case="step", commits=60, steps=(), memory=(), base=True, reference="torch 1.13.1", **more):
    """`steps` and `memory` hold (index, change). The reference changes halfway."""
    entries, peak = [], 2e9
    slowdowns = np.array([dict(steps).get(index, 0) for index in range(commits)], float)
    for index, entry in enumerate(simulator(base).entries(slowdowns, seed=len(case))):
        before, peak = peak, peak * (1 + dict(memory).get(index, 0))
        readings = (Reading("memory_tolerance", "Peak memory", "bytes", peak, before, 0, 3, False),)
        figures = replace(entry.cases[0], name=case, metrics=readings if memory else ())
        entries.append(
            replace(entry, cases=[figures], reference=reference + ".post1" * (index > commits // 2))
        )
    (found,) = follow(entries, Config())
    return replace(found, **{"machine": "GeForce GTX 1080"} | more)


@cache
def mixed():
    return [
        series("flat", 200),
        series("stepped", 200, steps=[(40, -0.1), (150, 0.08)]),
        series("creeping", 200, steps=[(index, 0.02) for index in range(120, 200, 8)]),
        series("hungry", 200, memory=[(index, 0.08) for index in range(140, 200, 5)]),
        series("no-base", 30, base=False, machine="CPU, 8 cores"),
        series("alone", 1, base=False, machine="CPU, 8 cores"),
        series("retired", 20, steps=[(10, 0.2)], current=False),
    ]
