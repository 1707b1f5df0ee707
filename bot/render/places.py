"""Where the time went, in the words and figures that the comment and the terminal share."""

from dataclasses import dataclass

from markupsafe import Markup

from bot.verdict.figures import in_milliseconds
from bot.verdict.outcome import Attribution, Place


@dataclass(frozen=True)
class PlaceRow:
    kind: Markup
    name: str
    base: Markup
    head: Markup
    share: Markup


@dataclass(frozen=True)
class Where:
    """`phases` holds each phase's name and its change. `remark` stands in for places when there are none."""

    phases: list[tuple[str, Markup]]
    places: list[PlaceRow]
    remark: Markup | None


def where(attribution: Attribution) -> Where:
    remark = (
        "The slowdown is spread evenly: no layer, operator or function stands out."
        if attribution.spread
        else "The profile shows no place that grew beyond its noise."
    )
    phases = [(phase.name, _difference(phase)) for phase in attribution.phases]
    places = [
        PlaceRow(Markup(place.kind), place.name, _time(place.base), _time(place.head), _share(place.share))
        for place in attribution.places
    ]
    return Where(phases if len(phases) > 1 else [], places, None if places else Markup(remark))


def _time(seconds: float) -> Markup:
    return Markup(in_milliseconds(seconds))


def _difference(place: Place) -> Markup:
    return Markup("-" if place.head < place.base else "+") + _time(abs(place.head - place.base))


def _share(share: float) -> Markup:
    return Markup(f"{share:.0%}")
