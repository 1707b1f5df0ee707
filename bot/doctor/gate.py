"""Checks of the whole way from the builds to a verdict and its place."""

from dataclasses import replace

from bot.builds.environments import Environment
from bot.doctor.bench import REPORT_IT, Bench, probe, signs
from bot.doctor.report import Outcome
from bot.verdict.judged import JudgedCase
from bot.worker.probes import PLANTED_MODULE

# The side of the matrices, for a step of some milliseconds.
SIZES = {"cuda": 2048, "cpu": 320}
IDENTICAL_SECONDS, PLANTED_SECONDS = 75, 120
_WHEN_IDLE = "run this again when the machine is idle; `speed-stats calibrate` says what it can catch"


def _judged(bench: Bench, head: Environment, budget: float) -> tuple[JudgedCase, str]:
    with bench.pool("head", "base", head=head) as pool:
        judged = bench.judge(pool, probe("tenth", size=SIZES[bench.host.device]), budget)
    change = f" at {judged.change.estimate:+.1%}" if judged.change else ""
    return judged, f"the verdict is {judged.verdict}{change} after {len(judged.result.launches)} launches"


def _undecided(said: str, bench: Bench) -> Outcome:
    noise = signs(bench.cases)
    return Outcome(status="undecided", said=said + f" (disturbed by {noise})" * bool(noise), fix=_WHEN_IDLE)


def identical(bench: Bench) -> Outcome:
    judged, said = _judged(bench, bench.head, IDENTICAL_SECONDS)
    if judged.failed:
        return Outcome(status="failed", said=said, fix=f"do not gate on this machine, and {REPORT_IT}")
    return Outcome(status="ok", said=said) if judged.verdict == "pass" else _undecided(said, bench)


def planted(bench: Bench) -> Outcome:
    folder = bench.folder / "planted"
    folder.mkdir(exist_ok=True)
    (folder / f"{PLANTED_MODULE}.py").touch()
    slow = replace(bench.head, import_path=[*bench.head.import_path, folder])
    judged, said = _judged(bench, slow, PLANTED_SECONDS)
    if judged.verdict == "pass":
        return Outcome(status="failed", said=said, fix=f"do not gate on this machine, and {REPORT_IT}")
    if not judged.slower:
        return _undecided(said, bench)
    places = judged.attribution.places if judged.attribution else []
    if not places:
        return _undecided(f"{said}, but the profile names no place", bench)
    if "Planted" in f"{places[0].name} {places[0].layer}":
        return Outcome(status="ok", said=f"{said}, and the profile names the planted layer")
    return Outcome(status="failed", said=f"{said}, but the profile blames {places[0].name}", fix=REPORT_IT)
