"""The lines that OneFlow's earlier bot posted, to the character."""

from bot.model.fields import Side
from bot.model.results import CaseResult, Results
from bot.render.words import mark, title
from bot.system.text import one_line
from bot.verdict.figures import in_milliseconds, printed
from bot.verdict.judged import JudgedCase, Timing
from bot.workloads.table import kind_of


def classic_lines(sources: list[Results], cases: list[JudgedCase]) -> str:
    """That bot timed frameworks, so a package without one has no such lines."""
    plain = any((head := results.sides.get("head")) and not head.framework for results in sources)
    if plain or not any(case.timings for case in cases):
        return ""
    machines = dict.fromkeys(
        f"GPU Name: {one_line(results.machine.gpu_name or 'unknown')} "
        if results.machine.device == "cuda"
        else "Device: CPU"
        for results in sources
    )
    titles = {side: title(loaded.name) for results in sources for side, loaded in results.sides.items()}
    paragraphs = [_paragraph(case, titles) for case in cases if "head" in case.timings]
    return "\n\n".join(["Speed stats:", "\n".join(machines), *paragraphs])


def _paragraph(case: JudgedCase, titles: dict[Side, str]) -> str:
    head, reference = case.timings["head"], case.timings.get("reference")
    lines = [mark(case, "max_time") + _time_line(titles.get("head", "head"), case.result, head)]
    if reference and case.beside_reference:
        lines.append(_time_line(titles.get("reference", "reference"), case.result, reference))
        ratio = f"{_step(case.result, reference)} / {_step(case.result, case.beside_reference)}"
        lines.append(f"{mark(case, 'min_relative_speed')}Relative speed: {case.relative_speed:f} (= {ratio})")
    return "\n".join(lines)


def _step(result: CaseResult, timing: Timing) -> str:
    in_seconds = kind_of(result.workload).in_seconds
    return f"{timing.milliseconds.scaleb(-3):f}s" if in_seconds else f"{timing.milliseconds:f}ms"


def _time_line(framework: str, result: CaseResult, timing: Timing) -> str:
    kind, seconds = kind_of(result.workload), timing.seconds * timing.steps
    workload, details = kind.label(result.workload, result.params)
    if kind.named_by_case:
        workload = result.name
    total = f"{printed(seconds, 3):f}s" if kind.in_seconds else in_milliseconds(seconds)
    sum_and_details = ", ".join([f"{total} / {timing.steps}", *details])
    return one_line(f"{framework} {workload} time: {_step(result, timing)} (= {sum_and_details})")
