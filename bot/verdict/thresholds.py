"""`max_time` and `min_relative_speed`: missed as printed, and in enough launches."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from statistics import fmean

from bot.config.schema import Case
from bot.machine.disturbance import disturbances
from bot.model.fields import SIDES
from bot.model.results import CaseResult, Launch, Results
from bot.stats.answer import MIN_LAUNCHES, Verdict
from bot.verdict.figures import exact, printed
from bot.verdict.findings import Finding, OtherGpu, Threshold
from bot.verdict.judged import JudgedCase, Timing
from bot.workloads.table import kind_of

# The most chance of a failure that a case has if it sits exactly on its threshold.
CHANCE = 0.005


def add_figures(judged: JudgedCase, case: Case | None) -> None:
    result = judged.result
    # The classic lines give a loader's time to the millisecond and its relative speed to three places.
    time_places, speed_places = (0, 3) if kind_of(result.workload).in_seconds else (1, 2)
    max_time = case.max_time * 1000 if case and case.max_time else None

    def timing(launches: list[list[float]]) -> Timing:
        samples = [sample for launch in launches for sample in launch]
        mean, steps = fmean(samples), len(samples) * result.steps_per_sample
        return Timing(printed(mean * 1000, time_places, max_time), mean, steps)

    timings = judged.timings = {
        side: timing(launches) for side in SIDES if (launches := result.samples(side))
    }
    if "head" in timings and "reference" in timings:
        shared = [launch["head"] for launch in result.shared("head", "reference")]
        head = judged.beside_reference = timing(shared) if shared else timings["head"]
        floor = case.min_relative_speed if case else None
        judged.relative_speed = printed(timings["reference"].seconds / head.seconds, speed_places, floor)


def thresholds(judged: JudgedCase, case: Case, source: Results) -> Iterator[Finding]:
    if case.threshold_gpu and _gpu(case.threshold_gpu) != _gpu(source.machine.kind):
        if case.max_time or case.min_relative_speed:
            yield OtherGpu(case.threshold_gpu, source.machine.kind)
        return
    alone = source.finished and len(judged.result.launches) == 1
    if case.max_time is not None:
        yield _time(judged, case.max_time, alone)
    if case.min_relative_speed is not None:
        yield _speed(judged, case.min_relative_speed, alone)


def _gpu(name: str) -> list[str]:
    """Drivers differ in whether they put the maker and the brand first."""
    return [
        word for word in re.findall(r"[a-z0-9]+", name.lower()) if word not in ("nvidia", "geforce", "tesla")
    ]


def _time(judged: JudgedCase, seconds: float, alone: bool) -> Threshold:
    head, base, limit = judged.timings["head"], judged.timings.get("base"), exact(seconds * 1000)
    held = Threshold("max_time", head.milliseconds, limit, verdict="pass")
    if head.milliseconds <= limit:
        return held

    def miss(launch: Launch) -> float | None:
        return math.log(fmean(launch["head"]) / seconds) if "head" in launch else None

    return _missed(held, judged.result, alone, miss, base is not None and base.milliseconds > limit)


def _speed(judged: JudgedCase, floor: float, alone: bool) -> Threshold:
    speed, base, limit = judged.relative_speed, judged.timings.get("base"), exact(floor)
    held = Threshold("min_relative_speed", speed, limit, verdict="unsure" if speed is None else "pass")
    if speed is None or speed >= limit:
        return held

    def miss(launch: Launch) -> float | None:
        paired = "head" in launch and "reference" in launch
        return math.log(floor * fmean(launch["head"]) / fmean(launch["reference"])) if paired else None

    reference, places = judged.timings["reference"].seconds, -int(speed.as_tuple().exponent)
    base_misses = base is not None and printed(reference / base.seconds, places) < limit
    return _missed(held, judged.result, alone, miss, base_misses)


def _missed(
    threshold: Threshold,
    result: CaseResult,
    alone: bool,
    miss: Callable[[Launch], float | None],
    base_misses: bool,
) -> Threshold:
    """`miss` gives the log ratio of a launch's miss. Only quiet launches count. One `alone` decides."""
    from bot.stats.compare import launches_until_missed  # Slow to import, and most reports miss no threshold.

    signs = chain(map(disturbances, result.kept_health()), repeat([]))
    launches = [
        (by, seen) for by, seen in zip(map(miss, result.launches), signs, strict=False) if by is not None
    ]
    misses = [by for by, seen in launches if not seen]
    disturbed = tuple(dict.fromkeys(sign for _, seen in launches for sign in seen))
    missing = 0 if alone and not disturbed else launches_until_missed(misses, CHANCE)
    never_quiet = not misses and len(launches) >= MIN_LAUNCHES
    verdict: Verdict = "unsure" if missing else "fail"
    return replace(
        threshold,
        verdict=verdict,
        open=bool(missing) and not never_quiet,
        over=True,
        likely=len(misses) >= MIN_LAUNCHES and min(misses) > 0,
        base_misses=base_misses,
        missing=missing,
        signs=disturbed if missing else (),
    )
