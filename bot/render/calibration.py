"""The answer of `calibrate`, as a Markdown table that also reads well in a terminal."""

from bot.render.comment.markdown import cell
from bot.verdict.calibration import Calibration

_HEADINGS = ("Case", "Launches", "Noise", "Smallest caught", "Target", "Time for target")
_LEGEND = (
    "Noise is the standard deviation of one launch's change. Caught means failed 9 times in 10.\n"
    "A slowdown must exceed the tolerance to fail at all; the target is what a pass rules out."
)


def render_calibration(cases: list[Calibration], budget: float) -> str:
    rows = [_HEADINGS, *map(_row, cases)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    table = "\n".join("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in rows)
    needed = sum(case.seconds_needed or 0 for case in cases)
    advice = f"Catching every target that is within reach takes {needed:.0f} s. The budget is {budget:.0f} s."
    return f"{table}\n\n{_LEGEND}\n{advice}"


def _row(case: Calibration) -> tuple[str, ...]:
    return (
        str(cell(case.name)),
        f"{case.launches} in {case.seconds:.0f} s",
        f"{case.noise:.1%}",
        "none" if case.smallest is None else f"{case.smallest:.1%}",
        f"{case.target:.1%}",
        "out of reach" if case.seconds_needed is None else f"{case.seconds_needed:.0f} s",
    )
