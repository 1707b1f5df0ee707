"""`run`, `prepare` and `calibrate`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bot.builds.kinds import Interpreter
from bot.builds.unchanged import same_content
from bot.cli.reporting import matching, only, show
from bot.cli.sides import with_builds
from bot.config.schema import Case, Config, load_config
from bot.config.shards import shard
from bot.config.suite import suite_of, suite_size
from bot.errors import BotError, InputError, InstallError
from bot.github.step_output import annotate
from bot.machine.host import Host, find_host
from bot.measure import session
from bot.measure.inquiry import Judge
from bot.measure.progress import display
from bot.model.results import Results
from bot.model.units import duration
from bot.render.calibration import render_calibration
from bot.render.terminal import render_cases
from bot.system.cache import cache_root
from bot.system.signals import Stopped
from bot.verdict.calibration import calibrate_cases
from bot.verdict.judge import judge, judge_case
from bot.verdict.judged import JudgedRun
from bot.verdict.reach import too_few_launches
from bot.workloads.function import require_function


def _read_cases(arguments: Namespace, config: Config) -> tuple[Host, list[Case]]:
    config.run.images = arguments.images or config.run.images
    config.run.env |= dict(arguments.env)
    if arguments.budget is not None:
        try:
            config.run.budget = duration(arguments.budget)
        except ValueError as error:
            raise InputError(f"--budget: {error}") from None
    host = find_host(arguments.device or config.run.device)
    suite = suite_of(config, host.device)
    arguments.case = matching(arguments.case, [case.name for case in suite])
    cases = shard(only(arguments.case, suite), *arguments.shard)
    for case in cases:
        case.own_function()  # A missing file is reported before anything is installed.
    return host, cases


def _read(arguments: Namespace, config: Config, may_start: bool = True) -> session.Request:
    host, cases = _read_cases(arguments, config)
    request = session.Request({}, cases, config.run, host, cache_root(arguments.cache))
    return with_builds(request, arguments, own_cases=bool(config.cases), may_start=may_start)


def _begin(request: session.Request) -> Results:
    return session.begin(
        request.cases, request.host, same_content(request.builds["head"], request.builds.get("base"))
    )


def _measure(request: session.Request, results: Results, judge: Judge | None, out: Path) -> None:
    session.check(request)
    with display() as progress:
        if not request.cases:
            progress.say("This shard has no case: there are more shards than cases.")
        try:
            session.measure(request, results, judge, out, progress)
        except Stopped:
            progress.say(f"What was measured is in {out}")
            raise
        progress.say(f"The results are in {out}")


def run(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    if config.comment.template and (arguments.list or arguments.format in (None, "markdown")):
        from bot.render.comment.template import check_template

        try:
            check_template(config.comment.template, [case.name for case in suite_of(config, "cpu")])
        except InputError as error:
            if arguments.list:
                raise
            annotate("warning", f"{error} The built-in template is used instead.")
            config.comment.template = None
    if arguments.list:
        _, cases = _read_cases(arguments, config)
        for file, name in dict.fromkeys(filter(None, (case.own_function() for case in cases))):
            require_function(file, name)
        print(render_cases(cases))
        if problem := too_few_launches(config, cases, with_base=True):
            annotate("warning", problem)
        return 0
    judged = compare(arguments, config)
    code = show(judged, config, arguments.format)
    return 2 if "head" in judged.sources[0].missing else code


def compare(arguments: Namespace, config: Config, profile: bool = True) -> JudgedRun:
    """Measures the builds that the arguments name, writes the results and judges them."""
    config.run.min_launches = max(arguments.min_launches, config.run.min_launches)
    request = replace(_read(arguments, config), profile=profile)
    results = _begin(request)
    results.asked_for = arguments.case
    size = suite_size(config, [case.name for case in request.cases])
    if problem := too_few_launches(config, request.cases, "base" in request.builds):
        raise InputError(problem)
    _measure(
        request, results, lambda case, result: judge_case(result, results, case, config, size), arguments.out
    )
    return judge([results], request.cases, config)


def prepare(arguments: Namespace) -> int:
    request = _read(arguments, load_config(arguments.config), may_start=False)
    if _begin(request).finished:
        return 0
    # An interpreter has nothing to prepare, and starting it would run what is installed there.
    builds = {side: build for side, build in request.builds.items() if not isinstance(build, Interpreter)}
    with display() as progress, session.prepare(replace(request, builds=builds), progress) as prepared:
        if prepared.missing:
            reasons = [f"{side} {why.cause}:\n{why.output}" for side, why in prepared.missing.items()]
            raise InstallError("\n".join(reasons))
    return 0


def calibrate(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    request = _read(arguments, config)
    request = replace(request, builds=dict.fromkeys(("head", "base"), request.builds["head"]))
    results = session.begin(request.cases, request.host)
    results.asked_for = arguments.case
    _measure(request, results, None, arguments.out)
    if calibrations := calibrate_cases(results, request.cases, config):
        print(render_calibration(calibrations, config.run.budget))
    if results.missing or any(case.failures for case in results.cases):
        raise BotError(f"Some cases could not be measured. `speed-stats report {arguments.out}` says why.")
    return 0
