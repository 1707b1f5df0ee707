"""Checks that a sample is the time of the work."""

from statistics import median

from bot.config.schema import Case
from bot.config.suite import classic_suite
from bot.doctor.bench import REPORT_IT, TRIES, Bench, patiently, probe, signs
from bot.doctor.report import Outcome
from bot.measure.pace import Turn, take

# Work that is not waited for shows as a few percent of its time, so this leaves room for any noise.
LEAST_SHARE = 1 / 3
IN_A_ROW = 100
AGREEMENT = 0.1


def long_kernel(bench: Bench, side_stream: bool = False, ranks: int = 1) -> Outcome:
    if ranks > 1:
        bench.need_two_ranks()

    def attempt() -> Outcome:
        worker = bench.prepared(probe("kernel", side_stream=side_stream, world_size=ranks))
        samples = [sample for _ in range(5) for sample in take(worker, Turn())[0]]
        known = float(worker.ask("release")[-1].numbers["known"]["value"])
        shows = median(samples) >= LEAST_SHARE * known
        return Outcome(
            status="ok" if shows else "failed",
            said=f"work of {known * 1e3:.1f} ms was timed at {median(samples) * 1e3:.1f} ms",
            fix=None if shows else f"trust no timing of this build, which is not waited for, and {REPORT_IT}",
            figures={"known": known, "samples": samples},
        )

    return patiently(attempt)


def _training(bench: Bench, batch: int) -> Case:
    """A hundred steps of ResNet-50 would take a CPU minutes."""
    if not bench.gpus:
        return probe("training", batch=batch)
    return next(case for case in classic_suite("cuda") if case.name == f"resnet50-b{batch}")


def turns(bench: Bench, batch: int) -> Outcome:
    """Both figures come from one process, since two processes differ by themselves."""
    case, gaps, rows = _training(bench, batch), [], []
    with bench.pool("head", "base") as pool:
        for _ in range(TRIES):
            in_turns = median(bench.launch(pool, case).samples("head")[0])
            worker = bench.prepared(case, pool)
            rows.append(take(worker, Turn(count=IN_A_ROW))[0])
            worker.ask("release")
            gaps.append(in_turns / median(rows[-1]) - 1)
            if abs(gaps[-1]) <= AGREEMENT:
                break
    said = f"a step takes {in_turns * 1e3:.1f} ms in turns, {gaps[-1]:+.1%} against {IN_A_ROW} in a row"
    figures = {"gaps": gaps, "in_a_row": rows}
    if abs(gaps[-1]) <= AGREEMENT:
        return Outcome(status="ok", said=said, figures=figures)
    if (noise := signs(bench.cases)) or min(gaps) < 0 < max(gaps):
        said += f", but the machine is too noisy to tell ({noise or 'the tries disagree'})"
        return Outcome(status="undecided", said=said, fix="run this again when it is idle", figures=figures)
    fix = (
        "fix the GPU's clock with `nvidia-smi --lock-gpu-clocks`"
        if bench.gpus
        else "use the CPU governor `performance`"
    )
    return Outcome(status="failed", said=said, fix=f"{fix}, or else {REPORT_IT}", figures=figures)
