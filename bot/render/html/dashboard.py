"""The default branch's history as one HTML page."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from bot.history.series import Change, Series, Track, drifted
from bot.render.amounts import amount, time_unit
from bot.render.bisect import BisectCommands
from bot.render.history import signed, with_error
from bot.render.html.page import Chart, render_page
from bot.render.words import counted, work
from bot.system.text import one_line
from bot.verdict.figures import printed, significant

# How many of a series' newest commits, and of the entries that were left out, are listed.
LISTED = 10


@dataclass(frozen=True)
class Section:
    """One metric of a series."""

    track: Track
    latest: str
    chart: Chart


@dataclass(frozen=True)
class Card:
    series: Series
    anchors: list[str]  # For its name, then for each former one.
    about: str
    overview: list[str]
    sections: list[Section]
    latest: list[tuple[str, list[str]]]


def render_dashboard(
    series: list[Series],
    commit_url: str | None,
    left_out: Sequence[str] = (),
    commands: BisectCommands | None = None,
) -> bytes:
    """A SHA appended to `commit_url` is the address of its commit."""
    # Most series share their commits, so the page holds each once and the charts refer to it by number.
    points = {point.commit: point for each in series for point in each.points}
    numbers = {commit: number for number, commit in enumerate(points)}
    worse = drifted(series)
    ranks = {id(each): rank for rank, (each, *_) in reversed(list(enumerate(worse)))}
    groups: dict[str, list[Card]] = {}
    for each in sorted(series, key=lambda each: (not each.current, ranks.get(id(each), len(worse)))):
        heading = each.machine + ("" if each.current else ": no longer measured")
        groups.setdefault(heading, []).append(_card(each, numbers))
    cases = counted(sum(each.current for each in series), "case")
    return render_page(
        "dashboard",
        True,
        summary=f"⚠️ {len(ranks)} of {cases} worse now" if worse else f"No recent slowdown in {cases}",
        worse=[(each, _anchor(each, each.case), track, drift) for each, track, drift in worse],
        accept=worse
        and f'{json.dumps(worse[0][0].case, ensure_ascii=False)} = "{worse[0][0].points[-1].commit[:12]}"',
        left_out=left_out,
        listed=LISTED,
        groups=groups,
        commits=[[one_line(commit), f"{point.date:%Y-%m-%d %H:%M:%S}"] for commit, point in points.items()],
        commit_url=_prefix(commit_url),
        counted=counted,
        with_error=with_error,
        day=_day,
        bisect=(commands or BisectCommands()).of,
    )


def _prefix(url: str | None) -> str | None:
    if not url or not url.startswith(("https://", "http://")):
        return None
    return url if url.endswith(("/", "=")) else f"{url}/"


def _anchor(series: Series, name: str) -> str:
    """It follows from what the series is, so a link survives every later commit."""
    identity = json.dumps([name, series.machine, series.workload, series.params], sort_keys=True)
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}-{sha256(identity.encode()).hexdigest()[:6]}"


def _day(series: Series, found: Change) -> str:
    return series.points[found.index].date.date().isoformat()


def _card(series: Series, numbers: dict[str, int]) -> Card:
    points, tracks = series.points, series.tracks()
    commits = [numbers[point.commit] for point in points]
    sections = [
        Section(
            track, _value(track, _newest(track.values)), _chart(series, track, commits, track is tracks[0])
        )
        for track in tracks
    ]
    overview = [
        sections[0].latest,
        _standing(series, tracks[0]),
        _speed(_newest([point.relative_speed for point in points])),
    ]
    latest = [
        (
            p.commit,
            [
                f"{p.date:%Y-%m-%d}",
                _value(tracks[0], p.seconds),
                _change(tracks[0], p.change),
                _speed(p.relative_speed),
            ],
        )
        for p in reversed(points[-LISTED:])
    ]
    anchors = [_anchor(series, name) for name in (series.case, *series.former_names)]
    return Card(series, anchors, work(series.workload, series.params), overview, sections, latest)


def _standing(series: Series, time: Track) -> str:
    """The total counts from the first commit and a warning from the recent best, so they can disagree."""
    total = time.standing[-1]
    figures = [f"{signed(time, total)} in all"] if total else []
    if series.current and time.drift:
        figures.append(f"{signed(time, time.drift.change)} since {time.drift.commit[:7]}")
    return ", ".join(figures) or _change(time, total)


def _chart(series: Series, track: Track, commits: list[int], is_time: bool) -> Chart:
    scale, unit = _unit(track)
    panels = {
        "measured": _short(track.values, scale),
        "standing": _short(track.standing, scale if track.absolute else 0.01),
        "reference": _short([point.relative_speed for point in series.points] * is_time, 1),
    }
    panels = {name: values for name, values in panels.items() if any(each is not None for each in values)}
    references: list[tuple[int, str]] = []
    for index, point in enumerate(series.points * is_time):
        if point.reference and (not references or references[-1][1] != one_line(point.reference)):
            references.append((index, one_line(point.reference)))
    data = {
        "label": one_line(track.label),
        "unit": one_line(unit),
        "absolute": track.absolute,
        "commits": commits,
        "panels": panels,
        "references": references,
        "steps": [[step.index, step.change > 0, with_error(track, step)] for step in track.steps],
        "drift": track.drift and track.drift.index,
    }
    return Chart("history", 90 + 140 * len(panels), data)


def _unit(track: Track) -> tuple[float, str]:
    """One that suits the newest figure, and its size."""
    newest = abs(_newest(track.values) or 0)
    if track.unit == "seconds":
        power, name = time_unit(newest)
        return 10.0**power, name
    if track.unit.startswith("bytes"):
        power = sum(newest >= 1000**each for each in (1, 2, 3))
        return 1000.0**power, track.unit.replace("bytes", ("B", "kB", "MB", "GB")[power])
    return 1, track.unit


def _newest(values: list[float | None]) -> float | None:
    return next((value for value in reversed(values) if value is not None), None)


def _short(values: list[float | None], scale: float) -> list[float | None]:
    return [value and significant(value / scale, 4) for value in values]


def _value(track: Track, value: float | None) -> str:
    return "" if value is None else amount(value, track.unit)


def _change(track: Track, change: float | None) -> str:
    return "" if change is None else signed(track, change) if change else "none"


def _speed(speed: float | None) -> str:
    return "" if speed is None else f"{printed(speed, 2):f}"
