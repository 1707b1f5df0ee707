"""The verdict in one sentence, for the comment's first line and the check's title."""

from collections import Counter
from collections.abc import Iterator

from bot.render.words import counted, is_faster
from bot.verdict.findings import AgainstBase, Circumstance, MoreCores, OtherLoss, WorseTail
from bot.verdict.judged import JudgedCase, JudgedRun


def headline(judged: JudgedRun) -> str:
    """Without its full stop."""
    cases = judged.cases
    counts = Counter(case.verdict for case in cases)
    of_all = f"of {counted(len(cases), 'case')}"
    if judged.verdict == "pass" and judged.unchanged:
        return "✔️ build unchanged, so nothing was measured"
    if judged.verdict == "fail" and all(
        Circumstance("cut off") in case.findings for case in cases if case.failed
    ):
        text = f"❌ the run was cut off before {counts['error']} {of_all}"
    elif judged.verdict == "fail":
        text = f"❌ {sum(case.failed for case in cases)} {of_all} failed"
    elif judged.verdict == "pass":
        text = f"✔️ {counts['pass']} {of_all} passed"
    elif not judged.whole:
        text = "❌ some results cannot be read" if judged.unreadable else "❌ the run was cut off"
    elif doubts := sum(case.in_doubt for case in cases):
        text = f"⚠️ unsure about {doubts} {of_all}"
    elif cases and counts["skipped"] == len(cases):
        text = "⚠️ nothing was measured"
    elif counts["new"]:
        text = "figures only: nothing could have failed on speed"
    else:
        text = "figures only: with no base and no threshold, nothing could have failed on speed"
    if judged.verdict == "pass" and counts["measured"]:
        text += f", {counts['measured']} with nothing to check"
    for remark, count in Counter(remark for case in cases for remark in _remarks(case)).items():
        text += ", " + remark.format(count)
    if counts["new"]:
        text += f", {counts['new']} new"
    if counts["skipped"]:
        text += f", {counts['skipped']} skipped"
    if judged.blocks and judged.whole and judged.verdict == "unsure":
        text += ", which this repository counts as a failure"
    if any(results.machine.device == "cpu" for results in judged.sources):
        text += " (on a CPU)"
    return text


def _remarks(case: JudgedCase) -> Iterator[str]:
    losses = case.found(OtherLoss)
    if case.suspect and (likely := [each for each in case.found(AgainstBase) if each.likely]):
        in_time = any(not each.readings or each.readings.unit == "seconds" for each in likely)
        yield "{} likely slower" if in_time else "{} likely worse"
    if is_faster(case):
        yield "{} faster than base"
    for loss in losses:
        yield (
            "⚠️ {} whose loss after updates differs from base's"
            if loss.after_updates
            else "⚠️ {} with another loss than base"
        )
    if case.found(MoreCores):
        yield "⚠️ {} using many more cores"
    if case.found(WorseTail):
        yield "⚠️ {} with a much worse 99th percentile"
