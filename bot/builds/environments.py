"""Gives each build an interpreter that can import it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.builds import installed
from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS
from bot.builds.installer import Installer
from bot.builds.kinds import Broken, Build, Interpreter, Project, SourceTree
from bot.builds.plans import Plan, Planner
from bot.builds.recipes import recipe_for
from bot.builds.sources.build import wheel_of
from bot.builds.variables import inherited_variables
from bot.builds.wheels import Wheel
from bot.errors import InputError, InstallError
from bot.model.fields import Side
from bot.system.cache import Cache

# A framework's environment has gigabytes of its own. Another package's links to uv's copy of what it runs on.
KEEP, KEEP_PACKAGES = 6, 40
_PREFERRED = "preferred.json"
_FIND_FRAMEWORKS = f"""
import importlib.util, json
specs = [importlib.util.find_spec(name) for name in {list(FRAMEWORKS)!r}]
print(json.dumps({{spec.name: spec.origin for spec in specs if spec and spec.origin}}))
"""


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
        self._frameworks = Cache(cache / "environments", KEEP)
        self._packages = Cache(cache / "packages", KEEP_PACKAGES)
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
        alike = like if like and like.framework == plan.framework else None
        preferred = {alike.python_version: alike.dependencies} if alike else {}
        cache = self._frameworks if plan.build.name in FRAMEWORKS else self._packages
        self._run_on.add(plan.runs_on and plan.framework)

        def make(folder: Path, lock: int) -> None:
            self._installed.add(plan.build.name)
            recipe.install(Installer(self._root, lock), folder, preferred)
            (folder / _PREFERRED).write_text(json.dumps(preferred))

        key = recipe.key()
        with cache.entry(key, make) as folder:
            if _suits(environment := _environment(folder, plan), folder / _PREFERRED, preferred):
                yield environment
                return
        with cache.entry([key, preferred], make) as folder:
            yield _environment(folder, plan)

    def _plan(self, build: Build, like: Environment | None) -> Plan:
        if isinstance(build, Broken):
            raise InstallError(build.output)
        if isinstance(build, Project):
            build = wheel_of(build, self._root, self._requirements.get(EVERY_BUILD, []))
        assert not isinstance(build, Interpreter)
        if like is None or build.name in FRAMEWORKS:
            return self._planner.plan(build, self._preferred)
        theirs = [f"{name}=={version}" for name, version in like.dependencies.items() if name in FRAMEWORKS]
        return self._planner.plan(replace(build, python=like.python_version), theirs or self._preferred)


def _environment(folder: Path, plan: Plan) -> Environment:
    build, packages = plan.build, installed.site_packages(folder)
    return Environment(
        plan.framework,
        folder / "bin/python",
        packages,
        [build.import_root] if isinstance(build, SourceTree) else [],
        None if build.name in FRAMEWORKS else installed.package(packages, build.name),
        {name: version for name, version in installed.versions(packages).items() if name != build.name},
        build.commit if isinstance(build, Wheel) else None,
    )


def _suits(environment: Environment, note: Path, preferred: Mapping[str, Mapping[str, str]]) -> bool:
    """One from another day will do if it has these versions, or was made to come close to them."""
    wanted = preferred.get(environment.python_version, {})
    same = all(wanted.get(name, version) == version for name, version in environment.dependencies.items())
    return same or (note.is_file() and note.read_text() == json.dumps(preferred))


def of_interpreter(side: Side, build: Interpreter) -> Environment:
    """An existing interpreter is taken as the user runs it, with their PYTHONPATH."""
    import_path = [
        Path(part).absolute() for part in os.environ.get("PYTHONPATH", "").split(os.pathsep) if part
    ]
    env = inherited_variables() | {"PYTHONPATH": os.pathsep.join(map(str, import_path))}
    try:
        with tempfile.TemporaryDirectory() as empty:
            answer = subprocess.check_output(
                [build.path, "-c", _FIND_FRAMEWORKS], cwd=empty, env=env, timeout=60
            )
        found: dict[str, str] = json.loads(answer.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise InputError(f"{build.path} does not answer as Python 3.7 or newer. Check --{side}.") from None
    usual = list(reversed(FRAMEWORKS) if side == "reference" else FRAMEWORKS)
    wanted = [build.framework] if build.framework else usual
    for framework in wanted:
        if framework in found:
            return Environment(framework, build.path, Path(found[framework]).parents[1], import_path)
    if build.framework:
        raise InputError(f"{build.path} cannot find {build.framework}. Install it there, or pass the wheel.")
    return Environment(None, build.path, build.path.parent, import_path)
