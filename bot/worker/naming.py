"""Names for Python functions that are the same in two installs, and which functions get one."""

from __future__ import annotations

import inspect
import sysconfig
from pathlib import PurePath
from types import CodeType, FrameType
from typing import Any

_STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]
_LIBRARIES = ("numpy", "PIL")
# How the name of the package that holds a workload's folder starts.
OWN_PACKAGE = "speed_stats_workload_"


def is_library(code: CodeType, package: str, under_test: tuple[str, ...]) -> bool:
    """No pull request changes these, so their time belongs to whoever called them."""
    file = code.co_filename
    standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
    return standard or file.startswith("<frozen") or (package in _LIBRARIES and package not in under_test)


def function_name(code: CodeType, module: dict[str, Any]) -> str:
    """`Class.method`, or `file.function`. Code objects know their class only from Python 3.11."""
    for owner in list(module.values()):
        if issubclass(type(owner), type) and _defines(owner, code):
            return f"{owner.__name__}.{code.co_name}"
    file = PurePath(code.co_filename)
    return f"{file.parent.name if file.stem == '__init__' else file.stem}.{code.co_name}"


def source_of(code: CodeType, module: dict[str, Any]) -> str:
    """`FILE:LINE` of the definition, from the top of its package or from the workload's folder."""
    file, names = PurePath(code.co_filename), str(module.get("__name__")).split(".")
    names += ["__init__"] * (file.stem == "__init__")
    # Code can run in another module's globals, which then say nothing of its folder.
    depth = len(names) - names[0].startswith(OWN_PACKAGE) if names[-1] == file.stem else 1
    return f"{'/'.join(file.parts[-depth:])}:{code.co_firstlineno}"


def first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    if code.co_argcount:
        return frame.f_locals.get(code.co_varnames[0])
    if code.co_flags & inspect.CO_VARARGS:
        rest = frame.f_locals.get(code.co_varnames[code.co_kwonlyargcount])
        return rest[0] if isinstance(rest, tuple) and rest else None
    return None


def _defines(owner: type, code: CodeType) -> bool:
    private = f"_{owner.__name__.lstrip('_')}{code.co_name}"
    member: Any = vars(owner).get(code.co_name, vars(owner).get(private))
    member = getattr(member, "__func__", None) or getattr(member, "fget", member)
    return inspect.isfunction(member) and getattr(inspect.unwrap(member), "__code__", None) is code
