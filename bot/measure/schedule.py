"""Runs the launches, and saves the results after every case."""

import time
from collections.abc import Callable
from statistics import fmean

from bot.config import Run
from bot.measure.cases import CaseRun
from bot.measure.pool import Pool
from bot.measure.progress import Display


def run_launches(
    runs: list[CaseRun], pool: Pool, settings: Run, display: Display, save: Callable[[], None]
) -> None:
    # Cases of one world size share their workers.
    runs = sorted(runs, key=lambda run: run.case.world_size)
    cost: dict[CaseRun, float] = {}

    def seconds_left() -> float | None:
        if not cost:
            return None
        usual = fmean(cost.values())
        return sum(
            cost.get(r, usual) * (settings.launches - len(r.result.launches)) for r in runs if r.runnable
        )

    for launch in range(1, settings.launches + 1):
        try:
            for run in [run for run in runs if run.runnable]:
                display.working_on(f"Launch {launch} of {settings.launches}: {run.case.name}", seconds_left())
                start, known = time.monotonic(), set(run.result.failures)
                run.launch()
                cost[run] = time.monotonic() - start
                for side in run.result.failures.keys() - known:
                    display.say(f"{run.case.name} failed on {side}: {run.result.failures[side].cause}")
                save()
        finally:
            pool.close(pool.sides)
