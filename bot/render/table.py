"""The table of cases: its order, its columns and what they mean."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from bot.metrics.metric import Metric
from bot.metrics.peak_memory import PEAK_MEMORY
from bot.metrics.step_time import STEP_TIME
from bot.model.fields import SIDES, Side
from bot.render.amounts import exact_time, time
from bot.render.misses import Miss, misses
from bot.render.words import MARKS, Words, counted, is_faster, mark
from bot.verdict.figures import percent
from bot.verdict.findings import AgainstBase, Threshold
from bot.verdict.judged import CaseVerdict, JudgedCase

# More passes than this are folded: when they are all there is to see, and beside a failure or a doubt.
MAX_PASSES, MAX_PASSES_IN_TROUBLE = 20, 5
# So many stay in sight of each: errors, other failures and doubts, and cases that got faster.
MAX_IN_SIGHT = 20
# Any other verdict is counted under its own name.
_FOLDED: dict[CaseVerdict, str] = {"fail": "failed", "error": "had an error", "pass": "passed"}

# Its text, and the number that it is sorted by.
Cell = tuple[str, float | None]


@dataclass(frozen=True)
class Row:
    name: str
    verdict: Words
    figures: list[Words]
    numbers: list[float | None] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)
    folded: bool = False
    skipped: bool = False


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[JudgedCase], Cell]
    meaning: str = ""


def worst_first(cases: list[JudgedCase]) -> list[JudgedCase]:
    def rank(case: JudgedCase) -> tuple[bool, bool, float, bool, float]:
        times = max((miss.times for miss in misses(case)), default=0)
        change = case.change.estimate if case.change else 0
        return not case.failed, not case.in_doubt, -times, not case.change, -change

    return sorted(cases, key=rank)


def columns_of(cases: list[JudgedCase]) -> list[Column]:
    sides = [side for side in SIDES if any(side in case.timings for case in cases)]
    columns = [Column("Head", partial(_time, "head"), "Times are the mean of a step." * bool(sides))]
    if "base" in sides:
        meaning = "Change compares head with base turn by turn, with a 95% interval: + is slower."
        columns += [Column("Base", partial(_time, "base")), Column("Change", _change, meaning)]
    elif "reference" in sides:
        columns.append(Column("Reference", partial(_time, "reference")))
    if "reference" in sides:
        meaning = "Relative speed is the reference's time over head's: above 1, head is faster."
        columns.append(Column("Relative speed", _speed, meaning))
    if any(case.result.usage for case in cases):
        heading = f"Peak MiB ({' / '.join(sides)})"
        columns.append(Column(heading, partial(_memory, sides), "Less peak memory is better."))
    return columns


def folded_of(cases: list[JudgedCase]) -> list[JudgedCase]:
    """Those that make way for the rest. The cases come worst first."""
    trouble = [case for case in cases if case.failed or case.in_doubt]
    harmless = [case for case in cases if not (case.failed or case.in_doubt)]
    counts = Counter(case.verdict for case in harmless)
    limits: dict[CaseVerdict, int] = {"pass": MAX_PASSES, "skipped": MAX_PASSES_IN_TROUBLE}
    if trouble:
        # Without trouble, the figures of cases that were not judged are what the reader came for.
        limits |= {"pass": MAX_PASSES_IN_TROUBLE, "new": MAX_PASSES, "measured": MAX_PASSES}
    in_sight = {
        case.name
        for group in (
            [case for case in trouble if case.verdict == "error"][:MAX_IN_SIGHT],
            [case for case in trouble if case.verdict != "error"][:MAX_IN_SIGHT],
            [case for case in harmless if is_faster(case)][-MAX_IN_SIGHT:],
            [case for case in harmless if counts[case.verdict] <= limits.get(case.verdict, len(cases))],
        )
        for case in group
    }
    folded = [case for case in cases if case.name not in in_sight]
    # A fold takes as much room as one row.
    return folded if len(folded) > 1 else []


def tally(cases: list[JudgedCase]) -> Words:
    """What a fold holds."""
    counts = Counter(case.verdict for case in cases)
    if len(counts) == 1 and (how := {"pass": "passed", "skipped": "were skipped"}.get(cases[0].verdict)):
        return Words(f"{len(cases)} cases that {how}")
    parts = ", ".join(f"{count} {_FOLDED.get(verdict, verdict)}" for verdict, count in counts.items())
    return Words(f"{counted(len(cases), 'more case')}: {parts}" if cases else "")


def rows_of(cases: list[JudgedCase], columns: list[Column]) -> list[Row]:
    folded = {case.name for case in folded_of(cases)}
    rows = []
    for case in cases:
        cells = [column.cell(case) for column in columns]
        figures, numbers = [Words(text) for text, _ in cells], [number for _, number in cells]
        verdict = Words(MARKS.get(case.verdict, "") + case.verdict)
        flags = case.name in folded, case.verdict == "skipped"
        rows.append(Row(case.name, verdict, figures, numbers, misses(case), *flags))
    return rows


def _failed(case: JudgedCase, metric: Metric) -> str:
    return MARKS["fail"] * any(
        each.metric is metric and each.verdict == "fail" for each in case.found(AgainstBase)
    )


def _time(side: Side, case: JudgedCase) -> Cell:
    if not (timing := case.timings.get(side)):
        return "", None
    limit = next((each.limit for each in case.found(Threshold) if each.key == "max_time"), None)
    if limit is None or side != "head":
        return time(timing.seconds), timing.seconds
    # Near or over its limit, a time has the digits that were compared, so that they agree with its mark.
    well_under = timing.seconds * 1000 < 0.99 * float(limit)
    shown = time(timing.seconds) if well_under else exact_time(timing.milliseconds)
    return mark(case, "max_time") + shown, timing.seconds


def _change(case: JudgedCase) -> Cell:
    change = case.change
    if change is None:
        return "", None
    text = _failed(case, STEP_TIME) + percent(change.estimate)
    if change.low is not None and change.high is not None:
        low = percent(change.low, 0 if change.verdict == "fail" else None)
        text += f" ({low} to {percent(change.high)})" + " faster" * is_faster(case)
    return text, change.estimate


def _speed(case: JudgedCase) -> Cell:
    speed = case.relative_speed
    return ("", None) if speed is None else (f"{mark(case, 'min_relative_speed')}{speed:f}", float(speed))


def _memory(sides: list[Side], case: JudgedCase) -> Cell:
    usage = case.result.usage
    peaks = [max((u.peak_bytes or 0 for u in usage.get(side, [])), default=0) for side in sides]
    if not any(peaks):
        return "unknown" if usage else "", None
    text = " / ".join(f"{peak / (1 << 20):.0f}" if peak >= 1 << 20 else "unknown" for peak in peaks)
    store = "GPU" if any(u.gpu_bytes for launches in usage.values() for u in launches) else "RAM"
    return f"{_failed(case, PEAK_MEMORY)}{text} {store}", peaks[0]
