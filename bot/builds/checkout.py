"""Refuses an interpreter that lacks the tests' project, which pytest would then take from the checkout."""

import sys
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from bot.builds.installed import NOT_THE_PACKAGE
from bot.builds.interpreters import find_modules
from bot.builds.kinds import Build, Interpreter
from bot.errors import InputError
from bot.model.fields import Side

_SOURCE_FOLDERS = ("", "src", "lib", "python")
_NOT_SOURCE = {*NOT_THE_PACKAGE, *_SOURCE_FOLDERS, "bench", "benches", "benchmark", *sys.stdlib_module_names}


def require_package(builds: Mapping[Side, Build], tests: Iterable[Path], env: Mapping[str, str]) -> None:
    """`env` has the variables that the config gives to workers."""
    for test in tests:
        for side, build in builds.items():
            if side == "reference" or not isinstance(build, Interpreter):
                continue
            if (modules := _modules_of_project(test)) and not find_modules(side, build, modules, env):
                raise InputError(
                    f"The interpreter of {side}, {build.path}, has no module {' or '.join(modules)}, "
                    "so the tests could only import it from the checkout. "
                    f"Install it there, or pass a wheel, a folder or git:REVISION as --{side}."
                )


def _modules_of_project(test: Path) -> list[str]:
    """Installing the nearest project above the test gives at least one of these. The rest may be helpers."""
    test = test.resolve()
    for folder in test, *test.parents:
        declared, is_built = _declared(folder)
        if declared or is_built:
            name = canonicalize_name(declared or folder.name).replace("-", "_")
            packages = _modules_in(folder, "*/__init__.py", "*/*/__init__.py")
            held = packages | _modules_in(folder, "*.py")
            if named := sorted(module for module in held if module.lower() == name):
                return named
            # Otherwise it may only list what its tests need, or hold a compiled module and some scripts.
            return sorted({*held, name}) if is_built and packages else []
    return []


def _declared(folder: Path) -> tuple[str | None, bool]:
    """The name in its pyproject.toml, and whether it says how it is built."""
    name, is_built = None, any(folder.glob("setup.py"))
    with suppress(OSError, ValueError, AttributeError):
        tables = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8-sig"))
        is_built |= "build-system" in tables
        name = (tables.get("project") or tables.get("tool", {}).get("poetry", {})).get("name")
    return name and str(name), is_built


def _modules_in(project: Path, *patterns: str) -> set[str]:
    tops = (
        file.relative_to(project / folder).parts[0].removesuffix(".py")
        for folder in _SOURCE_FOLDERS
        for pattern in patterns
        for file in (project / folder).glob(pattern)
    )
    return {name for name in tops if name.isidentifier() and not name.startswith("__")} - _NOT_SOURCE
