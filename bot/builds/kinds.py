"""Works out what kind of build an argument names, without running any of it."""

# Unlike Path, os.path keeps a leading ./ and raises nothing for an unknown ~user or an overlong name.
# ruff: noqa: PTH111, PTH112, PTH113, PTH207

import glob
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bot.builds.frameworks import FRAMEWORKS
from bot.builds.sources.git import commit_of
from bot.builds.wheels import Wheel, choose
from bot.errors import InputError
from bot.model.fields import Side
from bot.model.patterns import BUILD_KINDS


@dataclass(frozen=True)
class Release:
    name: str
    requirement: str
    # The one to take, if the release has wheels for it.
    python: str | None = None

    @property
    def exact(self) -> bool:
        """Whether it names one version, so that no index need be asked which is meant."""
        return bool(re.fullmatch(r"[\w.,\[\]-]+==[\w.+!-]+", self.requirement))

    def at(self, version: object) -> Release:
        return replace(self, requirement=f"{re.split('[<>=!~;]', self.requirement)[0]}=={version}")


@dataclass(frozen=True)
class SourceTree:
    """A framework that was compiled in place."""

    name: str
    import_root: Path
    python: str


@dataclass(frozen=True)
class Interpreter:
    framework: str | None
    path: Path
    # What it printed for each question so far, so that a run asks none twice.
    answers: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Project:
    """Source that is still to be built: the folder as it is now, or as it was at a commit."""

    folder: Path
    commit: str | None = None


@dataclass(frozen=True)
class Broken:
    """It could not be built, or its requirements cannot be met."""

    output: str


Installable = Wheel | Release | SourceTree
Build = Installable | Interpreter | Project | Broken


def on_one_python(builds: Mapping[Side, Build]) -> dict[Side, Build]:
    """A release follows the Python of the build that it is compared with, and so its NumPy and Pillow."""
    compared = builds.get("head"), builds.get("base")
    python = next((each.python for each in compared if isinstance(each, Wheel | SourceTree)), None)
    return {
        side: replace(build, python=python) if isinstance(build, Release) and side != "reference" else build
        for side, build in builds.items()
    }


def parse_builds(named: Mapping[Side, str]) -> dict[Side, Build]:
    """Beside a project's folder, a revision is one of that project, wherever the command is run."""
    others = {side: parse_build(text) for side, text in named.items() if not text.startswith("git:")}
    folder = next((each.folder for each in others.values() if isinstance(each, Project)), None)
    return {side: others.get(side) or parse_build(text, folder) for side, text in named.items()}


def parse_build(text: str, folder: Path | None = None) -> Build:
    """`folder` is where a git revision is looked up, by default the current one."""
    prefix, colon, rest = text.partition(":")
    text = os.path.expanduser(text)
    if colon and prefix == "git":
        folder = folder or Path.cwd()
        return Project(folder, commit_of(folder, rest))
    if colon and prefix in FRAMEWORKS:
        return _interpreter(os.path.expanduser(rest), prefix) or _refuse(text, f"{rest} is not a program")
    path = Path(text)
    if text and os.path.isdir(path):
        project = Project(path.resolve()) if is_project(path) else None
        return _source_tree(path) or project or _venv(path) or _wheel(text, list(path.glob("*.whl")))
    if requirement := _release(text):
        return requirement
    if text.endswith(".whl") or re.search(r"[*?]", text):
        found = [str(path)] if os.path.isfile(path) else glob.glob(str(path), recursive=True)
        return _wheel(text, [Path(name) for name in found if name.endswith(".whl")])
    hint = f", and a release needs a version, as in {text}==1.0" if re.fullmatch(r"[\w-]{1,80}", text) else ""
    return _interpreter(text, None) or _refuse(text, f"there is no such folder or program{hint}")


def is_project(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in ("pyproject.toml", "setup.py"))


def _refuse(text: str, why: str) -> Build:
    raise InputError(f"{text!r} names no build: {why}. {BUILD_KINDS}")


def _release(text: str) -> Release | None:
    """A bare word may be a mistyped path, and must not become whatever the index has under that name."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    requirement.name = canonicalize_name(requirement.name)
    if requirement.url and not os.path.isfile(text):
        _refuse(text, "what a URL holds can change, so download the wheel and pass its path")
    if not (requirement.specifier or requirement.name in FRAMEWORKS):
        return None
    return Release(requirement.name, str(requirement))


def _interpreter(text: str, framework: str | None) -> Interpreter | None:
    found = shutil.which(text)
    # Not resolved: a virtual environment's python is a link that must be called by its own name.
    return Interpreter(framework, Path(found).absolute()) if found else None


def _venv(folder: Path) -> Interpreter | None:
    return _interpreter(str(folder.absolute() / "bin/python"), None)


def _source_tree(folder: Path) -> SourceTree | None:
    for root in (folder / "python", folder):
        for framework, row in FRAMEWORKS.items():
            pythons = {_python_of(file.name.split("-")[1]) for file in (root / framework).glob(row.extension)}
            if len(pythons) > 1:
                _refuse(str(folder), f"it was built for Python {' and '.join(sorted(pythons))}; keep one")
            if pythons:
                return SourceTree(framework, root.resolve(), pythons.pop())
    return None


def _python_of(tag: str) -> str:
    """`310` and `37m` give 3.10 and 3.7."""
    digits = re.sub(r"\D", "", tag)
    return f"{digits[:1]}.{digits[1:]}"


def _wheel(text: str, files: list[Path]) -> Build:
    try:
        return choose(files)
    except ValueError as why:
        return _refuse(text, str(why))
