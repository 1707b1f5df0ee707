"""`history`."""

import os
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

from bot.config import Config, load_config
from bot.errors import InputError
from bot.history import checkout, store
from bot.history.branch import open_branch
from bot.history.condense import condense
from bot.history.entries import Entry
from bot.history.follow import follow
from bot.history.series import Series
from bot.history.summary import summarise_drift, summary_path
from bot.render.history import render_history, render_history_json
from bot.results import load_results
from bot.writing import write_whole

_MAX_PROBLEMS = 10


def history(arguments: Namespace) -> int:
    """What can be read is recorded, listed and plotted before what cannot is raised."""
    config, suite = load_config(arguments.config), arguments.suite
    _check(arguments)
    new, unread = ([], []) if arguments.record is None else _entries(arguments)
    with _open(arguments) as kept:
        if new:
            series, problems = _record(kept, suite, new, config)
        else:
            entries, problems = store.load(kept.read(), suite)
            series = follow(entries, config)
    if series:
        print(render_history_json(series) if arguments.format == "json" else render_history(series))
        if arguments.dashboard:
            _plot(series, arguments.dashboard, arguments.commit_url)
    if problems := unread + problems:
        more = [f"And {len(problems) - _MAX_PROBLEMS} more."] * (len(problems) > _MAX_PROBLEMS)
        raise InputError("\n".join(["These were left out:", *problems[:_MAX_PROBLEMS], *more]))
    if not series:
        where = arguments.folder if arguments.remote is None else "The data branch"
        raise InputError(
            f"{where} holds no history{f' of the suite {suite}' if suite else ''}. "
            "Check --folder, --remote and --suite, or start one with --record."
        )
    return 0


def _check(arguments: Namespace) -> None:
    if arguments.record is None and (arguments.commit or arguments.date):
        raise InputError("--commit and --date describe the results of --record. Add it, or leave them out.")
    if (url := arguments.commit_url) and not arguments.dashboard:
        raise InputError("--commit-url is for the links of --dashboard. Add it, or leave this out.")
    if url and not url.startswith(("https://", "http://")):
        raise InputError("--commit-url is not a web address. Write it like https://HOST/OWNER/REPO/commit/")
    if arguments.remote is None and arguments.folder.is_file():
        raise InputError(f"--folder: {arguments.folder} is a file. Name a folder; results go after --record.")
    if arguments.dashboard and arguments.dashboard.is_dir():
        raise InputError(f"--dashboard: {arguments.dashboard} is a folder. Name a file, like index.html.")


def _record(
    kept: store.Store, suite: str, new: list[Entry], config: Config
) -> tuple[list[Series], list[str]]:
    """The entries go in by themselves, so that they depend on nothing else and a race costs little."""
    commit = new[0].commit[:7]
    added = kept.change(f"Record {commit}", lambda root: store.add(root, suite, new))
    print(f"Recorded {commit}." if added else f"This run of {commit} is recorded already.", file=sys.stderr)

    def summarise(root: Path) -> tuple[list[Series], list[str]]:
        entries, problems = store.load(root, suite)
        series = follow(entries, config)
        write_whole(root / summary_path(suite), summarise_drift(series).model_dump_json().encode() + b"\n")
        return series, problems

    return kept.change("Update the summary", summarise)


def _entries(arguments: Namespace) -> tuple[list[Entry], list[str]]:
    """What to record, and what is wrong with the artifacts that cannot be read."""
    sources = [load_results(path) for path in arguments.record]
    problems: list[str] = []
    if "GITHUB_EVENT_NAME" in os.environ:
        from bot.github.pushes import default_branch_push

        push = default_branch_push()
        if arguments.commit not in (None, push.commit):
            raise InputError(f"This job is about {push.commit}, and can record no other. Leave out --commit.")
        commit, date = push.commit, _date(arguments.date) if arguments.date else push.date
        if not sources:
            sources, problems, _ = push.uploads(arguments.suite)
    elif sources:
        commit, date = _from_checkout(arguments.commit, arguments.date)
    else:
        raise InputError("Outside GitHub Actions there are no artifacts. Name the results after --record.")
    entries = [entry for results in sources if (entry := condense(results, commit, date)).cases]
    if not entries:
        why = "no case has timings of head" if sources else "the run has no results that can be read"
        raise InputError(" ".join([f"Nothing is recorded: {why}. Measure the commit again.", *problems]))
    return entries, problems


def _from_checkout(commit: str | None, date: str | None) -> tuple[str, datetime]:
    if commit and date:
        return commit, _date(date)
    if found := checkout.look_up(commit):
        return found[0], _date(date) if date else found[1]
    raise InputError(
        f"Git does not know {commit or 'HEAD'} here. Run this in the checkout that was measured, "
        "or give both --commit and --date."
    )


def _date(text: str) -> datetime:
    try:
        date = datetime.fromisoformat(text)
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"--date: {text!r} is not a date. Write it like 2024-05-17T09:30:00Z.") from None


def _open(arguments: Namespace) -> AbstractContextManager[store.Store]:
    if arguments.remote is None:
        return nullcontext(store.Folder(arguments.folder))
    if arguments.remote or "GITHUB_REPOSITORY" not in os.environ:
        return open_branch(arguments.remote or "origin", {})
    from bot.github.pushes import git_credentials, repository_url

    return open_branch(f"{repository_url()}.git", git_credentials())


def _plot(series: list[Series], out: Path, commit_url: str | None) -> None:
    from bot.render.dashboard import render_dashboard

    if commit_url is None and {"GITHUB_SERVER_URL", "GITHUB_REPOSITORY"} <= os.environ.keys():
        from bot.github.pushes import repository_url

        commit_url = f"{repository_url()}/commit/"
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(render_dashboard(series, commit_url), encoding="utf-8")
