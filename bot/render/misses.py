"""What a case missed, by how much and against which limit, in few enough words for its row."""

import math
from dataclasses import dataclass

from bot.render.amounts import amount, exact_time, share
from bot.render.words import Words
from bot.verdict.figures import percent
from bot.verdict.findings import AgainstBase, Circumstance, Threshold
from bot.verdict.judged import JudgedCase

_ERRORS = {"absent": "not in the results", "other work": "not the config's work", "cut off": "cut off"}


@dataclass(frozen=True)
class Miss:
    figure: Words
    # Empty for an error.
    limit: Words
    # How many times its limit the figure is, which ranks misses of different metrics.
    times: float = 0


def misses(case: JudgedCase) -> list[Miss]:
    """What failed the case or, if it is unsure, what is likely to. The worst comes first."""
    if case.verdict == "error":
        known = (_ERRORS[each.name] for each in case.found(Circumstance) if each.name in _ERRORS)
        return [Miss(Words(next(known, "head could not be timed")), Words())]
    over = [each for each in case.findings if (each.verdict == "fail" if case.failed else each.likely)]
    found = [_against_base(each) for each in over if isinstance(each, AgainstBase)]
    found += [_threshold(each) for each in over if isinstance(each, Threshold)]
    return sorted(found, key=lambda miss: -miss.times)


def _against_base(finding: AgainstBase) -> Miss:
    readings, estimate, tolerance = finding.readings, finding.change.estimate, finding.tolerance
    label = readings.label.removeprefix("The ") if readings else "time"
    figure, limit = percent(estimate, tolerance), f"+{share(tolerance)}"
    times = (1 + estimate) / (1 + tolerance)
    if readings and finding.metric.absolute:
        figure, limit = (f"+{amount(each, readings.unit)}" for each in (estimate, tolerance))
        times = estimate / tolerance if tolerance else math.inf
    elif readings and readings.higher_is_better:
        figure, limit = f"{figure[1:]} higher on base", limit[1:]
    return Miss(Words(f"{label[0].lower()}{label[1:]} {figure}"), Words(f"limit {limit}"), times)


def _threshold(finding: Threshold) -> Miss:
    figure, limit = finding.figure, finding.limit
    assert figure is not None  # What was not measured misses nothing.
    if finding.key == "max_time":
        said = f"time {exact_time(figure)}", f"limit {exact_time(limit)}"
        return Miss(Words(said[0]), Words(said[1]), float(figure / limit))
    return Miss(Words(f"relative speed {figure:f}"), Words(f"minimum {limit:f}"), float(limit / figure))
