"""`run`, `prepare` and `calibrate`."""

from argparse import Namespace
from dataclasses import replace
from functools import cache
from pathlib import Path

from bot.builds.kinds import Interpreter
from bot.builds.unchanged import same_content
from bot.builds.variables import inherited_settings
from bot.cli.options import PREPARED, PREPARED_PLAIN
from bot.cli.reporting import show
from bot.cli.selection import Selection
from bot.cli.sides import with_builds
from bot.config.benchmarks import with_paths
from bot.config.schema import Case, Config, load_config
from bot.config.suite import suite_of, suite_size
from bot.errors import BotError, InputError, InstallError
from bot.github.step_output import annotate
from bot.init.project import is_plain
from bot.machine.host import Host, find_host
from bot.measure import session
from bot.measure.inquiry import Judge
from bot.measure.progress import display
from bot.model.fields import SIDES, Collected
from bot.model.invocation import Invocation, Origin
from bot.model.results import CaseResult, Results
from bot.model.units import duration
from bot.render.calibration import render_calibration
from bot.render.terminal import render_cases
from bot.stats.answer import MIN_LAUNCHES
from bot.system.cache import cache_root
from bot.system.signals import Stopped
from bot.system.text import without_passwords
from bot.verdict.calibration import calibrate_cases
from bot.verdict.judge import judge, judge_case
from bot.verdict.judged import JudgedCase, JudgedRun
from bot.verdict.reach import too_few_launches
from bot.workloads.function import require_function


def _select(arguments: Namespace, config: Config) -> tuple[Host, Selection]:
    config.run.images = arguments.images or config.run.images
    config.run.env |= dict(arguments.env)
    if arguments.budget is not None:
        try:
            config.run.budget = duration(arguments.budget)
        except ValueError as error:
            raise InputError(f"--budget: {error}") from None
    host = find_host(arguments.device or config.run.device)
    config = with_paths(config, arguments.pytest)
    selection = Selection(config, host.device, arguments.pytest, arguments.case, arguments.shard)
    # A missing file is reported before anything is installed.
    for case in selection.cases():
        if case.uncollected:
            case.own_tests()
        else:
            case.own_function()
    return host, selection


def _request(
    arguments: Namespace, host: Host, selection: Selection, may_start: bool = True
) -> session.Request:
    config = selection.config
    tests = any(case.uncollected for case in selection.cases())
    if arguments.head is None and tests and is_plain(Path(), config):
        raise InputError(
            "Without --head the build is OneFlow, which this project does not use. "
            "To measure the project in this folder, add --head ."
        )
    request = session.Request({}, selection.cases(), config.run, host, cache_root(arguments.cache))
    return with_builds(request, arguments, bool(config.cases), may_start)


def _begin(request: session.Request) -> Results:
    return session.begin(
        request.cases, request.host, same_content(request.builds["head"], request.builds.get("base"))
    )


def as_recorded(value: object) -> str:
    """A file's name need not be UTF-8, as the results must."""
    return without_passwords(str(value)).encode(errors="replace").decode()


def _invocation(arguments: Namespace, config: Config) -> Invocation:
    given = {side: getattr(arguments, side) for side in SIDES}
    return Invocation(
        builds={side: Origin(given=as_recorded(build)) for side, build in given.items() if build},
        config=as_recorded(config.named_file) if config.named_file else None,
        pytest=list(map(as_recorded, arguments.pytest)),
        env=list(dict(arguments.env)),
        inherited=inherited_settings(config.run.env),
        images=arguments.images and as_recorded(arguments.images),
        cache=arguments.cache and as_recorded(arguments.cache),
        device=arguments.device,
        budget=None if arguments.budget is None else config.run.budget,
        min_launches=arguments.min_launches if getattr(arguments, "min_launches", 0) > MIN_LAUNCHES else None,
    )


def _measure(
    request: session.Request, selection: Selection, results: Results, judge: Judge | None, out: Path
) -> None:
    def select(collected: Collected) -> list[Case]:
        selection.take(collected)
        results.asked_for = selection.asked_for()
        if judge:
            _require_reach(selection, request)
        return selection.cases()

    session.check(request)
    results.asked_for = selection.asked_for()
    with display() as progress:
        if not request.cases:
            progress.say("This shard has no case: there are more shards than cases.")
        try:
            session.measure(request, results, judge, out, progress, select)
        except Stopped:
            progress.say(f"What was measured is in {out}")
            raise


def _require_reach(selection: Selection, request: session.Request) -> None:
    if problem := too_few_launches(selection.config, selection.cases(), "base" in request.builds):
        raise InputError(problem)


def _say_where(out: Path) -> None:
    with display() as progress:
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
        return _list(arguments, config)
    judged = compare(arguments, config)
    _say_where(arguments.out)
    code = show(judged, config, arguments.format)
    return 2 if "head" in judged.sources[0].missing else code


def _list(arguments: Namespace, config: Config) -> int:
    """Tests are collected only if a head is named, since that installs and runs it."""
    host, selection = _select(arguments, config)
    if arguments.head is not None and any(case.uncollected for case in selection.cases()):
        request = _request(arguments, host, selection)
        with display() as progress:
            selection.take(session.collect_only(request, progress))
    cases = selection.cases()
    for file, name in dict.fromkeys(filter(None, (case.own_function() for case in cases))):
        require_function(file, name)
    print(render_cases(cases))
    if any(case.uncollected for case in cases):
        with display() as progress:
            progress.say("To list the tests too, name a build to collect them with, as in --head .")
    if problem := too_few_launches(selection.config, cases, with_base=True):
        annotate("warning", problem)
    return 0


def compare(arguments: Namespace, config: Config, profile: bool = True) -> JudgedRun:
    """Measures the builds that the arguments name, writes the results and judges them."""
    config.run.min_launches = max(arguments.min_launches, config.run.min_launches)
    host, selection = _select(arguments, config)
    request = _request(arguments, host, selection)
    results = _begin(request)
    results.invocation = _invocation(arguments, config)
    _require_reach(selection, request)

    @cache  # First asked for once the tests are collected.
    def size() -> int:
        return suite_size(selection.config, [case.name for case in results.cases])

    def judge_one(case: Case, result: CaseResult) -> JudgedCase:
        return judge_case(result, results, case, selection.config, size())

    _measure(replace(request, profile=profile), selection, results, judge_one, arguments.out)
    return judge([results], selection.cases(), selection.config)


def prepare(arguments: Namespace) -> int:
    request = _request(arguments, *_select(arguments, load_config(arguments.config)), may_start=False)
    if _begin(request).finished:
        return 0
    # An interpreter has nothing to prepare, and starting it would run what is installed there.
    builds = {side: build for side, build in request.builds.items() if not isinstance(build, Interpreter)}
    with display() as progress, session.prepare(replace(request, builds=builds), progress) as prepared:
        if prepared.missing:
            reasons = [f"{side} {why.cause}:\n{why.output}" for side, why in prepared.missing.items()]
            raise InstallError("\n".join(reasons))
        compared = [prepared.environments.get(side) for side in request.builds if side != "reference"]
        plain = all(each and not each.framework for each in compared)
    with display() as progress:
        progress.say(PREPARED_PLAIN if plain else PREPARED)
    return 0


def calibrate(arguments: Namespace) -> int:
    config = load_config(arguments.config)
    host, selection = _select(arguments, config)
    request = _request(arguments, host, selection)
    request = replace(request, builds=dict.fromkeys(("head", "base"), request.builds["head"]))
    results = session.begin(request.cases, request.host)
    results.invocation = _invocation(Namespace(**vars(arguments) | {"base": arguments.head}), config)
    _measure(request, selection, results, None, arguments.out)
    _say_where(arguments.out)
    if calibrations := calibrate_cases(results, selection.cases(), selection.config):
        print(render_calibration(calibrations, config.run.budget))
    if results.missing or any(case.failures for case in results.cases):
        raise BotError(f"Some cases could not be measured. `speed-stats report {arguments.out}` says why.")
    return 0
