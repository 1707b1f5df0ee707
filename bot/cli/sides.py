"""From --head, --base and --reference to the builds, with the defaults that follow from what head is."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bot.builds.checkout import require_package
from bot.builds.environments import of_interpreter
from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS
from bot.builds.installer import name_of
from bot.builds.kinds import (
    Broken,
    Build,
    Interpreter,
    Project,
    Release,
    on_one_python,
    parse_build,
    parse_builds,
)
from bot.builds.pins import default_head, default_reference, preferred_frameworks
from bot.builds.plans import Plan, Planner
from bot.builds.sources.build import wheels_of
from bot.builds.wheels import Wheel
from bot.errors import InputError, InstallError
from bot.machine.host import find_host
from bot.measure.progress import display
from bot.measure.session import Request
from bot.model.fields import Side

_OWN_CASES = 'Give it cases of its own: --pytest PATH, or a [[case]] with workload = "FILE.py:FUNCTION".'


def with_builds(request: Request, arguments: Namespace, own_cases: bool, may_start: bool) -> Request:
    """`own_cases`: whether the user chose the workloads. `may_start`: whether an interpreter may be run."""
    # An empty value, as from an unset variable, is an error and never the default.
    named: dict[Side, str | None] = {
        "head": default_head(request.host) if arguments.head is None else arguments.head,
        "base": arguments.base,
        "reference": None if arguments.reference == "none" else arguments.reference,
    }
    builds = parse_builds({side: text for side, text in named.items() if text is not None})
    builds = on_one_python(builds | _built(builds, request))
    if may_start:
        tests = [Path(place.partition("::")[0]) for place in request.tests.values()]
        require_package(builds, tests, request.settings.env)
    built_in = next((case.name for case in request.cases if case.kind.built_in), None)
    is_framework, plain = True, False
    for side, build in builds.items():
        if may_start and isinstance(build, Interpreter) and not of_interpreter(side, build).framework:
            if built_in:
                raise InputError(
                    f"{build.path} cannot find {' or '.join(FRAMEWORKS)}, which the case {built_in} needs. "
                    f"Install it there. Or, if it needs none: {_OWN_CASES}"
                )
            if side == "head":
                is_framework, plain = False, True
    head = builds["head"]
    if isinstance(head, Broken) or (isinstance(head, Wheel | Release) and head.name not in FRAMEWORKS):
        is_framework = False
        if plan := _planned(builds, request):
            plain = plan.framework is None
            if built_in and (plain or not (own_cases or _is_companion(plan))):
                raise InputError(_not_for(plan, built_in))
    comparable = not request.cases or not all(case.kind.imports_its_package for case in request.cases)
    if is_framework and comparable and arguments.reference is None:
        builds["reference"] = parse_build(default_reference(request.host))
    automatic = (arguments.device or request.settings.device) == "auto"
    return replace(request, builds=builds, host=find_host("cpu") if plain and automatic else request.host)


def _built(builds: dict[Side, Build], request: Request) -> dict[Side, Build]:
    """The wheel of each side that is still source."""
    if not (projects := {side: build for side, build in builds.items() if isinstance(build, Project)}):
        return {}
    requirements = request.settings.requirements.get(EVERY_BUILD, [])
    with display() as progress:
        progress.working_on(f"Getting the wheel of {' and of '.join(projects)}")
        wheels = wheels_of(list(projects.values()), request.cache, requirements)
    return dict(zip(projects, wheels, strict=True))


def _planned(builds: dict[Side, Build], request: Request) -> Plan | None:
    """Settles head's version and Python in `builds`, and has base try that Python first."""
    head, base = builds["head"], builds.get("base")
    if not isinstance(head, Wheel | Release):
        return None
    planner = Planner(request.cache, request.settings.requirements)
    try:
        plan = planner.plan(head, preferred_frameworks(request.host))
    except InstallError as error:
        builds["head"] = Broken(str(error))
        return None
    builds["head"] = plan.build
    if isinstance(base, Wheel | Release) and base.name not in FRAMEWORKS:
        builds["base"] = replace(base, python=plan.build.python)
    return plan


def _is_companion(plan: Plan) -> bool:
    """Whether the built-in cases run its code."""
    row = FRAMEWORKS[str(plan.framework)]
    return plan.build.name in map(name_of, (*row.from_source, *row.companions, *row.vision))


def _not_for(plan: Plan, case: str) -> str:
    if plan.framework:
        return f"The built-in cases run none of {plan.build.name}'s code. {_OWN_CASES}"
    return (
        f"{plan.build.name} requires neither OneFlow nor PyTorch, so the built-in case {case} is not for it. "
        f'{_OWN_CASES} If it does run on one, put that under [run], as in requirements = ["oneflow==0.9.0"].'
    )
