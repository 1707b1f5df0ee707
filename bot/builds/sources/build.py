"""Builds a project into a wheel, once, in a copy of its source."""

import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bot.builds.frameworks import FRAMEWORKS, PINS
from bot.builds.installer import OWN_PYTHON, Installer, midnight, name_of
from bot.builds.kinds import Broken, Project, is_project
from bot.builds.sources import files, git
from bot.builds.sources.surroundings import surroundings
from bot.builds.wheels import Wheel, allowed_pythons, choose
from bot.errors import InstallError
from bot.system.cache import Cache

KEEP = 64
_REUSED_FOR_DAYS = 30


class _Source(NamedTuple):
    # The folder that is copied, and where the project is in it.
    top: Path
    inside: Path
    # What tells its content from any other.
    key: list[str]
    copy_to: Callable[[Path], None]


def wheels_of(projects: Sequence[Project], cache: Path, requirements: list[str]) -> list[Wheel | Broken]:
    """`requirements` are the config's. A framework among them decides which Python builds.

    The wheels are all of one day, since no key shows a new release of Cython or of a system library.
    """
    frameworks = [line for line in requirements if name_of(line) in FRAMEWORKS]
    wheels, shared = Cache(cache / "wheels", KEEP), [frameworks, OWN_PYTHON, surroundings()]
    made: dict[Project, Wheel | Broken] = {}
    sources: dict[Project, _Source] = {}

    def key(source: _Source, day: int) -> list[object]:
        return [source.key, str(source.inside), shared, day]

    def make(source: _Source, out: Path, lock: int) -> None:
        # Not under `out`, where uv puts a .gitignore that a backend would obey.
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, source.top.name or "project")
            source.copy_to(copy)
            _build(Installer(cache, lock), _project_in(copy, source.inside), out, frameworks)

    @contextmanager
    def building(project: Project) -> Iterator[None]:
        try:
            yield
        except InstallError as error:
            made[project] = Broken(str(error))
        except (OSError, ValueError) as error:
            made[project] = Broken(f"{project.folder} could not be built: {error}")

    for project in projects:
        with building(project):
            sources[project] = _source(project, cache.resolve())
    days = [midnight() - ago * 86400 for ago in range(_REUSED_FOR_DAYS)]
    day = next((day for day in days if all(key(each, day) in wheels for each in sources.values())), days[0])
    for project, source in sources.items():
        with building(project), wheels.entry(key(source, day), partial(make, source)) as folder:
            made[project] = replace(choose(list(folder.glob("*.whl"))), commit=project.commit)
    wheels.prune()
    return [made[project] for project in projects]


def _source(project: Project, cache: Path) -> _Source:
    folder = project.folder
    tracked = project.commit or git.ask(folder, "ls-files")
    commit = project.commit or (tracked and git.ask(folder, "rev-parse", "--verify", "HEAD"))
    top = git.top_of(folder) if tracked else folder
    inside = folder.relative_to(top)
    # A new tag changes the version that setuptools-scm gives.
    key = [commit, commit and git.ask(top, "describe", "--tags", commit)]
    if project.commit:
        return _Source(top, inside, key, partial(git.check_out, top, commit))
    paths = sorted(set((files.in_repository if tracked else files.in_folder)(top, folder, cache)))

    def fill(copy: Path) -> None:
        if commit:
            git.borrow(top, commit, copy)
        for path in paths:
            target = copy / path.relative_to(top)
            target.parent.mkdir(parents=True, exist_ok=True)
            # With its time, by which Cython and make tell that a generated file is out of date.
            shutil.copy2(path, target, follow_symlinks=False)

    return _Source(top, inside, [*key, files.digest(top, paths)], fill)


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
