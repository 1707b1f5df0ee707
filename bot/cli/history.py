"""`history`."""

import os
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from bot.bisect.line import first_parents
from bot.cli.recording import entries_to_record, record
from bot.config.benchmarks import case_named
from bot.config.schema import Config, load_config
from bot.errors import InputError
from bot.history import store
from bot.history.branch import open_branch
from bot.history.follow import follow
from bot.history.series import Series
from bot.render.bisect import BisectCommands
from bot.render.history import render_history, render_history_json
from bot.system.text import inert
from bot.system.writing import write_whole
from bot.workloads.benchmarks import WORKLOAD

_MAX_PROBLEMS = 10


def history(arguments: Namespace) -> int:
    """What can be read is recorded, listed and plotted before what cannot is raised."""
    config, suite = load_config(arguments.config), arguments.suite
    _check(arguments)
    new, unread = ([], []) if arguments.record is None else entries_to_record(arguments)
    with _open(arguments) as kept:
        if new:
            series, problems = record(kept, suite, new, config)
        else:
            entries, problems = store.load(kept.read(), suite)
            series = follow(entries, config)
    problems = unread + problems
    _warn_of_idle_acceptances(config, series)
    if series:
        stepped = {step.last for each in series for track in each.tracks() for step in track.steps}
        tests = {
            each.case for each in series if each.workload == WORKLOAD and not case_named(config, each.case)
        }
        commands = BisectCommands(config.named_file, first_parents(stepped), tests)
        print((render_history_json if arguments.format == "json" else render_history)(series, commands))
        if arguments.dashboard:
            _plot(series, arguments.dashboard, arguments.commit_url, problems, commands)
    if problems:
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


def _warn_of_idle_acceptances(config: Config, series: list[Series]) -> None:
    """No error: suites share a config, and a commit may be recorded later."""
    names = {"*", *(name for each in series for name in (each.case, *each.former_names))}
    for name, sha in config.history.accept.items():
        recorded = any(point.commit.startswith(sha) for each in series for point in each.points)
        if name not in names or not recorded:
            missing = f"case {name!r}" if recorded else f"commit {sha}"
            print(
                inert(f"history.accept: this history has no {missing}, so that line accepts nothing."),
                file=sys.stderr,
            )


def _open(arguments: Namespace) -> AbstractContextManager[store.Store]:
    if arguments.remote is None:
        return nullcontext(store.Folder(arguments.folder))
    if arguments.remote or "GITHUB_REPOSITORY" not in os.environ:
        return open_branch(arguments.remote or "origin", {})
    from bot.github.pushes import git_credentials, repository_url

    return open_branch(f"{repository_url()}.git", git_credentials())


def _plot(
    series: list[Series], out: Path, commit_url: str | None, left_out: list[str], commands: BisectCommands
) -> None:
    from bot.render.html.dashboard import render_dashboard

    if commit_url is None and {"GITHUB_SERVER_URL", "GITHUB_REPOSITORY"} <= os.environ.keys():
        from bot.github.pushes import repository_url

        commit_url = f"{repository_url()}/commit/"
    write_whole(out, render_dashboard(series, commit_url, left_out, commands))
    print(f"The dashboard is in {out}", file=sys.stderr)
