"""Refuses an interpreter that lacks the package under test, which pytest would then take from the checkout.

No metadata says which modules of an interpreter are the build, so the sides are compared with the checkout.
"""

import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from bot.builds.installed import NOT_THE_PACKAGE, modules_among
from bot.builds.interpreters import Module, find_modules
from bot.builds.kinds import Build, Installable, Interpreter, is_project
from bot.builds.wheels import Wheel
from bot.errors import InputError
from bot.model.fields import Side

_NOT_SOURCE = {*NOT_THE_PACKAGE, "bench", "benches", "benchmark", "build", "dist", *sys.stdlib_module_names}
_SOURCE_FOLDERS = ("", "src", "lib", "python")


def require_package(builds: Mapping[Side, Build], tests: Iterable[Path], env: Mapping[str, str]) -> None:
    """`env` has the variables that the config gives to workers."""
    compared = {side: build for side, build in builds.items() if side != "reference"}
    interpreters = {side: build for side, build in compared.items() if isinstance(build, Interpreter)}
    if not interpreters or not (roots := {root for test in tests for root in _roots(test)}):
        return
    others = [build for build in compared.values() if isinstance(build, Installable)]
    names = {build.name for build in others} or set(filter(None, map(_declared_name, roots)))
    held = {place for root in roots for place in _modules_in(root, names)}
    asked = sorted({place.stem for place in held})
    found = {side: find_modules(side, build, asked, env) for side, build in interpreters.items()}
    in_wheels = {
        module.partition(".")[0]
        for build in others
        if isinstance(build, Wheel)
        for module in modules_among(build.name, build.files())
    }
    # Each side needs one module of each list.
    needs = [[name] for name in sorted(_known(held, names, found.values(), roots) | (in_wheels & {*asked}))]
    editable = any(_is_editable(module, roots) for modules in found.values() for module in modules.values())
    if not needs and not in_wheels and (names or editable):
        usual = {root / folder for root in roots for folder in _SOURCE_FOLDERS}
        needs = [sorted({place.stem for place in held if place.parent in usual and _is_package(place)})]
    for side, modules in found.items():
        if lacking := next((each for each in needs if each and not modules.keys() & each), None):
            raise InputError(
                f"The interpreter of {side}, {interpreters[side].path}, has no module "
                f"{' or '.join(lacking)}, so the tests could only import it from the checkout. "
                f"Install it there, or pass a wheel, a folder or git:REVISION as --{side}."
            )


def _known(
    held: set[Path], names: set[str], found: Collection[Mapping[str, Module]], roots: set[Path]
) -> set[str]:
    """Modules that are surely no helpers: they are named like the package, or a side has its own copy."""
    known = set()
    for place in held:
        is_namespace = place.suffix != ".py" and not _is_package(place)
        theirs = filter(None, (modules.get(place.stem) for modules in found))
        copied = any(each.is_namespace == is_namespace and not _is_editable(each, roots) for each in theirs)
        if copied or (canonicalize_name(place.stem) in names and not is_namespace):
            known.add(place.stem)
    return known


def _is_editable(module: Module, roots: set[Path]) -> bool:
    """Such an install may expose a whole checkout, helpers and all."""
    return module.folder.resolve() in roots or is_project(module.folder)


def _roots(test: Path) -> Iterator[Path]:
    """The folders around a test where its package may lie, up to the current one or the test's project."""
    test, here = test.resolve(), Path.cwd()
    yield here
    for folder in test, *test.parents:
        if is_project(folder):
            yield folder
            return
        if here in folder.parents and folder in test.parents[1:] and _is_plain_folder(folder):
            yield folder


def _modules_in(root: Path, names: set[str]) -> Iterator[Path]:
    """Those in it, and the packages one folder down, as in `src`."""
    for place in _children(root, names):
        yield place
        if _is_plain_folder(place):
            inner = _children(place, names)
            yield from (each for each in inner if place.name in _SOURCE_FOLDERS or _is_package(each))


def _children(folder: Path, names: set[str]) -> Iterator[Path]:
    with suppress(OSError):
        for place in folder.iterdir():
            name = place.stem
            is_module = place.suffix == ".py" or (not place.suffix and place.is_dir())
            is_source = canonicalize_name(name) in names or not (name in _NOT_SOURCE or name.startswith("__"))
            if is_module and is_source and name.isidentifier():
                yield place


def _is_package(place: Path) -> bool:
    return any(place.glob("__init__.py"))


def _is_plain_folder(place: Path) -> bool:
    return place.is_dir() and not _is_package(place)


def _declared_name(root: Path) -> str | None:
    """None if it is no package's checkout. A setup.py does not tell the name, so the folder's stands in."""
    with suppress(OSError, ValueError, AttributeError):
        tables = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8-sig"))
        if name := (tables.get("project") or tables.get("tool", {}).get("poetry", {})).get("name"):
            return canonicalize_name(name)
    return canonicalize_name(root.name) if any(root.glob("setup.py")) else None
