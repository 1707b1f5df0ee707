"""What the HTML report shows of the cases: their changes, profiles and samples."""

from dataclasses import dataclass
from statistics import median

from bot.machine.disturbance import disturbances
from bot.model.fields import SIDES
from bot.model.results import CaseResult
from bot.render import amounts, words
from bot.render.html.health import launch_numbers
from bot.render.html.page import Chart
from bot.render.places import Where, telling_phases, where
from bot.system.text import one_line
from bot.verdict.figures import percent, significant
from bot.verdict.judged import Attribution, CaseVerdict, JudgedCase

# A longer list of changes is split, so that a browser draws only the part in sight.
CASES_A_CHART = 25


@dataclass(frozen=True)
class Samples:
    chart: Chart
    headings: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Detail:
    name: str
    verdict: CaseVerdict
    failed: bool
    work: str
    where: Where | None
    profile: Chart | None
    samples: Samples | None


def change_charts(cases: list[JudgedCase]) -> list[Chart]:
    changes = [
        {
            "name": one_line(case.name),
            # The comparison's own: a case can also fail on a threshold, which this chart does not show.
            "verdict": time.change.verdict,
            "estimate": time.change.estimate,
            "low": time.change.low,
            "high": time.change.high,
            "tolerance": time.tolerance,
        }
        for case in cases
        if (time := case.step_time)
    ]
    parts = [changes[start : start + CASES_A_CHART] for start in range(0, len(changes), CASES_A_CHART)]
    return [Chart("changes", 110 + 28 * len(part), {"cases": part}) for part in parts]


def detail(case: JudgedCase) -> Detail:
    result = case.result
    work = words.work(result.workload, result.params)
    places, bars = (where(case.attribution), _profile(case.attribution)) if case.attribution else (None, None)
    return Detail(case.name, case.verdict, case.failed, work, places, bars, _samples(result))


def _profile(attribution: Attribution) -> Chart | None:
    # A phase that is itself the cause is in both lists.
    places = dict.fromkeys([*attribution.places, *telling_phases(attribution)])
    power, unit = amounts.time_unit(max((abs(place.head - place.base) for place in places), default=0))
    bars = [
        {
            "name": one_line(place.name),
            "kind": place.kind,
            "added": (place.head - place.base) / 10**power,
            "cause": place in attribution.places,
        }
        for place in places
    ]
    return Chart("profile", 110 + 28 * len(bars), {"places": bars, "unit": unit}) if bars else None


def _samples(result: CaseResult) -> Samples | None:
    sides = [side for side in SIDES if result.samples(side)]
    if not sides:
        return None
    power, unit = amounts.time_unit(median(result.samples(sides[0])[0]))
    disturbed = {
        number: ", ".join(signs)
        for health, number in zip(result.health, launch_numbers(result), strict=True)
        if number and (signs := disturbances(health))
    }
    times = {
        side: [
            [significant(each / 10**power, 5) for each in launch.get(side, [])] for launch in result.launches
        ]
        for side in sides
    }
    rows = []
    for number, launch in enumerate(result.launches, 1):
        middle = {side: median(samples) for side, samples in launch.items()}
        row = [str(number), *(amounts.time(middle[side]) if side in middle else "" for side in sides)]
        if "base" in sides:
            paired = "head" in middle and "base" in middle
            row.append(percent(middle["head"] / middle["base"] - 1) if paired else "")
        rows.append(row + [disturbed.get(number, "")] * bool(disturbed))
    headings = ["Launch", *map(str.capitalize, sides), *["Change"] * ("base" in sides)]
    chart = Chart("samples", 300, {"sides": times, "unit": unit, "disturbed": list(disturbed.items())})
    return Samples(chart, headings + ["Disturbed by"] * bool(disturbed), rows)
