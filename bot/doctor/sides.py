"""Checks of what the sides' processes compute, hold and leave behind."""

import math
import os
import re
import signal
from contextlib import suppress

import psutil

from bot.config.schema import Case
from bot.config.suite import classic_suite
from bot.doctor.bench import MIB, REPORT_IT, Bench, patiently, probe
from bot.doctor.report import Outcome
from bot.machine.monitor import Monitor
from bot.measure.pace import Turn, take
from bot.measure.workers.connection import WorkerFailed
from bot.model.fields import SIDES
from bot.system.processes import FAMILY_VARIABLE, running
from bot.system.signals import Stopped, stoppable
from bot.workloads.images import image_folder

PLANTED_MIB, SLACK_MIB = 512, 96
SAME_LOSS = 1e-3


def starts(bench: Bench) -> Outcome:
    bench.prepared(probe("hold", mib=0)).ask("release")
    loaded = bench.alone.loaded["head"]
    where = bench.gpus[0].name if bench.gpus else "the CPU"
    return Outcome(status="ok", said=f"{loaded.name} {loaded.version} computes on {where}")


def three_sides(bench: Bench) -> Outcome:
    case = classic_suite(bench.host.device)[0]
    with bench.pool(*SIDES) as pool:
        result = bench.launch(pool, case)
    losses = [result.usage[side][0].first_loss or math.nan for side in SIDES]
    said = f"the first losses of {case.name} are {', '.join(f'{loss:.5f}' for loss in losses)}"
    if not all(math.isclose(loss, losses[0], rel_tol=SAME_LOSS) for loss in losses):
        return Outcome(
            status="failed", said=said, fix=f"test the machine's memory for errors, or else {REPORT_IT}"
        )
    if result.apart:
        said += ". The sides did not all fit together, so they were measured apart, as `run` would"
    return Outcome(status="ok", said=said)


def memory(bench: Bench) -> Outcome:
    def attempt() -> Outcome:
        with bench.pool("head") as pool:
            before, planted, after = (
                (bench.launch(pool, probe("hold", mib=mib)).usage["head"][0].peak_bytes or 0) / MIB
                for mib in (0, PLANTED_MIB, 0)
            )
        shown, kept = round(planted - before), round(after - before)
        said = f"a planted {PLANTED_MIB} MiB shows as {shown}, and {kept} of it in the next case"
        if abs(shown - PLANTED_MIB) <= SLACK_MIB and kept <= SLACK_MIB:
            return Outcome(status="ok", said=said)
        fix = "stop other users of the GPU" if bench.gpus else "let processes write /proc/self/clear_refs"
        return Outcome(status="failed", said=said, fix=f"{fix}, or else {REPORT_IT}")

    return patiently(attempt)


def ddp(bench: Bench) -> Outcome:
    bench.need_two_ranks()
    fix = "try `--env NCCL_P2P_DISABLE=1`, or else " * bool(bench.gpus) + REPORT_IT
    try:
        worker = bench.prepared(probe("training", batch=2, weigh=True, world_size=2))
        take(worker, Turn(count=3))
    except WorkerFailed as error:
        if not error.hung:
            raise
        bench.close()
        said = f"the ranks {error.failure.cause}"
        return Outcome(status="failed", said=said, fix=fix, output=error.failure.output)
    first, second = (float(reply.numbers["moved"]["value"]) for reply in worker.ask("release"))
    if first and math.isclose(first, second, rel_tol=SAME_LOSS):
        return Outcome(status="ok", said="two ranks with different data made the same updates")
    return Outcome(
        status="failed",
        said=f"the weights moved by {first:.3g} on rank 0 and by {second:.3g} on rank 1",
        fix=fix,
    )


def loader(bench: Bench) -> Outcome:
    """In a process that has used the device, since forking after that is what goes wrong."""
    bench.prepared(probe("hold", mib=0)).ask("release")
    case = Case(name="swin", workload="swin_dataloader", params={"num_workers": 2, "batch_size": 4})
    said = f"two loader processes delivered batches{' after CUDA had started' * bool(bench.gpus)}"
    with image_folder(bench.settings.images, bench.folder) as images:
        try:
            worker = bench.prepared(case, images=images)
        except WorkerFailed as error:
            if not (module := missing_module(error)):
                raise
            said += f", from a plain dataset: head's Python lacks {module}, which the Swin loader needs"
            worker = bench.prepared(probe("loading"))
        take(worker, Turn(count=3))
        worker.ask("release")
    return Outcome(status="ok", said=said)


def missing_module(error: WorkerFailed) -> str | None:
    found = re.match(r"ModuleNotFoundError: No module named '(\w+)", error.failure.cause)
    return found[1] if found else None


def sigterm(bench: Bench) -> Outcome:
    """This process sends itself the signal between two turns, when the workers are frozen."""
    workers: list[psutil.Process] = []

    class Terminating(Monitor):
        def look(self) -> None:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if FAMILY_VARIABLE in process.environ():
                        workers.append(process)
            signal.raise_signal(signal.SIGTERM)

    def attempt() -> Outcome:
        workers.clear()
        with bench.pool("head") as pool:
            files, used = _shared_files(), _used_mib(bench)
            try:
                with stoppable():
                    bench.judge(pool, probe("loading"), 1, Terminating)
            except Stopped:
                if not workers:  # The signal was the user's.
                    raise
            gained = _used_mib(bench) - used
            left = {
                "processes": sum(map(running, workers)),
                "files in /dev/shm": len(_shared_files() - files),
                "MiB on the GPU": gained if gained > SLACK_MIB else 0,
            }
        if not workers:
            return Outcome(status="undecided", said="the run ended before the signal could be sent")
        if not any(left.values()):
            return Outcome(status="ok", said=f"{len(workers)} processes ended, and left nothing behind")
        said = "left behind: " + ", ".join(f"{count} {what}" for what, count in left.items() if count)
        return Outcome(
            status="failed", said=said, fix=f"stop other jobs on this machine, or else {REPORT_IT}"
        )

    return patiently(attempt)


def _shared_files() -> set[str]:
    return {name for _, _, names in os.walk("/dev/shm") for name in names}


def _used_mib(bench: Bench) -> int:
    return sum(gpu.used_bytes() or 0 for gpu in bench.gpus) // MIB
