"""Amounts in units that suit their size."""

from decimal import Decimal

from bot.render.words import Words
from bot.verdict.figures import exact, printed, significant

# Each unit, after the fewest seconds that it is used for and its power of ten.
_TIME_UNITS = ((10, 0, "s"), (1e-3, -3, "ms"), (1e-6, -6, "µs"), (0, -9, "ns"))
_SIZE_UNITS = ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"))


def time_unit(seconds: float) -> tuple[int, str]:
    """Its power of ten and its name."""
    size = significant(abs(seconds), 3) or 1e-3
    return next((power, name) for least, power, name in _TIME_UNITS if size >= least)


def time(seconds: float) -> Words:
    power, unit = time_unit(seconds)
    number = seconds / 10**power
    return Words(f"{printed(number, 2 if 0 < significant(number, 3) < 10 else 1):f}{unit}")


def exact_time(milliseconds: Decimal) -> str:
    """With all of its digits."""
    power, unit = time_unit(float(milliseconds) / 1000)
    return f"{milliseconds.scaleb(-3 - power):f}{unit}"


def amount(value: float, unit: str) -> str:
    if unit == "seconds":
        return time(value)
    if unit == "share":
        return f"{value:.0%}"
    if unit.startswith("bytes"):
        size, name = next((each for each in _SIZE_UNITS if value >= each[0]), (1, "B"))
        return f"{significant(value / size, 3):g} {name}{unit.removeprefix('bytes')}"
    return f"{exact(significant(value, 4)):,f} {unit}".strip()


def share(value: float) -> str:
    """As a config would give it."""
    return f"{round(value * 100, 3):g}%"
