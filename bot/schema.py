"""What the config and results schemas share: a base model, field types and limits."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from bot.fixes import Repeated, for_value, shown

MAX_CASES = 10_000
MAX_LAUNCHES = 100_000
MAX_PARAM_DEPTH, MAX_PARAM_VALUES = 32, 10_000
MAX_SECONDS, MAX_FRACTION = 1e6, 100

Side = Literal["head", "base", "reference"]
SIDES: tuple[Side, ...] = ("head", "base", "reference")
Device = Literal["cpu", "cuda"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Amount = Annotated[float, Field(ge=0, le=1e15)]

_SECONDS = {"us": "1e-6", "\u00b5s": "1e-6", "\u03bcs": "1e-6", "ms": "1e-3", "s": "1", "min": "60"}
_FRACTIONS = {"%": "0.01"}
_NUMBER = r"\+?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][+-]?[0-9]{1,2})?"
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")
_MAX_PROBLEMS = 10


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_misspelt_key(cls, data: Any) -> Any:
        known = _keys(cls)
        if known is not None and isinstance(data, dict) and not data.keys() <= known.keys():
            key = next(key for key in data if key not in known)[:80]
            guess = difflib.get_close_matches(key.lower(), known, n=1)
            fix = f"did you mean {guess[0]!r}?" if guess else f"the keys here are {', '.join(known)}"
            raise ValueError(f"unknown key {key!r}; {fix}")
        return data


@cache
def _keys(model: type[Model]) -> dict[str, None] | None:
    """In order, or None if any key will do."""
    names = (field.alias or name for name, field in model.model_fields.items())
    return dict.fromkeys(names) if model.model_config["extra"] == "forbid" else None


def _pattern(units: dict[str, str]) -> str:
    return rf"^\s*({_NUMBER})\s*({'|'.join(units)})\s*$"


def _quantity(value: object, units: dict[str, str], example: str) -> float:
    if isinstance(value, str) and (match := re.match(_pattern(units), value)):
        return float(Decimal(match[1]) * Decimal(units[match[2]]))
    if isinstance(value, str) and re.match(r"\s*[-\u2212]", value):
        raise ValueError(f'{shown(value)} is negative; write it like "{example}"')
    if isinstance(value, str) and re.search(r"\d,\d", value):
        raise ValueError(
            f"{shown(value)} has a comma; write decimals with a point, and thousands with nothing"
        )
    raise ValueError(f'{shown(value)} is not a number with a unit; write it like "{example}"')


def seconds(value: object) -> float:
    return _quantity(value, _SECONDS, '129ms", "0.5s" or "10min')


def _duration(value: object) -> float:
    if not 0 < (number := seconds(value)) <= MAX_SECONDS:
        raise ValueError(f"{shown(value)} is out of range; write a time above 0, up to {MAX_SECONDS:.0f}s")
    return number


def _fraction(value: object) -> float:
    if (number := _quantity(value, _FRACTIONS, "3%")) > MAX_FRACTION:
        raise ValueError(f"{shown(value)} is too large; write {MAX_FRACTION:.0%} or less")
    return number


def _written_with(units: dict[str, str]) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "pattern": _pattern(units)})


Duration = Annotated[float, BeforeValidator(_duration), _written_with(_SECONDS)]
Percent = Annotated[float, BeforeValidator(_fraction), _written_with(_FRACTIONS)]


def _plain_and_bounded(params: dict[str, Any]) -> dict[str, Any]:
    """Parameters are the one place where a file may have any shape."""
    values = [(key, value, 1) for key, value in params.items()]
    for key, value, depth in values:
        if isinstance(value, dict | list):
            if depth > MAX_PARAM_DEPTH or len(values) + len(value) > MAX_PARAM_VALUES:
                raise ValueError(
                    f"{shown(key)} is over the limit of {MAX_PARAM_DEPTH} levels or {MAX_PARAM_VALUES:,} "
                    "values; let the workload make or load such data"
                )
            inner = [*value, *value.values()] if isinstance(value, dict) else value
            values += [(key, each, depth + 1) for each in inner]
        elif isinstance(value, Repeated):
            raise ValueError(f"in {shown(key)}, {value}")
        elif not _is_plain(value):
            raise ValueError(f"{shown(key)} cannot hold {shown(value)}; write it in quotes, or change it")
    return params


def _is_plain(value: object) -> bool:
    if isinstance(value, int):
        return value.bit_length() <= 64
    if isinstance(value, str):
        return not _HALF_A_CHARACTER.search(value)
    return math.isfinite(value) if isinstance(value, float) else value is None


Parameters = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=200)], Any],
    Field(max_length=MAX_PARAM_VALUES),
    AfterValidator(_plain_and_bounded),
]


def require_unique(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} cases are named {name!r}; give each its own name")


def describe(error: ValidationError) -> str:
    """One line for each of the first few problems: the key, what is wrong and the fix."""
    lines = []
    for problem in error.errors(include_url=False)[:_MAX_PROBLEMS]:
        parts = (part for part in problem["loc"] if part != "[key]")
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in parts)
        lines.append(f"{key.lstrip('.')}: {for_value(problem)}" if key else for_value(problem))
    return "\n".join(lines)
