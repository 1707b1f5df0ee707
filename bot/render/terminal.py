"""The report as a table and the list of cases, for a terminal."""

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bot.config.schema import Case
from bot.render.places import PlaceRow, Where
from bot.render.table import MAX_IN_SIGHT, MAX_PASSES
from bot.render.view import MAX_FINDINGS, build_view
from bot.render.words import counted, listed, settings
from bot.system.text import inert, one_line
from bot.verdict.judged import JudgedRun

_GAP = 2
_THE_REST = "To see all, run: speed-stats report RESULTS --format markdown"


def render_terminal(judged: JudgedRun, width: int) -> RenderableType:
    view = build_view(judged)
    in_sight = [row for row in view.rows if not row.folded]
    # A terminal cannot unfold, so it shows the folded rows if they are few.
    few = len(view.rows) - len(in_sight) <= MAX_PASSES
    shown = view.rows if few else in_sight or view.rows[:MAX_PASSES]
    headline = _text(f"Speed stats: {view.summary}.", "bold")
    parts: list[RenderableType] = [headline]
    for row in shown:
        if row.misses:
            missed = "; ".join(", ".join(filter(None, [miss.figure, miss.limit])) for miss in row.misses)
            parts.append(_text(f"{row.verdict} {row.name}: {missed}"))
    if shown:
        rows = [[row.name, row.verdict, *row.figures] for row in shown]
        parts += [Text(), *_table(["Case", "Verdict", *view.headings], rows, width), Text()]
    if left_out := len(view.rows) - len(shown):
        what = view.folded if in_sight else counted(left_out, "more case")
        parts.append(_text(f"Left out: {what}. {_THE_REST}"))
    if view.legend:
        parts.append(Padding(_text(view.legend, "dim"), (0, 0, 1, 0), expand=False))
    if view.dependencies:
        parts.append(_text(f"Dependencies differ from base to head: {listed(view.dependencies)}"))
    for finding in view.findings[:MAX_FINDINGS]:
        lines = [*finding.notes, *([f"Skipped: {finding.skipped}"] if finding.skipped else [])]
        details = list(map(_text, [*lines, *(_where(finding.where) if finding.where else [])]))
        for side, failure in finding.failures.items():
            details += [_text(f"{side.capitalize()}: {failure.cause}"), Text(inert(failure.output), "dim")]
        commands = [each for each in (finding.reproduce, *finding.other_commands) if each]
        if commands:
            details.append(_text("Reproduce:"))
        parts += [
            _text(listed(finding.names), "bold"),
            Padding(Group(*details), (0, 0, 0, 2), expand=False),
            # A line that rich has folded cannot be pasted.
            *(Text(f"  {command}", no_wrap=True, overflow="ignore") for command in commands[:MAX_IN_SIGHT]),
            *[Text("  The rest differ in --case.")] * (len(commands) > MAX_IN_SIGHT),
            *([Padding(_text(finding.advice), (0, 0, 0, 2), expand=False)] if finding.advice else []),
            Text(),
        ]
    if left_out := len(view.findings[MAX_FINDINGS:]):
        parts += [_text(f"Left out: {counted(left_out, 'more explanation')}. {_THE_REST}"), Text()]
    parts += [_text(f"{label}: {', '.join(values)}", "dim") for label, values in view.facts]
    # By now the first line may have scrolled away.
    return Group(*parts, *[headline] * bool(view.findings))


def _table(headings: list[str], rows: list[list[str]], width: int) -> list[RenderableType]:
    """If the names do not fit beside the figures, each has a line of its own, so that none is broken."""
    lines = [[_text(text).plain for text in row] for row in (headings, *rows)]
    columns = list(zip(*lines, strict=True))
    least = [max(map(cell_len, " ".join(column).split())) for column in columns]
    whole = [max(least[index], *map(cell_len, column[1:])) for index, column in enumerate(columns)]
    stacked = sum(whole) + _GAP * (len(whole) - 1) > width
    # Left to share out the width, rich would break a figure in two.
    widths = [1 if stacked else whole[0], whole[1], *least[2:]]
    for wanted in (whole, [cell_len(heading) for heading in lines[0]]):
        for index in range(2, len(widths)):
            spare = width - _GAP * (len(widths) - 1) - sum(widths)
            widths[index] += max(0, min(spare, wanted[index] - widths[index]))

    def line(cells: list[str], style: str = "") -> Table:
        grid = Table.grid(padding=(0, _GAP, 0, 0))
        for index, each in enumerate(widths):
            grid.add_column(justify="left" if index < 2 else "right", overflow="fold", width=each)
        grid.add_row(*map(Text, ["" if stacked else cells[0], *cells[1:]]), style=style)
        return grid

    parts: list[RenderableType] = [line(lines[0], "bold"), "─" * (sum(widths) + _GAP * (len(widths) - 1))]
    for cells in lines[1:]:
        parts += [*[Text(cells[0])] * stacked, line(cells)]
    return parts


def _where(where: Where) -> list[str]:
    phases = ", ".join(f"{name} {change}" for name, change in where.phases)
    places = [
        f"{place.share} of the slowdown is in {_place(place)}: {place.base} to {place.head}, traced"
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
