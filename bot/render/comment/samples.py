"""Made-up reports, with which a template is tried before it meets a real one."""

from bot.model.results import Failure
from bot.render.misses import Miss
from bot.render.places import PlaceRow, Where
from bot.render.table import Row
from bot.render.view import Explanation, View
from bot.render.words import MARKS, Words


def samples(cases: list[str]) -> dict[str, tuple[str, View]]:
    """Each one's verdict and view, by what it stands for."""
    figure, note, first = Words("1.0ms"), Words("A note."), cases[:1]
    headings = [Words(each) for each in ("Head", "Base", "Change", "Relative speed", "Peak MiB")]

    def report(verdict: str, names: list[str], *findings: Explanation) -> tuple[str, View]:
        missed = [Miss(figure, figure)] * (verdict != "pass")
        rows = [
            Row(name, Words(MARKS[verdict] + verdict), [figure] * len(headings), misses=missed)
            for name in names
        ]
        return verdict, View(Words(verdict), headings, rows, list(findings), [("Machine", ["CPU"])], [])

    where = Where(
        [("forward", figure)],
        [PlaceRow(Words("function"), "conv", figure, figure, figure, "layer1", "conv.py:1")],
        None,
    )
    crash = Explanation(first, [], {"head": Failure(cause="crashed", output="output")}, None, "command")
    return {
        "a slowdown": report("fail", cases, Explanation(first, [note], {}, None, "command", where)),
        "a crash": report("fail", cases, crash),
        "an unsure verdict": report("unsure", cases, Explanation(first, [note], {}, "a reason", None)),
        "a pass": report("pass", cases),
        "an unchanged build, which has no rows": report("pass", []),
    }
