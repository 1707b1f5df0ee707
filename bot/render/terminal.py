"""The report as a table and the list of cases, for a terminal."""

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.config.schema import Case
from bot.render.places import PlaceRow, Where
from bot.render.table import MAX_PASSES
from bot.render.view import build_view
from bot.render.words import settings
from bot.system.text import inert, one_line
from bot.verdict.judged import JudgedRun

# A name is folded past the first width if the figures need the room, and past the second if the headings do.
MIN_NAME, MAX_NAME = 12, 32


def render_terminal(judged: JudgedRun, width: int) -> RenderableType:
    view = build_view(judged)
    left_out = [row for row in view.rows if row.folded][MAX_PASSES:]
    names = {row.name for row in left_out}
    rows = [[row.name, row.verdict, *row.figures] for row in view.rows if row.name not in names]
    table = _table(["Case", "Verdict", *view.headings], rows, width)
    parts: list[RenderableType] = [_text(f"Speed stats: {view.summary}.", "bold")]
    for row in view.rows:
        if row.misses:
            missed = "; ".join(", ".join(filter(None, [miss.figure, miss.limit])) for miss in row.misses)
            parts.append(_text(f"{row.verdict} {row.name}: {missed}"))
    parts.append(table)
    if left_out:
        skipped = " or were skipped" * any(row.skipped for row in left_out)
        parts.append(_text(f"{len(left_out)} more passed{skipped}. --format markdown lists them all."))
    if view.legend:
        parts.append(Padding(_text(view.legend, "dim"), (0, 0, 1, 0), expand=False))
    if view.dependencies:
        parts.append(_text(f"Dependencies differ from base to head: {', '.join(view.dependencies)}"))
    for finding in view.findings:
        lines = [*finding.notes, *([f"Skipped: {finding.skipped}"] if finding.skipped else [])]
        details = list(map(_text, [*lines, *(_where(finding.where) if finding.where else [])]))
        for side, failure in finding.failures.items():
            details += [_text(f"{side.capitalize()}: {failure.cause}"), Text(inert(failure.output), "dim")]
        commands = [each for each in (finding.reproduce, *finding.other_commands) if each]
        if commands:
            details.append(_text("Reproduce:"))
        parts += [
            _text(", ".join(finding.names), "bold"),
            Padding(Group(*details), (0, 0, 0, 2), expand=False),
            # A line that rich has folded cannot be pasted.
            *(Text(f"  {command}", no_wrap=True, overflow="ignore") for command in commands),
            *([Padding(_text(finding.advice), (0, 0, 0, 2), expand=False)] if finding.advice else []),
            Text(),
        ]
    return Group(*parts, *(_text(f"{label}: {', '.join(values)}", "dim") for label, values in view.facts))


def _table(headings: list[str], rows: list[list[str]], width: int) -> Table:
    """Left to share out the width, rich would break a figure in two."""
    cells = [[_text(text) for text in row] for row in rows]
    columns = [[row[index].plain for row in cells] for index in range(len(headings))]
    whole = [max(map(cell_len, column), default=0) for column in columns]
    widths = [
        max(map(cell_len, " ".join([heading, *column]).split()))
        for heading, column in zip(headings, columns, strict=True)
    ]
    widths[0] = min(widths[0], MIN_NAME)
    widths[1] = max(widths[1], whole[1])
    for wanted in ([min(whole[0], MAX_NAME), *whole[1:]], [len(heading) for heading in headings], whole):
        for index, most in enumerate(wanted):
            spare = width - 2 * len(widths) - sum(widths)
            widths[index] += max(0, min(spare, most - widths[index]))
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(
            str(heading), justify="left" if index < 2 else "right", overflow="fold", width=widths[index]
        )
    for row in cells:
        table.add_row(*row)
    return table


def _where(where: Where) -> list[str]:
    phases = ", ".join(f"{name} {change}" for name, change in where.phases)
    places = [
        f"{place.share} of the slowdown is in {_place(place)}: {place.base} to {place.head}"
        for place in where.places
    ]
    return [*([f"Each step: {phases}."] if phases else []), *places, *filter(None, [where.remark])]


def _place(place: PlaceRow) -> str:
    layer = f" in layer {place.layer}" if place.layer else ""
    source = f" at {place.source}" if place.source else ""
    return f"{place.kind} {place.name}{layer}{source}"


def _text(text: str, style: str = "") -> Text:
    # Terminals disagree on how wide a mark with the emoji selector is.
    return Text(one_line(str(text)).replace("\ufe0f", ""), style)


def render_cases(cases: list[Case]) -> str:
    """The answer of `run --list`: one line for each case, with its name first."""
    names = max((len(case.name) for case in cases), default=0)
    workloads = max((len(case.workload) for case in cases), default=0)
    return "\n".join(
        f"{one_line(case.name):{names}}  {one_line(case.workload):{workloads}}  "
        + one_line(settings({key: value for key, value in case.params.items() if value != case.name}))
        for case in cases
    )
