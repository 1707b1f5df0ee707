"""`report`, and the printing that `run` shares with it."""

import sys
from argparse import Namespace

from bot.cli.selection import matching
from bot.config.benchmarks import collected_in, with_paths, with_tests
from bot.config.schema import Case, Config, load_config
from bot.model.results import CaseResult, Results, load_results
from bot.render.data import render_benchmark, render_json
from bot.verdict.judge import judge
from bot.verdict.judged import JudgedRun


def report(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    sources = [load_results(path) for path in arguments.results]
    collected = collected_in(sources)
    config = with_tests(with_paths(config, collected), collected)
    measured = [case.name for results in sources for case in results.cases]
    wanted = matching(arguments.case, [case.name for case in config.cases] + measured)
    for results in sources:
        results.cases = only(wanted, results.cases)
    expected = only(wanted or _asked_for(sources), config.cases)
    return show(judge(sources, expected, config), config, arguments.format)


def _asked_for(sources: list[Results]) -> list[str]:
    """The cases that the runs were limited to, or none if any run was of the whole suite or a shard of it."""
    limited = all(results.asked_for for results in sources)
    return [name for results in sources for name in results.asked_for] if limited else []


def only[Named: (Case, CaseResult)](wanted: list[str], cases: list[Named]) -> list[Named]:
    return [case for case in cases if not wanted or case.name in wanted]


def show(judged: JudgedRun, config: Config, form: str | None) -> int:
    """Print the report and return the exit code."""
    if form == "json":
        print(render_json(judged))
    elif form == "benchmark":
        print(render_benchmark(judged))
    elif form == "html":
        from bot.render.html.report import render_html

        sys.stdout.buffer.write(render_html(judged))
    elif form == "table" or (form is None and sys.stdout.isatty()):
        from rich.console import Console

        from bot.render.terminal import render_terminal

        # Left to write by itself, rich answers a closed pipe with exit code 1, which means "slower".
        console = Console()
        with console.capture() as captured:
            console.print(render_terminal(judged, console.width), crop=False)
        print(captured.get(), end="")
    else:
        from bot.render.comment.template import render_comment

        print(render_comment(judged, config.comment.template, max_bytes=sys.maxsize))
    return int(judged.blocks)
