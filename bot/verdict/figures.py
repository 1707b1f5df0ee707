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
