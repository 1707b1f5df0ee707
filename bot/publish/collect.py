"""Reads a run's results and judges them, or says why there is nothing to judge."""

from dataclasses import replace
from typing import Any

from bot.config.suite import expected_cases
from bot.errors import InputError
from bot.github import step_output
from bot.github.artifacts import Uploads, read_results
from bot.github.client import ApiError, repository_url
from bot.github.drift import read_drift
from bot.github.events import Attempt
from bot.github.workflow_runs import CiJob, began, jobs_of, superseded
from bot.model.results import load_results
from bot.publish.blame import linked, measures, to_blame
from bot.publish.command import PublishCommand
from bot.publish.confirm import confirm
from bot.publish.state import NOT_MEASURED, AttemptReport, Gap, StoredVerdict
from bot.publish.step_report import write_report
from bot.render.comment import notices
from bot.render.comment.markdown import code, name, names
from bot.render.comment.template import render_comment
from bot.render.headline import headline
from bot.verdict.judge import judge


def collect(command: PublishCommand) -> AttemptReport | None:
    """None if the run was cut short in favour of a newer one on the same commit."""
    if command.skip is not None:
        return _not_measured(command, f"it was skipped: {name(command.skip)}", "skipped")
    try:
        return _from_files(command) if command.files else _from_artifacts(command)
    except ApiError as error:
        command.errors.append(error)
        return _not_measured(command, f"the results could not be fetched: {code(str(error))}", final=False)


def _from_files(command: PublishCommand) -> AttemptReport:
    found = Uploads([], [], {})
    for path in command.files:
        try:
            found.sources.append(load_results(path))
        except InputError as error:
            found.problems.append(str(error))
    return _judged(command, found)


def _from_artifacts(command: PublishCommand) -> AttemptReport | None:
    client, attempt = command.client, command.trigger.attempt
    found = read_results(client, *attempt, command.suite)
    tried, jobs = _last_to_measure(command, found.attempt)
    # An earlier attempt's results do not stand in for a measuring job that is running, or has died since.
    lost = [*to_blame(jobs), *(job for job in jobs if job.status != "completed")]
    if not found.attempt or any(measures(job, command.config.gate) for job in lost):
        report = _explain_absence(command, jobs)._replace(attempt=tried)
    else:
        report = _judged(command, found)._replace(attempt=Attempt(attempt.run, found.attempt))
    report = report._replace(began=None if report.attempt == attempt else began(client, report.attempt))
    broken = report.verdict.blocks and not report.verdict.waivable
    return None if broken and superseded(client, attempt) else report


def _last_to_measure(command: PublishCommand, uploaded: int) -> tuple[Attempt, list[CiJob]]:
    """The last attempt after number `uploaded` that ran a measuring job, and its jobs. Else this attempt.

    A re-run of other jobs lists the measuring job too, as it ended in an earlier attempt.
    """
    client, own = command.client, command.trigger.attempt
    own_jobs = jobs_of(client, own) if uploaded < own.number else []
    for number in range(own.number, uploaded, -1):
        attempt = Attempt(own.run, number)
        jobs = own_jobs if attempt == own else jobs_of(client, attempt)
        since = (number > 1 and began(client, attempt)) or 0
        starts = [job.started_at for job in jobs if measures(job, command.config.gate)]
        if any(start is None or start.timestamp() >= since for start in starts):
            return attempt, jobs
    return own, [] if uploaded else own_jobs


def _explain_absence(command: PublishCommand, jobs: list[CiJob]) -> AttemptReport:
    measuring = [job for job in jobs if measures(job, command.config.gate)]
    if running := next((job for job in measuring if job.status != "completed"), None):
        why = f"the job {name(running.name)} has not ended. Add it to the needs of the job that publishes"
        return _not_measured(command, why, "broke off", final=False)
    if blamed := to_blame(jobs):
        what = "was cancelled or ran out of time" if blamed[0].conclusion == "cancelled" else "failed"
        return _not_measured(command, f"{linked(blamed)} {what}", "broke off", failed_jobs=linked(blamed))
    if skipped := next((job for job in measuring if job.conclusion == "skipped"), None):
        return _not_measured(command, f"the workflow skipped the job {name(skipped.name)}", "skipped")
    why = "the run uploaded no results" if jobs else "the workflow started no job"
    return _not_measured(command, why, "broke off")


def _judged(command: PublishCommand, found: Uploads) -> AttemptReport:
    config, trigger = command.config, command.trigger
    if not found.sources:
        return _not_measured(command, notices.unreadable(found.problems))
    device = found.sources[0].machine.device if config.run.device == "auto" else config.run.device
    try:
        run = judge(found.sources, expected_cases(config, device, found.sources), config, found.problems)
    except InputError as error:
        return _not_measured(command, notices.unreadable([str(error)]))
    if any(case.needs_command for case in run.cases):
        confirm(command, run.sources)
    run = replace(run, repository_url=repository_url())
    write_report(run, config)
    try:
        text = render_comment(run, config.comment.template, trigger.commit, command.suite)
    except InputError as error:
        # A broken template must not keep the verdict from the pull request.
        command.errors.append(error)
        text = render_comment(run, None, trigger.commit, command.suite)
    url = trigger.attempt.url
    closing = [
        notices.how_to_accept(config.gate) if run.blocks and run.complete else "",
        # A merge queue gets no comment.
        "" if trigger.queued else notices.drift(read_drift(command.client, command.suite)),
        notices.pages({shard: f"{url}/artifacts/{page}" for shard, page in found.pages.items() if url}),
    ]
    blamed = [case for case in run.cases if case.failed] or [case for case in run.cases if case.in_doubt]
    culprits = names([case.name for case in blamed]) or "no verdict"
    verdict = StoredVerdict(
        verdict=run.verdict, blocks=run.blocks, title=headline(run), culprits=culprits, waivable=run.complete
    )
    faulted = any(case.verdict == "fail" or "head" in case.result.failures for case in run.cases)
    lacks_base = any("base" in case.failures and case.verdict == "unsure" for case in run.cases)
    return AttemptReport(
        verdict,
        "\n\n".join(filter(None, [text, *closing])),
        trigger.attempt,
        gap=None if run.complete or run.unreadable or faulted else "broke off",
        compared=run.complete and not lacks_base,
        slower=any(case.fails_against_base for case in run.cases),
    )


def _not_measured(command: PublishCommand, why: str, gap: Gap | None = None, **more: Any) -> AttemptReport:
    """`more` sets other fields of the stored verdict."""
    skipped, words = gap == "skipped", NOT_MEASURED
    verdict = StoredVerdict(
        verdict="unsure" if skipped else "fail", blocks=not skipped, title=words, culprits=words, **more
    )
    text = notices.not_measured(command.suite, command.trigger.commit, why, skipped)
    step_output.add_summary(text)
    step_output.annotate("notice" if skipped else "error", f"not measured: {why}")
    return AttemptReport(verdict, text, command.trigger.attempt, gap)
