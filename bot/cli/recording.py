"""`history --record`: which results, of which commit, go into the store."""

import os
import re
import subprocess
import sys
from argparse import Namespace
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from bot.config.schema import Config
from bot.errors import InputError
from bot.history import store
from bot.history.condense import condense
from bot.history.entries import Entry
from bot.history.follow import follow
from bot.history.series import Series
from bot.history.summary import summarise_drift, summary_path
from bot.model.patterns import SHORT_SHA
from bot.model.results import Results, load_results
from bot.system.writing import write_whole


def record(kept: store.Store, suite: str, new: list[Entry], config: Config) -> tuple[list[Series], list[str]]:
    """The entries go in by themselves, so that they depend on nothing else and a race costs little."""
    commit = new[0].commit[:7]
    added = kept.change(f"Record {commit}", lambda root: store.add(root, suite, new))
    print(f"Recorded {commit}." if added else f"This run of {commit} is recorded already.", file=sys.stderr)

    def summarise(root: Path) -> tuple[list[Series], list[str]]:
        entries, problems = store.load(root, suite)
        series = follow(entries, config)
        summary = summarise_drift(series).model_dump_json(exclude_defaults=True)
        write_whole(root / summary_path(suite), f"{summary}\n".encode())
        return series, problems

    return kept.change("Update the summary", summarise)


def entries_to_record(arguments: Namespace) -> tuple[list[Entry], list[str]]:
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
            sources, problems, *_ = push.uploads(arguments.suite)
    elif sources:
        commit, date = _from_checkout(arguments.commit, arguments.date)
        if not arguments.commit:
            _require_built_from(commit, sources)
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
    if found := _look_up(commit):
        return found[0], _date(date) if date else found[1]
    raise InputError(
        f"Git does not know {commit or 'HEAD'} here. Run this in the checkout that was measured, "
        "or give both --commit and --date."
    )


def _require_built_from(commit: str, sources: list[Results]) -> None:
    """The checkout may have moved on since it was measured."""
    for named in {head.commit for results in sources if (head := results.sides.get("head")) and head.commit}:
        if re.fullmatch(SHORT_SHA, named) and (found := _look_up(named)) and found[0] != commit:
            raise InputError(
                f"The measured build says that it is {named}, but HEAD is {commit[:7]}. "
                f"Say which was measured, as in --commit {found[0]}"
            )


def _date(text: str) -> datetime:
    try:
        date = datetime.fromisoformat(text)
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
    except ValueError, OverflowError:
        raise InputError(f"--date: {text!r} is not a date. Write it like 2024-05-17T09:30:00Z.") from None


def _look_up(commit: str | None) -> tuple[str, datetime] | None:
    """The full SHA and the date of this commit, or of HEAD, in the current git repository."""
    command = ["git", "log", "-1", "--no-show-signature", "--format=%H %cI", commit or "HEAD", "--"]
    with suppress(OSError, subprocess.CalledProcessError):
        sha, date = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).split()
        return sha, datetime.fromisoformat(date)
    return None
