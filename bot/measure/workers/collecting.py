"""Asks head and base which tests they find."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from bot.measure.workers.connection import Worker, WorkerFailed
from bot.measure.workers.pool import Pool
from bot.model.fields import Collected, Device, Side
from bot.model.results import Failure
from bot.workloads.benchmarks import Benchmarks

_COLLECTED = TypeAdapter(Collected)


@dataclass
class Collection:
    # What a worker needs to find the tests again.
    params: dict[str, Any]
    # What either side found, so that a test which head loses is missed.
    tests: Collected = field(default_factory=dict)
    failures: dict[Side, Failure] = field(default_factory=dict)


def collect(pool: Pool, paths: Mapping[str, str], built: list[str], device: Device) -> Collection:
    """`paths` says where each path of the config is. `built` are the modules that the builds provide."""
    found = Collection(
        {"folder": str(Path.cwd()), "paths": list(dict.fromkeys(paths.values())), "built": built}
    )
    for side in [side for side in pool.sides if side != "reference"]:
        try:
            worker = pool.workers([side], 1, device)[side]
            for path, names in _ask(worker, side == "head", found.params, paths, device).items():
                found.tests[path] = list(dict.fromkeys([*found.tests.get(path, []), *names]))
        except WorkerFailed as error:
            failure = error.failure
            cause = f"could not collect the tests: {failure.cause}"
            if "ModuleNotFoundError: No module" in cause:
                cause += ". If only the tests need that package, add it to run.requirements in the config"
            found.failures[side] = failure.model_copy(update={"cause": cause})
        pool.close([side])
    files = (name.partition("::")[0] for names in found.tests.values() for name in names)
    found.params["files"] = list(dict.fromkeys(files))
    return found


def _ask(
    worker: Worker, whole: bool, params: dict[str, Any], paths: Mapping[str, str], device: Device
) -> Collected:
    """Only head must collect them `whole`. What base lacks is new."""
    (reply,) = worker.ask("collect", kind=Benchmarks.module, params=params, device=device)
    tests = {path: reply.collected.get(place, []) for path, place in paths.items()}
    if whole:
        for file, why in reply.unreadable.items():
            worker.fail(f"{file}: {why}")
        for path in (path for path, names in tests.items() if not names):
            worker.fail(
                f"no test in {path} uses the benchmark fixture. Check the path, that the files' names are "
                "like test_*.py, and that they do not skip themselves"
            )
    try:
        return _COLLECTED.validate_python(tests)
    except ValidationError:
        worker.fail("there are too many. Name a folder or a file that holds fewer")
