"""The table of checks, and the loop that runs them."""

import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NoReturn

from bot.doctor import card, clock, gate, sides
from bot.doctor.bench import REPORT_IT, Bench, NotHere
from bot.doctor.report import Checked, Diagnosis, Outcome
from bot.machine import gpu_lock
from bot.measure import session
from bot.measure.progress import Display
from bot.measure.workers.connection import WorkerFailed

Check = Callable[[Bench], Outcome]

# For all the checks. It leaves time to end the workers within ten minutes.
SECONDS = 560.0
BUILD = "build"
_WORKER_FIX = f"mend what the worker's output in the JSON file points to, or else {REPORT_IT}"

# Those that share a worker are neighbours, and the two that take the time that is left come last.
CHECKS: dict[str, Check] = {
    "NVML": card.nvml,
    "compute mode": card.compute_mode,
    BUILD: sides.starts,
    "long kernel": clock.long_kernel,
    "long kernel on a side stream": partial(clock.long_kernel, side_stream=True),
    "loader": sides.loader,
    "locked card": card.locked_card,
    "long kernel on rank 1": partial(clock.long_kernel, ranks=2),
    "DDP": sides.ddp,
    "memory": sides.memory,
    "three sides": sides.three_sides,
    "full card": card.full_card,
    "SIGTERM": sides.sigterm,
    "turns at batch 1": partial(clock.turns, batch=1),
    "turns at batch 16": partial(clock.turns, batch=16),
    "identical builds": gate.identical,
    "planted 10%": gate.planted,
}


class _TimeIsUp(BaseException):
    pass


def examine(
    request: session.Request, diagnosis: Diagnosis, display: Display, tell: Callable[[Checked], None]
) -> None:
    """Passes each check to `tell` as it ends, be it by a signal."""
    with session.prepare(request, display) as prepared, tempfile.TemporaryDirectory() as folder:
        if failure := prepared.missing.get("head"):
            fix = "mend what the JSON file shows, or name an installed interpreter with --head"
            tell(
                Checked(
                    name=BUILD, status="failed", said=f"head {failure.cause}", fix=fix, output=failure.output
                )
            )
            return
        if prepared.environments["head"].framework is None:
            fix = "the checks compute with OneFlow or PyTorch, so name one with --head, or leave --head out"
            tell(Checked(name=BUILD, status="failed", said="head has no framework", fix=fix))
            return
        with gpu_lock.holding(request.host.gpus_for([2]), display.say):
            head, deadline = prepared.environments["head"], time.monotonic() + SECONDS
            bench = Bench(request.host, head, request.settings, display, Path(folder), deadline)
            try:
                _run_all(bench, diagnosis, tell)
            finally:
                bench.close()


def _run_all(bench: Bench, diagnosis: Diagnosis, tell: Callable[[Checked], None]) -> None:
    for name, check in CHECKS.items():
        if any(each.name == BUILD and each.status != "ok" for each in diagnosis.checks):
            tell(Checked(name=name, status="skipped", said="head does not run"))
            continue
        bench.display.working_on(f"Checking: {name}")
        bench.cases, start = [], time.monotonic()
        outcome = Outcome(status="undecided", said="stopped before it ended")
        try:
            outcome = outcome_of(check, bench)
        finally:
            diagnosis.head = bench.alone.loaded.get("head")
            seconds = round(time.monotonic() - start, 1)
            tell(Checked(name=name, seconds=seconds, cases=bench.cases, **outcome.model_dump()))


def outcome_of(check: Check, bench: Bench) -> Outcome:
    try:
        with _until(bench.deadline):
            return check(bench)
    except NotHere as why:
        return Outcome(status="skipped", said=str(why))
    except _TimeIsUp:
        outcome = Outcome(
            status="undecided",
            said="the time for all checks ran out",
            fix="run this again when the machine is idle",
        )
    except WorkerFailed as error:
        if error.cannot_run is not None:
            return Outcome(status="skipped", said=error.cannot_run)
        outcome = _of_failure(error)
    except Exception as error:
        said = f"the check itself crashed: {error!r}"
        outcome = Outcome(status="failed", said=said, fix=REPORT_IT, output=traceback.format_exc())
    bench.close()  # Its worker may hold a half-done case.
    return outcome


def _of_failure(error: WorkerFailed) -> Outcome:
    said, fix = f"a worker failed: {error.failure.cause}", _WORKER_FIX
    if module := sides.missing_module(error):
        said, fix = (
            f"head's Python lacks {module}, which is no fault of the machine",
            f"install {module} there",
        )
    elif error.unfit:
        return Outcome(status="failed", said=error.failure.cause, output=error.failure.output)
    elif error.out_of_memory:
        fix = "free some memory"
    elif error.hung:
        fix = f"on a slow machine raise `timeout` under [run], or else {REPORT_IT}"
    return Outcome(status="failed", said=said, fix=fix, output=error.failure.output)


@contextmanager
def _until(deadline: float) -> Iterator[None]:
    def expire(*_: object) -> NoReturn:
        raise _TimeIsUp

    if (left := deadline - time.monotonic()) <= 0:
        expire()
    before = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, left)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
