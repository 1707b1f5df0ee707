"""Turns a case's `matrix` into the names and parameters of its cases."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from bot.model.fields import MAX_CASES
from bot.model.fixes import shown


def lists_of_values(matrix: dict[str, Any]) -> dict[str, Any]:
    for key, values in matrix.items():
        if not isinstance(values, list) or not values:
            raise ValueError(f"{shown(key)} has no list of values; write them in [ ], or move it to params")
    if math.prod(map(len, matrix.values())) > MAX_CASES:
        raise ValueError(f"it makes over {MAX_CASES:,} cases; remove some values")
    return matrix


def combinations(name: str, matrix: Mapping[str, list[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The last key varies fastest. A name is the case's own and the values, as in `ops-relu-16`."""
    for values in product(*matrix.values()):
        yield "-".join([name, *map(_word, values)]), dict(zip(matrix, values, strict=True))


def _word(value: Any) -> str:
    if isinstance(value, list | dict):
        return "x".join(map(_word, value.values() if isinstance(value, dict) else value))
    return str(value).lower() if isinstance(value, bool) else str(value)
