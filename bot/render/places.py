"""Where the time went, in the words and figures that every form of the report shares."""

from dataclasses import dataclass

from bot.render.amounts import time, time_unit
from bot.render.words import Words
from bot.verdict.figures import printed
from bot.verdict.judged import Attribution, Place

_INSIDE_A_GRAPH = Words(
    "That time is inside the compiled graph, which the profile cannot see into, and not in the Python around "
    "it. If the same model is no slower without a graph, look at the graph's passes and runtime."
)


@dataclass(frozen=True)
class PlaceRow:
    kind: Words
    name: str
    base: Words
    head: Words
    share: Words
    layer: str | None
    source: str | None


@dataclass(frozen=True)
class Where:
    """`phases` holds each phase's name and its change. `remark` says what the places cannot."""

    phases: list[tuple[str, Words]]
    places: list[PlaceRow]
    remark: Words | None


def where(attribution: Attribution) -> Where:
    remark = (
        "The slowdown is spread evenly: no layer, operator or function stands out."
        if attribution.spread
        else "The profile shows no place that grew beyond its noise."
    )
    phases = _changes(telling_phases(attribution))
    places = [
        PlaceRow(
            Words(place.kind),
            place.name,
            time(place.base),
            time(place.head),
            _share(place.share),
            place.layer,
            place.source,
        )
        for place in attribution.places
    ]
    if any(place.kind == "graph" for place in attribution.places):
        return Where(phases, places, _INSIDE_A_GRAPH)
    return Where(phases, places, None if places else Words(remark))


def telling_phases(attribution: Attribution) -> list[Place]:
    """None if together they show no slowdown: head is slower, so they caught only noise."""
    return attribution.phases if sum(phase.head - phase.base for phase in attribution.phases) > 0 else []


def _changes(phases: list[Place]) -> list[tuple[str, Words]]:
    """All in the unit and places that the largest needs. One phase alone would only repeat the total."""
    if len(phases) < 2:
        return []
    power, unit = time_unit(max(abs(phase.head - phase.base) for phase in phases))
    added = {phase.name: (phase.head - phase.base) / 10**power for phase in phases}
    places = -int(printed(max(map(abs, added.values())), 1).as_tuple().exponent)
    return [(name, Words(f"{change:+z.{places}f}{unit}")) for name, change in added.items()]


def _share(share: float) -> Words:
    return Words(f"{share:.0%}")
