"""Figures as they are printed. Thresholds are compared with these, so no mark contradicts its figure."""

from decimal import ROUND_HALF_UP, Context, Decimal

_CONTEXT = Context(prec=60, rounding=ROUND_HALF_UP)


def exact(value: float) -> Decimal:
    """The decimal number that was meant, without the error of binary floating point."""
    return Decimal(f"{value:.12g}").normalize()


def printed(value: float, places: int, limit: float | None = None) -> Decimal:
    """Rounded to `places`, or to more where two digits or all of the limit would not show."""
    number = exact(value)
    places = max(places, 1 - number.adjusted())
    if limit is not None:
        places = max(places, -int(exact(limit).as_tuple().exponent))
    return number.quantize(Decimal(1).scaleb(-places), context=_CONTEXT)


def percent(change: float, unlike: float | None = None) -> str:
    """Signed, with as many places as it takes to differ from `unlike`."""
    places = 1
    while unlike is not None and places < 9 and round(change * 100, places) == round(unlike * 100, places):
        places += 1
    return f"{change * 100:+z.{places}f}%"


def in_milliseconds(seconds: float) -> str:
    return f"{printed(seconds * 1000, 1):f}ms"


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
