"""Reduces a results file to the entry that is kept of it."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from statistics import fmean, geometric_mean, stdev

from pydantic import JsonValue

from bot.history.entries import FORMAT, UNIT, Entry, Figures, Reading
from bot.metrics.crashes import CRASHES
from bot.metrics.step_time import pairs
from bot.metrics.table import METRICS
from bot.model.patterns import SHORT_SHA
from bot.model.results import CaseResult, Results
from bot.stats.launches import summarise
from bot.verdict.figures import significant
from bot.workloads.table import kind_of


def condense(results: Results, commit: str, date: datetime) -> Entry:
    """A case that was skipped, or that head did not get through, is left out."""
    reference = results.sides.get("reference")
    return Entry(
        format=FORMAT,
        commit=commit,
        date=date.astimezone(UTC),
        machine=results.machine.kind,
        cases=[
            _figures(case, results.version)
            for case in results.cases
            if "head" not in results.missing | case.failures and (results.unchanged or case.samples("head"))
        ],
        base_commit=results.base_commit or _base_by_its_own_word(results),
        attempt=results.attempt,
        reference=f"{reference.name} {reference.version}" if reference else None,
        driver=results.machine.driver,
    )


def _base_by_its_own_word(results: Results) -> str | None:
    """`run` knows only what the builds say of themselves. Two that name one commit were edited since."""
    said = {side: loaded.commit or "" for side, loaded in results.sides.items()}
    head, base = said.get("head"), said.get("base", "")
    return base if base != head and re.fullmatch(SHORT_SHA, base) else None


def _figures(case: CaseResult, version: str | None) -> Figures:
    figures = Figures(case.name, case.workload, _with_defaults(case, version))
    if head := case.samples("head"):
        figures = replace(
            figures,
            seconds=_short(_mean(head)),
            best_seconds=_short(_best(head)),
            changes=tuple(round(change / UNIT) for change in summarise(pairs(case)).typical.tolist()),
            metrics=tuple(_readings(case)),
        )
    if paired := case.shared("head", "reference"):
        head, reference = [each["head"] for each in paired], [each["reference"] for each in paired]
        figures = replace(
            figures,
            speed=_short(_mean(reference) / _mean(head)),
            best_speed=_short(_best(reference) / _best(head)),
        )
    return figures


def _readings(case: CaseResult) -> Iterator[Reading]:
    """Crashes are read only from a run that had one, so they make no series."""
    for metric in METRICS:
        for label, unit, paired, higher_is_better in () if metric is CRASHES else metric.read(case):
            if paired and all(abs(figure) <= 1e20 for pair in paired for figure in pair):
                head, base = (_short(fmean(side)) for side in zip(*paired, strict=True))
                spread = stdev(one - other for one, other in paired) if len(paired) > 1 else 0
                error = significant(spread / math.sqrt(len(paired)), 2)
                yield Reading(metric.key, label, unit, head, base, error, len(paired), higher_is_better)


def _with_defaults(case: CaseResult, version: str | None) -> dict[str, JsonValue]:
    """Spelling out a default does not start a new series."""
    return dict(sorted(kind_of(case.workload).series(case.params, version).items()))


def _mean(launches: list[list[float]]) -> float:
    return fmean(sample for launch in launches for sample in launch)


def _best(launches: list[list[float]]) -> float:
    return geometric_mean(fmean(sorted(launch)[: math.ceil(len(launch) / 4)]) for launch in launches)


def _short(value: float) -> float:
    return significant(value, 5)
