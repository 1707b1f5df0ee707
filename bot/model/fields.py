"""What the config and results schemas share: a base model, field types and limits."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from bot.model.fixes import Repeated, shown
from bot.model.patterns import case_name
from bot.worker.messages import MAX_NAME

MAX_CASES, MAX_TEST_PATHS = 10_000, 100
MAX_LAUNCHES = 100_000
MAX_PARAM_DEPTH, MAX_PARAM_VALUES = 32, 10_000
MIN_SECONDS, MAX_SECONDS = 1e-12, 1e6

Side = Literal["head", "base", "reference"]
SIDES: tuple[Side, ...] = ("head", "base", "reference")
type BySide[T] = Annotated[dict[Side, T], Field(fail_fast=True)]
Device = Literal["cpu", "cuda"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
CaseName = Annotated[Name, AfterValidator(case_name)]
# For each path of pytest benchmarks, the names of those that were found there.
Collected = Annotated[
    dict[Name, Annotated[list[CaseName], Field(max_length=MAX_CASES, fail_fast=True)]],
    Field(max_length=MAX_TEST_PATHS, fail_fast=True),
]
Amount = Annotated[float, Field(ge=0, le=1e15)]
Count = Annotated[int, Field(strict=True, ge=1, le=1_000_000)]

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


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
    inherited_last = sorted(model.model_fields.items(), key=lambda item: item[0] not in model.__annotations__)
    names = (field.alias or name for name, field in inherited_last)
    return dict.fromkeys(names) if model.model_config["extra"] == "forbid" else None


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
    Field(max_length=MAX_PARAM_VALUES, fail_fast=True),
    AfterValidator(_plain_and_bounded),
]


def require_unique(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} cases are named {name!r}; give each its own name")
