"""What the config and results schemas share: a strict base model, field types and the file reader."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from bot.errors import InputError

Side = Literal["head", "base", "reference"]
SIDES: tuple[Side, ...] = ("head", "base", "reference")
Device = Literal["cpu", "cuda"]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Amount = Annotated[float, Field(ge=0, le=1e15)]

_SECONDS = {"us": "1e-6", "\u00b5s": "1e-6", "\u03bcs": "1e-6", "ms": "1e-3", "s": "1", "min": "60"}
_MAX_PROBLEMS = 10


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_misspelt_key(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) and cls.model_config["extra"] == "forbid" else ():
            if key not in known:
                guess = difflib.get_close_matches(key, known, n=1)
                fix = f"did you mean {guess[0]!r}?" if guess else f"the keys here are {', '.join(known)}"
                raise ValueError(f"unknown key {key[:80]!r}; {fix}")
        return data


def _quantity(value: object, units: dict[str, str], example: str) -> float:
    match = re.fullmatch(r"\s*(\d*\.?\d+)\s*(\S+)\s*", value) if isinstance(value, str) else None
    if not match or match[2] not in units:
        raise ValueError(f'{value!r} is not a number with a unit; write it like "{example}"')
    return float(Decimal(match[1]) * Decimal(units[match[2]]))


def seconds(value: object) -> float:
    return _quantity(value, _SECONDS, '129ms", "0.5s" or "10min')


def _fraction(value: object) -> float:
    return _quantity(value, {"%": "0.01"}, "3%")


Duration = Annotated[float, BeforeValidator(seconds), Field(gt=0, le=1e6)]
Percent = Annotated[float, BeforeValidator(_fraction), Field(le=100)]


def require_unique(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} cases are named {name!r}; give each its own name")


M = TypeVar("M", bound=Model)


def read(path: Path, parse: Callable[[str], Any], model: type[M], max_bytes: int) -> M:
    try:
        with path.open("rb") as file:
            return validate(path, file.read(max_bytes + 1), parse, model, max_bytes)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def validate(path: Path, content: bytes, parse: Callable[[str], Any], model: type[M], max_bytes: int) -> M:
    """Parse a file's content, or raise an InputError that names the file, the key and the fix."""
    if len(content) > max_bytes:
        raise InputError(f"{path}: it is over the limit of {max_bytes >> 20} MiB.")
    try:
        return model.model_validate(parse(content.decode("utf-8-sig")), context=path.parent)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply to be read.") from None
    except ValueError as error:
        raise InputError(f"{path}: it cannot be read: {error}") from None


def describe(error: ValidationError) -> str:
    lines = []
    for problem in error.errors()[:_MAX_PROBLEMS]:
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        lines.append(f"{key.lstrip('.')}: {message}" if key else message)
    return "\n".join(lines)
