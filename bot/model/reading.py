"""Reads a TOML or JSON file into a model. An error names the file, the key and the fix."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr, ValidationError

from bot.errors import InputError
from bot.model import fixes
from bot.model.fields import Model


class Document(Model):
    """The model of a whole file."""

    _file: Path | None = PrivateAttr(None)

    @property
    def file(self) -> Path | None:
        return self._file


Parser = Callable[[str], Any]

# tomllib takes quadratic time and memory for such a key.
_KEY_OF_100_PARTS = re.compile(
    r"""(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.){100}""", re.MULTILINE
)


class _Unreadable(Exception):
    pass


def from_toml(text: str) -> Any:
    if _KEY_OF_100_PARTS.search(text):
        raise RecursionError
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _Unreadable(fixes.for_toml(str(error), text)) from None


def from_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise _Unreadable(fixes.for_json(error)) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | fixes.Repeated:
    table = dict(pairs)
    if len(table) == len(pairs):
        return table
    return fixes.Repeated(Counter(key for key, _ in pairs).most_common(1)[0][0])


def read[M: Document](path: Path, parse: Parser, model: type[M], max_bytes: int) -> M:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except IsADirectoryError:
        raise InputError(f"{path}: it is a folder. Name the file in it.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    return validate(path, content, parse, model, max_bytes)


def validate[M: Document](path: Path, content: bytes, parse: Parser, model: type[M], max_bytes: int) -> M:
    if len(content) > max_bytes:
        raise InputError(f"{path}: it is over the limit of {max_bytes >> 20} MiB. Split the suite.")
    try:
        data = parse(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: {fixes.SAVE_AS_UTF8}") from None
    except _Unreadable as error:
        raise InputError(f"{path}: it cannot be read: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply to be read. Flatten it.") from None
    except ValueError:
        raise InputError(f"{path}: it holds a number with thousands of digits. Shorten it.") from None
    try:
        document = model.model_validate(data, strict=True, context=path.parent)
    except ValidationError as error:
        raise InputError(f"{path}: {fixes.describe(error)}") from None
    document._file = path
    return document
