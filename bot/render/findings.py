"""Turns findings into sentences."""

import re
from statistics import fmean

from bot.metrics.late_steps import LATE_STEPS
from bot.render.amounts import amount, exact_time, share
from bot.render.words import Words, counted
from bot.stats.answer import MIN_LAUNCHES, pass_limit
from bot.verdict.figures import percent
from bot.verdict.findings import (
    AgainstBase,
    Circumstance,
    Crashed,
    Disturbed,
    Finding,
    MoreCores,
    OtherGpu,
    OtherLoss,
    ScreeningCut,
    Threshold,
    Untimed,
    WorseTail,
)
from bot.verdict.judged import JudgedCase

_CIRCUMSTANCES = {
    "absent": "This case is missing from the results: it was left out of the run, or the config is newer.",
    "other work": "This case was measured with another workload or parameters than the config's.",
    "cut off": "The run was cut off before this case was timed.",
    "no shared launch": "Head and base share no launch.",
    "no profile": "There is no profile: the budget was spent, or the step could not be traced.",
    "other Python": "Head and base ran on different Pythons, so a change may be the interpreter's.",
    "after others": "It looks slower only after other cases have run in its process.",
    "apart": "The sides did not fit in memory together, so they did not all take turns.",
}


def notes(case: JudgedCase) -> list[Words]:
    """Failures come first. Beside one, what else is in doubt is said only if it is likely."""
    shown = [each for each in case.findings if each.verdict != "pass"]
    if case.verdict == "fail":
        shown = [
            each
            for each in shown
            if not (isinstance(each, AgainstBase) and each.verdict == "unsure")
            or (each.likely and not _follows_from_step_time(each, case))
        ]
        shown.sort(key=lambda each: each.verdict != "fail")
    return [Words(text) for each in shown if (text := _say(each, case))]


def _follows_from_step_time(finding: AgainstBase, case: JudgedCase) -> bool:
    """If every step is slower, so are the last ones."""
    return finding.metric is LATE_STEPS and case.slower and not (case.change and case.change.stalls)


def _say(finding: Finding, case: JudgedCase) -> str | None:
    match finding:
        case AgainstBase():
            return _against_base(finding, case)
        case Threshold():
            return _threshold(finding)
        case OtherLoss(head, base, after_updates=True):
            return (
                f"The first loss agrees, but after two updates the loss is {head:.6g} on head and "
                f"{base:.6g} on base. Check head's gradients and optimizer."
            )
        case OtherGpu(set_for, found):
            set_for, found = (" ".join(re.findall(r"[A-Za-z0-9]+", each)) for each in (set_for, found))
            return (
                f"Its thresholds were set for {set_for}, so they were not checked on this runner's {found}."
            )
        case MoreCores(head, base):
            return f"Head keeps {head:.1f} cores busy during a step, and base {base:.1f}."
        case WorseTail(head, base):
            return f"The 99th percentile of a step is {_sides(head, base, 'seconds')}."
        case Crashed(side, crashes, launches):
            return f"{side.capitalize()} crashed in {crashes} of {launches} launches, and was launched again."
        case ScreeningCut(0):
            return "The budget left no time for its long run, so a leak or a rare stall may have been missed."
        case ScreeningCut(steps):
            return (
                f"The budget ended its long run after {counted(steps, 'step')}, "
                "so a leak or a rare stall may have been missed."
            )
        case OtherLoss(head, base):
            return (
                f"From the same weights and input, the first loss is {head:.6g} on head and {base:.6g} "
                "on base. Check that head still computes the right answer."
            )
        case Disturbed(disturbed, launches, signs):
            return (
                f"The runner is to blame: {disturbed} of {launches} launches were disturbed "
                f"({', '.join(signs)}). Run it again on a quieter one."
            )
        case Untimed("base", lacks=True):
            return "This case is new: base lacks something that it uses."
        case Untimed(side, lacks=True):
            return f"The {side} lacks something that this case uses."
        case Untimed(side):
            return f"{'Head' if side == 'head' else f'The {side}'} has no timings."
        case Circumstance(name):
            return _CIRCUMSTANCES.get(name)
    raise NotImplementedError(finding)


def _against_base(finding: AgainstBase, case: JudgedCase) -> str:
    change = finding.change
    slowing = any(each.metric is LATE_STEPS and each.over for each in case.found(AgainstBase))
    source = "the later steps" if slowing else "occasional slow steps"
    stalls = f" It comes from {source}, not from the typical one." * change.stalls
    if finding.verdict == "fail":
        return f"{_over(finding)}.{stalls}"
    if case.failed:
        return f"{_over(finding)}.{stalls} The case failed before this was proven too."
    more = counted(max(change.missing, 1), "more launch", "more launches")
    if finding.likely:
        worse = "worse" if finding.readings else "slower"
        return f"Head is likely {worse}. {_over(finding)}.{stalls} A failure needs at least {more}."
    if finding.readings:
        return f"{_over(finding)}. That may be noise: a failure needs at least {more}."
    if change.low is None:
        to_pass = MIN_LAUNCHES - change.launches
        return f"Too few launches: a pass needs at least {to_pass} more, and a failure {change.missing}."
    doubt = (
        "occasional slow steps are"
        if change.stalls
        else f"a slowdown of {share(pass_limit(finding.tolerance))} is"
    )
    return f"In this runner's noise, {doubt} not ruled out. More launches may settle it."


def _over(finding: AgainstBase) -> str:
    readings, estimate, tolerance = finding.readings, finding.change.estimate, finding.tolerance
    if readings is None:
        return (
            f"Time against base is {percent(estimate, tolerance)}, over the tolerance of {share(tolerance)}"
        )
    head, base = map(fmean, zip(*readings.pairs, strict=True))
    sides = _sides(head, base, readings.unit)
    if finding.metric.absolute:
        return f"{readings.label} is {sides}. The tolerance is {amount(tolerance, readings.unit)} more"
    shown = percent(estimate, tolerance)
    change = f"is {shown[1:]} higher on base" if readings.higher_is_better else f"against base is {shown}"
    return f"{readings.label} {change} ({sides}), over the tolerance of {share(tolerance)}"


def _sides(head: float, base: float, unit: str) -> str:
    return f"{amount(head, unit)} on head and {amount(base, unit)} on base"


def _threshold(finding: Threshold) -> str:
    if finding.figure is None:
        return f"The relative speed of {finding.limit:f} cannot be checked without a reference."
    time, limit = exact_time(finding.figure), exact_time(finding.limit)
    missed = {
        "max_time": f"{time} is over the limit of {limit}",
        "min_relative_speed": f"Relative speed {finding.figure:f} is under the minimum of {finding.limit:f}",
    }[finding.key]
    if finding.signs:
        missed += (
            f", but the runner was disturbed ({', '.join(finding.signs)}). Run it again on a quieter one"
        )
    elif finding.missing:
        missed += f", but a failure needs at least {counted(finding.missing, 'more launch', 'more launches')}"
    return f"{missed}." + " Base misses it too." * finding.base_misses
