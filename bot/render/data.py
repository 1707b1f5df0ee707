"""The report as JSON: our own, and github-action-benchmark's `customSmallerIsBetter`."""

from dataclasses import asdict
from statistics import fmean, stdev
from typing import Any

from bot.model.results import Loaded
from bot.render.builds import changed_dependencies
from bot.render.findings import notes
from bot.system.text import inert_json
from bot.verdict.figures import significant
from bot.verdict.judged import JudgedCase, JudgedRun

_CHANGE = ("estimate", "low", "high", "faster")


def render_json(judged: JudgedRun) -> str:
    sides = {side: loaded for results in judged.sources for side, loaded in results.sides.items()}
    changed = changed_dependencies(judged.sources)
    report = {
        "verdict": judged.verdict,
        "blocks": judged.blocks,
        "builds": {side: _build(loaded) for side, loaded in sides.items()},
        "changed_dependencies": {name: {"base": old, "head": new} for name, (old, new) in changed.items()},
        "cases": list(map(_case, judged.cases)),
    }
    return inert_json(report)


def _build(loaded: Loaded) -> dict[str, str | None]:
    return {
        "name": loaded.name,
        "version": loaded.version,
        "commit": loaded.commit,
        "framework": loaded.framework,
        "framework_version": loaded.framework and (loaded.framework_version or loaded.version),
        "python": loaded.python,
    }


def _case(case: JudgedCase) -> dict[str, Any]:
    return {
        "name": case.name,
        "verdict": case.verdict,
        "change": case.change and {key: getattr(case.change, key) for key in _CHANGE},
        "seconds": {side: timing.seconds for side, timing in case.timings.items()},
        "relative_speed": None if case.relative_speed is None else float(case.relative_speed),
        "profile": case.attribution and asdict(case.attribution),
        "notes": notes(case),
        "skipped": case.result.skipped if case.verdict == "skipped" else None,
        "failures": {side: failure.model_dump() for side, failure in case.failures.items()},
    }


def render_benchmark(judged: JudgedRun) -> str:
    """Head's mean time a step. A case that was not timed to the end is left out."""
    timed = [case for case in judged.cases if "head" in case.timings and case.verdict != "error"]
    return inert_json(list(map(_benchmark, timed)))


def _benchmark(case: JudgedCase) -> dict[str, str | float]:
    """The range is the standard deviation of the launches, or of the samples if there is only one launch."""
    timing, launches = case.timings["head"], case.result.samples("head")
    values = list(map(fmean, launches)) if len(launches) > 1 else launches[0]
    spread = stdev(values) if len(values) > 1 else 0
    return {
        "name": case.name,
        "value": significant(timing.seconds * 1000, 6),
        "unit": "ms",
        "range": f"± {significant(spread * 1000, 3):g}",
    }
