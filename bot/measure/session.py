"""One `prepare`, `run` or `calibrate`, from the builds that were named to the results."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot import __version__
from bot.builds.environments import Environment, Environments, of_interpreter
from bot.builds.kinds import Build, Interpreter
from bot.builds.pins import preferred_frameworks
from bot.config.schema import Case, RunConfig
from bot.errors import InstallError
from bot.machine import gpu_lock
from bot.machine.host import Host
from bot.machine.monitor import Monitor
from bot.measure.cases import CaseRun
from bot.measure.inquiry import Judge
from bot.measure.pace import room_among
from bot.measure.progress import Display
from bot.measure.schedule import Schedule
from bot.measure.task import task_of
from bot.measure.workers.collecting import Collection, collect
from bot.measure.workers.pool import Pool
from bot.model.fields import Collected, Side
from bot.model.results import FORMAT, CaseResult, Failure, Results
from bot.workloads.images import check_images, image_folder


@dataclass(frozen=True)
class Request:
    builds: Mapping[Side, Build]
    cases: list[Case]
    settings: RunConfig
    host: Host
    cache: Path
    # Whether a slower case is profiled.
    profile: bool = True

    @property
    def tools(self) -> list[str]:
        """Further requirements of head and base."""
        return sorted({tool for case in self.cases for tool in case.kind.tools})

    @property
    def tests(self) -> dict[str, str]:
        """Each path whose tests are to be collected, and where it is."""
        return {case.uncollected: case.own_tests() for case in self.cases if case.uncollected}

    @property
    def loads_images(self) -> bool:
        return any(case.kind.needs_images for case in self.cases)


@dataclass
class Prepared:
    environments: dict[Side, Environment] = field(default_factory=dict)
    missing: dict[Side, Failure] = field(default_factory=dict)
    images: Path | None = None


def check(request: Request) -> None:
    """Finds the mistakes that `prepare` would, while an earlier run's results are still untouched."""
    if request.loads_images and request.settings.images:
        check_images(request.settings.images)
    for side, build in request.builds.items():
        if isinstance(build, Interpreter):
            of_interpreter(side, build)


@contextmanager
def prepare(request: Request, display: Display) -> Iterator[Prepared]:
    """A side that cannot be installed is recorded as missing, so that the report can say why."""
    prepared = Prepared()
    environments = Environments(
        request.cache, request.settings.requirements, request.tools, preferred_frameworks(request.host)
    )
    with ExitStack() as stack:
        if request.loads_images:
            prepared.images = stack.enter_context(image_folder(request.settings.images, request.cache))
        # Base first, since head takes its versions.
        for side in sorted(request.builds, key=lambda side: side != "base"):
            display.working_on(f"Preparing the environment of {side}")
            like = prepared.environments.get("base") if side == "head" else None
            try:
                opened = environments.open(side, request.builds[side], like)
                prepared.environments[side] = stack.enter_context(opened)
            except InstallError as error:
                prepared.missing[side] = Failure(cause="could not be installed", output=str(error))
        environments.prune()
        ready = prepared.environments
        prepared.environments = {side: ready[side] for side in request.builds if side in ready}
        yield prepared


def begin(cases: list[Case], host: Host, unchanged: bool = False) -> Results:
    """Results with no timings yet. They are finished already if there is nothing to measure."""
    return Results(
        format=FORMAT,
        version=__version__,
        machine=host.describe(),
        sides={},
        unchanged=unchanged,
        attempt=int(os.environ.get("GITHUB_RUN_ATTEMPT", "1")),
        finished=unchanged or not cases,
        cases=[_untimed(case, 0 if unchanged else len(host.gpus)) for case in cases],
    )


def _untimed(case: Case, gpus: int) -> CaseResult:
    skipped = f"needs {case.world_size} GPUs and found {gpus}" if 0 < gpus < case.world_size else None
    return CaseResult(name=case.name, workload=case.workload, params=case.params, skipped=skipped)


@contextmanager
def _ready(request: Request, display: Display) -> Iterator[tuple[Prepared, Pool, Monitor]]:
    gpus = request.host.gpus_for(case.world_size for case in request.cases)
    with prepare(request, display) as prepared, gpu_lock.holding(gpus, display.say):
        pool = Pool(prepared.environments, gpus, request.settings)
        try:
            yield prepared, pool, Monitor(gpus, pool.ranks_alive)
        finally:
            pool.close(pool.sides)


def _collect(request: Request, prepared: Prepared, pool: Pool, display: Display) -> Collection:
    """A side that cannot collect the tests is missing."""
    if not request.tests or "head" in prepared.missing:
        return Collection({})
    display.working_on("Collecting the tests")
    built = [name for each in prepared.environments.values() if each.package for name in each.package.modules]
    found = collect(pool, request.tests, built, request.host.device)
    prepared.missing.update(found.failures)
    pool.sides = [side for side in pool.sides if side not in found.failures]
    return Collection({}) if "head" in found.failures else found


def collect_only(request: Request, display: Display) -> Collected:
    with _ready(request, display) as (prepared, pool, _):
        found = _collect(request, prepared, pool, display)
    if failure := prepared.missing.get("head"):
        raise InstallError(f"head {failure.cause}\n{failure.output}".strip())
    return found.tests


def measure(
    request: Request,
    results: Results,
    judge: Judge | None,
    out: Path,
    display: Display,
    select: Callable[[Collected], list[Case]] | None = None,
) -> None:
    """Fills in `results`, which `out` mirrors from the start, so that it never holds an earlier run's.

    `select` gives the cases anew, once tests have been collected.
    """
    results.save(out)
    if results.finished:
        return
    host, cases = request.host, request.cases
    with _ready(request, display) as (prepared, pool, monitor):
        start = time.monotonic()
        found = _collect(request, prepared, pool, display)
        results.missing, results.sides = prepared.missing, pool.loaded
        if found.tests and select:
            cases, results.collected = select(found.tests), found.tests
            results.cases = [_untimed(case, len(host.gpus)) for case in cases]
        runs, room = [], room_among(len(cases))
        for case, result in zip(cases, results.cases, strict=True):
            task = task_of(case, host.device, prepared.images, found.params)
            if task.device == "cuda" and not result.skipped:
                result.skipped = host.obstacle(case.world_size, len(pool.sides))
            runs.append(CaseRun(case, result, task, pool, monitor, room))

        def save() -> None:
            results.seconds = round(time.monotonic() - start, 1)
            results.save(out)

        if "head" not in prepared.missing:
            Schedule(runs, pool, request.settings, judge, display, save).run(request.profile)
        results.finished = True
        save()
