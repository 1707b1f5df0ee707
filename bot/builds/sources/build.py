"""Builds a project into a wheel, once, in a copy of its source."""

import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.builds.frameworks import FRAMEWORKS, PINS
from bot.builds.installer import OWN_PYTHON, Installer, name_of
from bot.builds.kinds import Project, is_project
from bot.builds.sources import files, git
from bot.builds.wheels import Wheel, allowed_pythons, choose
from bot.errors import InstallError
from bot.system.cache import Cache

KEEP = 64
# Variables that change what a compiler makes of the same source.
_OF_COMPILERS = re.compile(
    r"CC|CXX|FC|DEBUG|(C|CXX|CPP|F|LD|RUST|NVCC\w*)FLAGS|(CMAKE|SKBUILD|MATURIN)_\w+|\w*CUDA_(HOME|ARCH\w*)"
)


def wheel_of(project: Project, cache: Path, requirements: list[str]) -> Wheel:
    """`requirements` are the config's. A framework among them decides which Python builds."""
    frameworks = [line for line in requirements if name_of(line) in FRAMEWORKS]
    variables = sorted(each for each in os.environ.items() if _OF_COMPILERS.fullmatch(each[0]))
    wheels = Cache(cache / "wheels", KEEP)

    def make(out: Path, lock: int) -> None:
        # Not under `out`, where uv puts a .gitignore that a backend would obey.
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, top.name or "project")
            fill(copy)
            _build(Installer(cache, lock), _project_in(copy, inside), out, frameworks)

    try:
        top, key, fill = _source(project, cache.resolve())
        inside = project.folder.relative_to(top)
        with wheels.entry([key, str(inside), frameworks, OWN_PYTHON, variables], make) as folder:
            wheels.prune()
            return replace(choose(list(folder.glob("*.whl"))), commit=project.commit)
    except (OSError, ValueError) as error:
        raise InstallError(f"{project.folder} could not be built: {error}") from None


def _source(project: Project, cache: Path) -> tuple[Path, list[str], Callable[[Path], None]]:
    """The folder to copy, what tells its content from any other, and a function that makes the copy."""
    folder = project.folder
    tracked = project.commit or git.ask(folder, "ls-files")
    commit = project.commit or (tracked and git.ask(folder, "rev-parse", "--verify", "HEAD"))
    top = git.top_of(folder) if tracked else folder
    # A new tag changes the version that setuptools-scm gives.
    key = [commit, commit and git.ask(top, "describe", "--tags", commit)]
    if project.commit:
        return top, key, partial(git.check_out, top, commit)
    paths = sorted(set((files.in_repository if tracked else files.in_folder)(top, folder, cache)))

    def fill(copy: Path) -> None:
        if commit:
            git.borrow(top, commit, copy)
        for path in paths:
            target = copy / path.relative_to(top)
            target.parent.mkdir(parents=True, exist_ok=True)
            # With its time, by which Cython and make tell that a generated file is out of date.
            shutil.copy2(path, target, follow_symlinks=False)

    return top, [*key, files.digest(top, paths)], fill


def _project_in(copy: Path, inside: Path) -> Path:
    """The nearest one, from that folder upwards."""
    for folder in inside, *inside.parents:
        if is_project(copy / folder):
            return copy / folder
    raise ValueError(
        "this revision has no pyproject.toml or setup.py there or above. "
        "If the project is in a subfolder, run the command in that folder."
    )


def _build(uv: Installer, source: Path, out: Path, frameworks: list[str]) -> None:
    declared = tomllib.loads(_text(source / "pyproject.toml")).get("project", {})
    pythons = allowed_pythons(str(declared.get("requires-python", "")))
    if not pythons:
        raise InstallError(f"No Python from 3.7 up meets requires-python, {declared['requires-python']}.")
    needed = frameworks or [line for line in declared.get("dependencies", []) if name_of(line) in FRAMEWORKS]
    python = next(uv.resolutions(needed, pythons))[0] if needed else pythons[0]
    constraints = PINS["build_constraints"] if "pkg_resources" in _text(source / "setup.py") else []
    options = ["--wheel", f"--python={python}", f"--out-dir={out}"]
    uv.run("build", *options, str(source), files={"build-constraints": constraints})


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
