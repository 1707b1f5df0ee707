"""What options, inputs and keys must look like. Each check raises ValueError. It imports nothing heavy."""

import re
import unicodedata
from pathlib import Path
from typing import Literal

from bot.worker.messages import MAX_NAME

# What a pull request's wheel was built from.
Built = Literal["head", "merge"]
FULL_SHA = r"^[0-9a-f]{40,64}$"
SHORT_SHA = r"^[0-9a-f]{7,64}$"
# In artifacts and in the history, this stands for the name of the suite that has none.
UNNAMED_SUITE = "results"
BUILD_KINDS = (
    "A build is a wheel (path, glob or folder), a requirement such as oneflow==0.9.0, a project's folder, "
    "git:REVISION, a framework's built source tree or a Python interpreter."
)


def _match(pattern: str, text: str, example: str) -> re.Match[str]:
    if match := re.fullmatch(pattern, text, re.ASCII | re.DOTALL):
        return match
    raise ValueError(f"write it like {example}")


def suite(text: str) -> str:
    if text.lower() == UNNAMED_SUITE:
        raise ValueError("the suite that has no name is stored under this one; choose another")
    return _match(r"(\w+([ -]\w+)*)?", text, "a100 or gtx-1080, in letters and digits")[0]


def case_name(text: str) -> str:
    """An accent can be typed in two ways that look the same."""
    return unicodedata.normalize("NFC", text)


def tests_path(text: str) -> str:
    """In one spelling, since the config and the results are matched by it."""
    file, colons, test = text.strip().partition("::")
    if not file or "\0" in text or len(text) > MAX_NAME:
        raise ValueError(f"write the path of a folder or a file, in up to {MAX_NAME} characters")
    return f"{Path(file)}{colons}{test}"


def commit(text: str) -> str:
    return _match(FULL_SHA, text, "a full commit SHA, in lower case")[0]


def file_to_write(text: str) -> Path:
    path = Path(text)
    if text.endswith("/") or (path.exists() and not path.is_file()):
        raise ValueError("it is not a regular file; name one")
    return path


def variable(text: str) -> tuple[str, str]:
    match = _match(r"(\w+)=(.*)", text, "NAME=VALUE")
    return match[1], match[2]


def shard(text: str) -> tuple[int, int]:
    index, count = map(int, _match(r"([1-9]\d*)/([1-9]\d*)", text, "2/4: shards count from 1/N").groups())
    if index > count:
        raise ValueError(f"there is no shard {text}; they count from 1/N to N/N")
    return index, count
