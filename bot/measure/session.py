"""One `prepare` or `run`, from the builds that were named to the results."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bot.config import Case, Run
from bot.errors import InstallError
from bot.measure.builds import Build, same_content
from bot.measure.cases import CaseRun
from bot.measure.environments import Environment, Environments
from bot.measure.images import image_folder
from bot.measure.machine import Host
from bot.measure.pool import Pool
from bot.measure.progress import Display
from bot.measure.schedule import run_launches
from bot.results import FORMAT, CaseResult, Failure, Results
from bot.schema import Side


@dataclass
class Prepared:
    environments: dict[Side, Environment] = field(default_factory=dict)
    missing: dict[Side, Failure] = field(default_factory=dict)
    images: Path | None = None


@contextmanager
def prepare(
    builds: Mapping[Side, Build], cases: list[Case], settings: Run, cache: Path, display: Display
) -> Iterator[Prepared]:
    """A side that cannot be installed is recorded as missing, so that the report can say why."""
    prepared = Prepared()
    environments = Environments(cache, settings)
    with ExitStack() as stack:
        if any(case.workload == "swin_dataloader" for case in cases):
            prepared.images = stack.enter_context(image_folder(settings.images, cache))
        for side, build in builds.items():
            display.working_on(f"Preparing the environment of {side}")
            try:
                prepared.environments[side] = stack.enter_context(environments.open(side, build))
            except InstallError as error:
                prepared.missing[side] = Failure(cause="could not be installed", output=str(error))
        environments.prune()
        yield prepared


def begin(builds: Mapping[Side, Build], cases: list[Case], host: Host) -> Results:
    """Results with no timings yet. They are finished already if there is nothing to measure."""
    unchanged = same_content(builds["head"], builds.get("base"))
    results = [CaseResult(name=case.name, workload=case.workload, params=case.params) for case in cases]
    for case, result in zip(cases, results, strict=True):
        if 0 < len(host.gpus) < case.world_size and not unchanged:
            result.skipped = f"needs {case.world_size} GPUs and found {len(host.gpus)}"
    return Results(
        format=FORMAT,
        machine=host.describe(),
        sides={},
        unchanged=unchanged,
        attempt=int(os.environ.get("GITHUB_RUN_ATTEMPT", "1")),
        finished=unchanged or not cases,
        cases=results,
    )


def measure(
    results: Results,
    prepared: Prepared,
    cases: list[Case],
    settings: Run,
    host: Host,
    out: Path,
    display: Display,
) -> None:
    start = time.monotonic()
    results.missing = prepared.missing
    pool = Pool(prepared.environments, host.gpus, settings)
    runs = [
        CaseRun(*pair, pool, host.device, prepared.images) for pair in zip(cases, results.cases, strict=True)
    ]

    def save() -> None:
        results.sides = pool.loaded
        results.seconds = round(time.monotonic() - start, 1)
        results.save(out)

    save()
    if "head" not in prepared.missing:
        run_launches(runs, pool, settings, display, save)
    results.finished = True
