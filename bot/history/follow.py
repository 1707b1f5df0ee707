"""Turns entries into series, with their steps and drift."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from bot.config.benchmarks import case_named
from bot.config.schema import Case, Config
from bot.history.builds import lay_out
from bot.history.entries import UNIT, Entry, Reading
from bot.history.evidence import Evidence, against_base, over_time
from bot.history.grouping import Recorded, commit_order, group, with_full_bases
from bot.history.series import Point, Series, Signal, Track
from bot.history.tracks import Course
from bot.metrics.metric import Metric
from bot.metrics.step_time import STEP_TIME
from bot.metrics.table import METRICS
from bot.stats.launches import Floats

# A series that none of this many latest commits belongs to has ended.
RECENT = 20
# Keeps absurd figures from overflowing.
_MAX_LOG = 100.0


def follow(entries: list[Entry], config: Config) -> list[Series]:
    entries = with_full_bases(entries)
    order = commit_order(entries)
    groups = group(entries, order)
    # An unchanged build lists every case, even one that its machine cannot run. That alone is no series.
    groups = [runs for runs in groups if any(run.figures.seconds for run in runs)] or groups
    accepted = {
        name: max((place for commit, place in order.items() if commit.startswith(sha)), default=-1)
        for name, sha in config.history.accept.items()
    }
    series = []
    for runs, current in zip(groups, _current(groups, order), strict=True):
        names = {"*", *(run.figures.name for run in runs)}
        until = max((accepted[name] for name in names & accepted.keys()), default=-1)
        course = Course(runs, lay_out(runs), sum(order[run.entry.commit] <= until for run in runs) - 1)
        series.append(_series(course, config, current))
    return series


def _current(groups: list[list[Recorded]], order: dict[str, int]) -> list[bool]:
    """Machines may take turns, but on each a case has one set of parameters at a time."""
    spans = [
        (
            runs[-1].figures.name,
            runs[0].entry.machine,
            order[runs[0].entry.commit],
            order[runs[-1].entry.commit],
        )
        for runs in groups
    ]
    began: dict[str, int] = defaultdict(int)
    latest: dict[tuple[str, str], int] = defaultdict(int)
    for name, machine, first, last in spans:
        began[name], latest[name, machine] = max(began[name], first), max(latest[name, machine], last)
    recent = len(order) - RECENT
    return [last >= max(began[name], latest[name, machine], recent) for name, machine, _, last in spans]


def _series(course: Course, config: Config, current: bool) -> Series:
    runs, builds = course.runs, course.builds
    entry, newest = runs[-1]
    case = case_named(config, newest.name)
    change, variance, count = _of_launches([figures.changes for _, figures in runs])
    speeds = np.log(builds.spread(np.array([figures.best_speed for _, figures in runs], float)))
    references = [(each.reference, each.driver) if figures.best_speed else None for each, figures in runs]
    evidence: dict[Signal, Evidence] = {
        "base": _against_base(course, change, variance, count),
        # It shares head's noise with the time, so it counts half.
        "reference": over_time(-speeds, builds.alike(list(references)), weight=0.5),
        "time": _over_time(course, np.log(np.array([figures.best_seconds for _, figures in runs], float))),
    }
    found = course.find(evidence, config.tolerance(STEP_TIME, case), _share)
    points = [
        Point(
            each.commit,
            each.date,
            figures.seconds,
            measured if figures.changes else None if figures.seconds else 0.0,
            standing,
            figures.speed,
            each.reference if figures.speed else None,
        )
        for (each, figures), measured, standing in zip(
            runs, _share(change).tolist(), found.standing, strict=True
        )
    ]
    return Series(
        case=newest.name,
        workload=newest.workload,
        params=newest.params,
        machine=entry.machine,
        points=points,
        steps=found.steps,
        drift=found.drift,
        current=current,
        metrics=list(_other_metrics(course, config, case)),
        former_names=[
            name for name in dict.fromkeys(run.figures.name for run in runs) if name != newest.name
        ],
        accepted=runs[course.accepted].entry.commit if course.accepted >= 0 else None,
    )


def _of_launches(runs: list[tuple[int, ...]]) -> tuple[Floats, Floats, Floats]:
    """Each run's mean change, the variance of that, and its number of launches."""
    counts = np.array(list(map(len, runs)))
    values, run = np.fromiter(chain(*runs), float) * UNIT, np.repeat(np.arange(len(runs)), counts)
    mean = np.bincount(run, values, len(runs)) / np.maximum(counts, 1)
    variance = np.bincount(run, (values - mean[run]) ** 2, len(runs)) / np.maximum(counts * (counts - 1), 1)
    return np.where(counts, mean, np.nan), variance, counts.astype(float)


def _other_metrics(course: Course, config: Config, case: Case | None) -> Iterator[Track]:
    metrics = {metric.key: metric for metric in METRICS}
    found: dict[tuple[str, str, str], dict[int, Reading]] = defaultdict(dict)
    for index, run in enumerate(course.runs):
        for reading in run.figures.metrics:
            metric = metrics.get(reading.key)
            if metric and (metric.absolute or min(reading.head, reading.base) > 1e-20):
                # An absolute metric has one reading, whose label says where most of it was.
                found[reading.key, "" if metric.absolute else reading.label, reading.unit][index] = reading
    for (key, *_), readings in found.items():
        yield _track(course, metrics[key], readings, config.tolerance(metrics[key], case))


def _track(course: Course, metric: Metric, readings: dict[int, Reading], tolerance: float) -> Track:
    newest = readings[max(readings)]
    table = np.full((len(course.runs), 4), np.nan)
    table[list(readings)] = [(each.head, each.base, each.error, each.launches) for each in readings.values()]
    head, base, error, count = table.T
    sign = -1 if newest.higher_is_better else 1
    # An absolute metric is fitted on a scale on which its tolerance is like the time's.
    scale = max(tolerance, 1) / 0.03
    if metric.absolute:
        level, change, error = head / scale, (head - base) / scale, error / scale
    else:
        level, change, error = np.log(head), np.log(head / base), error / head
        tolerance = max(tolerance, metric.floor / max(newest.head - metric.floor, 1e-9))
    found = course.find(
        {
            "base": _against_base(course, sign * change, error**2, count),
            "time": _over_time(course, sign * level),
        },
        tolerance,
        lambda fitted: fitted * scale if metric.absolute else sign * _share(sign * fitted),
    )
    values = [readings[index].head if index in readings else None for index in range(len(head))]
    drift = found.drift if max(readings) >= np.flatnonzero(course.builds.timed)[-RECENT:][0] else None
    return Track(newest.label, newest.unit, metric.absolute, values, found.standing, found.steps, drift)


def _against_base(course: Course, change: Floats, variance: Floats, count: Floats) -> Evidence:
    builds = course.builds
    change, variance, freedom = map(builds.spread, (change, variance, count - 1))
    return against_base(change, variance, freedom, builds.shared, builds.blind)


def _over_time(course: Course, level: Floats) -> Evidence:
    drivers: list[object] = [(entry.driver,) if figures.seconds else None for entry, figures in course.runs]
    return over_time(course.builds.spread(level), course.builds.alike(drivers))


def _share(change: Floats) -> Floats:
    share: Floats = np.expm1(change.clip(-_MAX_LOG, _MAX_LOG))
    return share
