"""The short comments, and the lines that say where a report stands."""

import re
from urllib.parse import quote, urlsplit

from bot.config.schema import GateConfig
from bot.errors import InputError
from bot.history.series import STEP_LABEL
from bot.history.summary import Drifted
from bot.model.results import Results
from bot.render.amounts import amount
from bot.render.comment.markdown import URL_PUNCTUATION, Markdown, code, link, name, names
from bot.verdict.figures import percent


def ci_failed(jobs: Markdown, label: str, passed_since: list[bool]) -> str:
    text = f"CI failed, removing label {name(label)}"
    if jobs:
        text = f"CI failed when running job: {jobs}. PR label {name(label)} has been removed"
    if all(passed_since):
        return f"{text}\n\n✔️ A re-run has passed since. Add the label again to merge."
    if any(passed_since):
        return (
            f"{text}\n\n{sum(passed_since)} of the {len(passed_since)} failed workflows passed on a re-run."
        )
    return text


def speed_failed(culprits: str, label: str) -> str:
    return f"Speed test failed: {culprits}. PR label {name(label)} has been removed"


def waiver_void(label: str) -> str:
    return (
        f"The diff is no longer the one whose slowdown was accepted. PR label {name(label)} has been removed"
    )


def _opening(suite: str) -> str:
    return f"Speed stats: {name(suite)}:" if suite else "Speed stats:"


def running(suite: str, commit: str, stale: bool) -> str:
    return f"{_opening(suite)} ⏳ measuring {commit[:7]}." + " **The report below is stale.**\n\n---" * stale


def not_measured(suite: str, commit: str, why: str, skipped: bool) -> str:
    return f"{_opening(suite)} {'⚠️' if skipped else '❌'} not measured at {commit[:7]}, because {why}."


def unreadable(problems: list[str]) -> str:
    return f"the results cannot be read: {names([code(problem) for problem in problems])}"


def excused(status: str, gate: GateConfig) -> str:
    """Why a failure does not block, if it does not."""
    if status == "waived":
        return f"Speed stats: the label {name(gate.accept_label)} waives the failure below."
    if status == "not enforced":
        return f"Speed stats: the failure below blocks only with the label {name(gate.enforce_label)}."
    return ""


def outlasted(gap: str | None) -> str:
    """Why a later run did not replace the report, if that needs saying."""
    why = {"broke off": "ended without a verdict", "no base": "had no base to compare with"}.get(gap or "")
    return f"Speed stats: a later run {why}, so the report below stands." if why else ""


def how_to_accept(gate: GateConfig) -> str:
    return f"A maintainer can accept this with the label {name(gate.accept_label)}."


def other_base(sources: list[Results]) -> str:
    """Says so if base names another commit than the one that it had to be built from."""
    for results in sources:
        base, wanted = results.sides.get("base"), results.base_commit
        own = re.match(r"[0-9a-f]{7,}\b", base.commit or "") if base else None
        if own and wanted and not wanted.startswith(own[0]):
            return (
                f"⚠️ Base says that it was built from {own[0][:7]}, not from {wanted[:7]}. "
                "The comparison holds only if those two commits have the same source."
            )
    return ""


def drift(drifted: list[Drifted]) -> str:
    if not drifted:
        return ""
    worst, others = drifted[0], len({(each.case, each.machine) for each in drifted}) - 1
    size = percent(worst.change) if worst.unit is None else f"+{amount(worst.change, worst.unit)}"
    lost = (
        f"takes {size}" if worst.metric == STEP_LABEL else f"is worse by {name(f'{size} ({worst.metric})')}"
    )
    commits = f"{worst.commits} commits" if worst.commits > 1 else "commit"
    more = f", and {others} more {'cases have' if others > 1 else 'case has'} slowed" if others else ""
    return (
        f"📉 Apart from this pull request, the default branch has drifted: {name(worst.case)} {lost} "
        f"over its last {commits} on {name(worst.machine)}{more}."
    )


def pages(urls: dict[str, str]) -> str:
    """`urls` are by shard."""
    if list(urls) == ["1/1"]:
        return f"{link('Download the HTML report', urls['1/1'])}."
    links = [link(f"shard {shard.replace('/', ' of ')}", url) for shard, url in urls.items()]
    return f"Download the HTML report: {names(links)}." if links else ""


def docs_preview(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        valid = False
    if not valid:
        raise InputError(f"{url!r} is not a web address. Give the whole link, starting with https://")
    return f"View latest API docs preview at: {quote(url.strip(), safe=URL_PUNCTUATION)}"
