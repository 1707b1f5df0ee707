"""Gives each build an interpreter that can import it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.builds import installed
from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS
from bot.builds.installer import Installer, name_of
from bot.builds.interpreters import find_modules, import_path
from bot.builds.kinds import Broken, Build, Interpreter, Project, SourceTree
from bot.builds.plans import Plan, Planner
from bot.builds.recipes import Like, Recipe, recipe_for
from bot.builds.sources.build import wheels_of
from bot.builds.wheels import Wheel
from bot.errors import InputError, InstallError
from bot.model.fields import Side
from bot.system.cache import Cache

# A framework's environment has gigabytes of its own. Another package's links to uv's copy of what it runs on.
KEEP, KEEP_PACKAGES = 6, 40
_PYTHON, _LIKE = "bin/python", "like.json"


@dataclass(frozen=True)
class Environment:
    # What the build is, or runs on.
    framework: str | None
    python: Path
    packages: Path
    import_path: list[Path]
    # None if the build is a framework or an interpreter.
    package: installed.Package | None = None
    # The version of everything that we installed beside the build.
    dependencies: dict[str, str] = field(default_factory=dict)
    commit: str | None = None

    def library_folders(self) -> list[Path]:
        needed = self.framework and FRAMEWORKS[self.framework].cuda_libraries
        return sorted(self.packages.glob("nvidia/*/lib")) if needed else []

    @property
    def python_version(self) -> str:
        return self.packages.parent.name.removeprefix("python")


class Environments:
    def __init__(
        self,
        cache: Path,
        requirements: Mapping[str, list[str]],
        tools: Sequence[str] = (),
        preferred: Sequence[str] = (),
    ) -> None:
        """`requirements` are the config's, and `tools` are further ones for head and base.

        `preferred` are the releases of frameworks for a package that leaves the version open.
        """
        self._root = cache
        self._frameworks = Cache(cache / "environments", KEEP, _PYTHON)
        self._packages = Cache(cache / "packages", KEEP_PACKAGES, _PYTHON)
        self._planner = Planner(cache, requirements)
        self._requirements, self._tools, self._preferred = requirements, tools, preferred
        self._installed: set[str] = set()
        self._run_on: set[str | None] = set()

    def prune(self) -> None:
        for each in self._frameworks, self._packages, self._planner:
            each.prune()
        if builds := self._installed - self._run_on:
            Installer(self._root).forget(sorted(builds))

    @contextmanager
    def open(self, side: Side, build: Build, like: Environment | None = None) -> Iterator[Environment]:
        """It gets the Python and the versions of `like`, as far as the build allows.

        The environment is safe from pruning until the block ends.
        """
        if isinstance(build, Interpreter):
            yield of_interpreter(side, build)
            return
        like = like if like and (like.package or like.dependencies) else None  # Not an interpreter.
        plan = self._plan(build, like)
        recipe = recipe_for(plan, self._requirements, () if side == "reference" else self._tools)
        model = None
        if like:
            model = Like(like.python_version, str(like.python.readlink()), _versions(like, recipe))
            recipe = recipe.at(installed.commits(like.packages))
        cache = self._frameworks if plan.build.name in FRAMEWORKS else self._packages
        self._run_on.add(plan.runs_on and plan.framework)

        def make(folder: Path, lock: int) -> None:
            self._installed.add(plan.build.name)
            recipe.install(Installer(self._root, lock), folder, model)
            (folder / _LIKE).write_text(json.dumps(model))

        key = recipe.key()
        with cache.entry(key, make) as folder:
            if _suits(environment := _environment(folder, plan), folder / _LIKE, model):
                yield environment
                return
        with cache.entry([key, model], make) as folder:
            yield _environment(folder, plan)

    def _plan(self, build: Build, like: Environment | None) -> Plan:
        if isinstance(build, Project):
            (build,) = wheels_of([build], self._root, self._requirements.get(EVERY_BUILD, []))
        if isinstance(build, Broken):
            raise InstallError(build.output)
        assert not isinstance(build, Interpreter)
        if like is None or build.name in FRAMEWORKS:
            return self._planner.plan(build, self._preferred)
        theirs = [f"{name}=={version}" for name, version in like.dependencies.items() if name in FRAMEWORKS]
        return self._planner.plan(replace(build, python=like.python_version), theirs or self._preferred)


def _environment(folder: Path, plan: Plan) -> Environment:
    build, packages = plan.build, installed.site_packages(folder)
    return Environment(
        plan.framework,
        folder / _PYTHON,
        packages,
        [build.import_root] if isinstance(build, SourceTree) else [],
        None if build.name in FRAMEWORKS else installed.package(packages, build.name),
        {name: version for name, version in installed.versions(packages).items() if name != build.name},
        build.commit if isinstance(build, Wheel) else None,
    )


def _versions(like: Environment, recipe: Recipe) -> dict[str, str]:
    """A framework that `like` lacks keeps its pins, since it may run with no others."""
    if like.framework == recipe.plan.framework:
        return like.dependencies
    if recipe.plan.build.name in FRAMEWORKS:
        return {}
    pinned = set(map(name_of, recipe.soft_pins))
    return {name: version for name, version in like.dependencies.items() if name not in pinned}


def _suits(environment: Environment, note: Path, like: Like | None) -> bool:
    """One from another day will do if it has this Python and these versions, or was made to come close."""
    if like is None or like.python_version != environment.python_version:
        return True
    same = all(like.versions.get(name, own) == own for name, own in environment.dependencies.items())
    close = same or (note.is_file() and note.read_text() == json.dumps(like))
    return close and str(environment.python.readlink()) == like.program


def of_interpreter(side: Side, build: Interpreter) -> Environment:
    found = find_modules(side, build, FRAMEWORKS, {})
    usual = list(reversed(FRAMEWORKS) if side == "reference" else FRAMEWORKS)
    wanted = [build.framework] if build.framework else usual
    for framework in wanted:
        if framework in found and not found[framework].is_namespace:
            return Environment(framework, build.path, found[framework].folder, import_path())
    if build.framework:
        raise InputError(f"{build.path} cannot find {build.framework}. Install it there, or pass the wheel.")
    return Environment(None, build.path, build.path.parent, import_path())
