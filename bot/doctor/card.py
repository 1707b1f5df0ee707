"""Checks of the GPUs: what NVML tells, which card the workers get, and a card that is full."""

import pynvml

from bot.doctor.bench import MIB, REPORT_IT, Bench, NotHere, patiently, probe
from bot.doctor.report import Outcome
from bot.machine.gpu import Gpu
from bot.machine.monitor import MAX_UNLISTED_BYTES

MARK_MIB = 256
# Two sides that each hold this share of the free memory cannot both fit.
FULL_SHARE = 0.6


def _answers(gpu: Gpu) -> dict[str, int | None]:
    state = gpu.state()
    try:
        reasons = pynvml.nvmlDeviceGetCurrentClocksThrottleReasons(gpu.handle)
    except pynvml.NVMLError:
        reasons = None
    return {
        "used memory": gpu.used_bytes(),
        "clock": state.mhz,
        "temperature": state.celsius,
        "throttle reasons": reasons,
        "processes": None if state.pids is None else len(state.pids),
    }


def nvml(bench: Bench) -> Outcome:
    bench.need_gpu()
    answers = [_answers(gpu) for gpu in bench.gpus]
    cards = [
        {"name": gpu.name, "capability": gpu.capability, **each}
        for gpu, each in zip(bench.gpus, answers, strict=True)
    ]
    figures = {"cuda": bench.host.cuda_version, "gpus": cards}
    silent = sorted({name for each in answers for name, answer in each.items() if answer is None})
    if not silent:
        return Outcome(status="ok", said=f"tells {', '.join(answers[0])}", figures=figures)
    blind = "used memory" in silent
    return Outcome(
        status="failed" if blind else "undecided",
        said=f"does not tell {', '.join(silent)}, so {'memory' if blind else 'some noise'} goes unseen",
        fix="use a whole GPU, and a driver under which nvidia-smi shows these",
        figures=figures,
    )


def compute_mode(bench: Bench) -> Outcome:
    bench.need_gpu()
    figures = {"modes": [gpu.compute_mode for gpu in bench.gpus], "mig": [gpu.mig for gpu in bench.gpus]}
    if obstacle := bench.host.obstacle(bench.ranks, sides=3):
        return Outcome(status="failed", said=obstacle, figures=figures)
    return Outcome(status="ok", said="several processes may share the GPU", figures=figures)


def locked_card(bench: Bench) -> Outcome:
    """Each rank takes its own amount of memory, which must appear on its own card."""
    bench.need_gpu()
    ranks = bench.ranks

    def held(mib: int) -> list[int]:
        worker = bench.prepared(probe("hold", mib=mib, world_size=ranks))
        levels = [*worker.gpu_memory.held]
        worker.ask("release")
        return levels

    def attempt() -> Outcome:
        gained = [
            round((after - before) / MIB) for before, after in zip(held(0), held(MARK_MIB), strict=True)
        ]
        taken = [MARK_MIB * (rank + 1) for rank in range(ranks)]
        said = f"the ranks took {taken} MiB, and the locked cards gained {gained}"
        if all(abs(one - other) < MARK_MIB / 2 for one, other in zip(gained, taken, strict=True)):
            return Outcome(status="ok", said=said)
        bench.close()
        fix = "stop other users of the GPU, and let no wrapper of head's Python set CUDA_VISIBLE_DEVICES"
        return Outcome(status="failed", said=said, fix=fix)

    return patiently(attempt)


def full_card(bench: Bench) -> Outcome:
    bench.need_gpu()
    with bench.pool("head", "base") as pool:
        gpu = bench.gpus[0]
        used, total = gpu.used_bytes(), gpu.total_bytes()
        if used is None or total is None:
            raise NotHere("NVML does not tell how much memory is free")
        if gpu.state().pids or used > MAX_UNLISTED_BYTES:
            said = "another program uses the GPU, and filling it could crash that"
            return Outcome(status="undecided", said=said, fix="run this again on an idle GPU")
        mib = int(FULL_SHARE * (total - used) / MIB)
        if bench.launch(pool, probe("hold", mib=mib)).apart:
            return Outcome(
                status="ok", said=f"two sides of {mib} MiB were measured apart, and neither was blamed"
            )
    return Outcome(
        status="failed",
        said=f"two sides of {mib} MiB were alive together on a card with room for one",
        fix=f"switch off the driver's fallback to system memory, or else {REPORT_IT}",
    )
