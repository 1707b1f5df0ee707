"""The report as one HTML page."""

from urllib.parse import quote

from bot.render.html.cases import change_charts, detail
from bot.render.html.health import machine_health
from bot.render.html.page import render_page
from bot.render.view import MAX_FINDINGS, build_view
from bot.verdict.judged import JudgedRun


def render_html(judged: JudgedRun, suite: str = "") -> bytes:
    view = build_view(judged)
    by_name = {case.name: case for case in judged.cases}
    cases = [by_name[row.name] for row in view.rows]
    details = [detail(case) for case in cases if case.timings or case.attribution]
    changes, machines = change_charts(cases), machine_health(judged)
    return render_page(
        "report",
        bool(details or changes or machines),
        controls=bool(view.rows),
        report=view,
        findings_in_sight=MAX_FINDINGS,
        tone="fail" if judged.blocks else judged.verdict,
        suite=suite,
        changes=changes,
        details=details,
        anchors={case.name: f"case-{quote(case.name, safe='')}" for case in cases},
        verdicts={case.name: case.verdict for case in cases},
        detailed={each.name for each in details},
        machines=machines,
    )
