"""The history as a list, for a terminal or for programs."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from bot.history.series import Change, Series, Track
from bot.render.amounts import amount, time
from bot.render.bisect import BisectCommands
from bot.render.words import SIGNALS, counted, settings
from bot.system.text import inert, inert_json, one_line
from bot.verdict.figures import percent


def signed(track: Track, change: float) -> str:
    if track.absolute:
        return ("-" if change < 0 else "+") + amount(abs(change), track.unit)
    return percent(change)


def with_error(track: Track, found: Change) -> str:
    """With two standard errors."""
    return f"{signed(track, found.change)} ± {signed(track, 2 * found.error)[1:]}"


def render_history(series: list[Series], commands: BisectCommands) -> str:
    return inert("\n".join(line for each in series for line in _lines(each, commands)))


def _lines(series: Series, commands: BisectCommands) -> Iterator[str]:
    first, last = series.points[0], series.points[-1]
    timed = next((point for point in reversed(series.points) if point.seconds), last)
    figures = [
        counted(len(series.points), "commit"),
        f"{first.commit[:7]} to {last.commit[:7]}",
        time(timed.seconds) if timed.seconds else "",
        f"relative speed {timed.relative_speed:.2f}" if timed.relative_speed else "",
        f"{percent(last.chained)} in all" if last.chained else "",
        f"accepted up to {series.accepted[:7]}" if series.accepted else "",
    ]
    ended = "" if series.current else f", ended, with {settings(series.params) or 'no parameters'}"
    yield one_line(f"{series.case} on {series.machine}{ended}: {', '.join(filter(None, figures))}")
    for number, track in enumerate(series.tracks()):
        found = [("step ", step, _place(step)) for step in track.steps]
        found += [("drift", track.drift, f"since {track.drift.commit[:7]}")] if track.drift else []
        about = f"{one_line(track.label)}: " if number else ""
        for what, each, where in found:
            size, error = signed(track, each.change), signed(track, 2 * each.error)[1:]
            yield f"  {about}{what} {size} {where} (± {error}), by {SIGNALS[each.signal]}"
            if each is not track.drift and (command := commands.of(series.case, each)):
                yield f"    {command}"


def _place(step: Change) -> str:
    return f"at {step.commit[:7]}" if step.commits == 1 else f"from {step.commit[:7]} to {step.last[:7]}"


def render_history_json(series: list[Series], commands: BisectCommands) -> str:
    return inert_json([_data(each, commands) for each in series], indent=None)


def _data(series: Series, commands: BisectCommands) -> dict[str, Any]:
    """`asdict` would take seconds over the points of a long history."""

    def with_findings(each: Series | Track) -> dict[str, Any]:
        steps = [asdict(step) | {"bisect": commands.of(series.case, step)} for step in each.steps]
        return vars(each) | {"steps": steps, "drift": each.drift and asdict(each.drift)}

    return with_findings(series) | {
        "points": [
            {name: getattr(point, name) for name in point.__slots__} | {"date": point.date.isoformat()}
            for point in series.points
        ],
        "metrics": list(map(with_findings, series.metrics)),
    }
