"""Names for Python functions that are the same in two installs, and which functions get one."""

from __future__ import annotations

import inspect
import sysconfig
from pathlib import PurePath
from types import CodeType
from typing import Any

_STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]
_LIBRARIES = ("numpy", "PIL")


def is_library(code: CodeType, package: str) -> bool:
    """No pull request changes these, so their time belongs to whoever called them."""
    file = code.co_filename
    standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
    return standard or file.startswith("<frozen") or package in _LIBRARIES


def function_name(code: CodeType, module: dict[str, Any]) -> str:
    """`Class.method`, or `file.function`. Code objects know their class only from Python 3.11."""
    for owner in list(module.values()):
        if issubclass(type(owner), type) and _defines(owner, code):
            return f"{owner.__name__}.{code.co_name}"
    file = PurePath(code.co_filename)
    return f"{file.parent.name if file.stem == '__init__' else file.stem}.{code.co_name}"


def _defines(owner: type, code: CodeType) -> bool:
    member: Any = vars(owner).get(code.co_name)
    member = getattr(member, "__func__", None) or getattr(member, "fget", member)
    return inspect.isfunction(member) and getattr(inspect.unwrap(member), "__code__", None) is code
