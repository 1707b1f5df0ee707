"""Gives each build an interpreter that can import it."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.builds.frameworks import FRAMEWORKS, PINS
from bot.builds.installer import OWN_PYTHON, Installer
from bot.builds.kinds import Build, Installable, Interpreter, Release, SourceTree, Wheel
from bot.builds.variables import inherited_variables
from bot.errors import InputError, InstallError
from bot.model.fields import Side
from bot.system.cache import Cache

KEEP = 6
_FIND_FRAMEWORKS = f"""
import importlib.util, json
specs = [importlib.util.find_spec(name) for name in {list(FRAMEWORKS)!r}]
print(json.dumps({{spec.name: spec.origin for spec in specs if spec and spec.origin}}))
"""


@dataclass(frozen=True)
class Environment:
    framework: str
    python: Path
    packages: Path
    import_path: list[Path]

    def library_folders(self) -> list[Path]:
        needed = FRAMEWORKS[self.framework].cuda_libraries
        return sorted(self.packages.glob("nvidia/*/lib")) if needed else []


class Environments:
    def __init__(self, cache: Path, requirements: Mapping[str, list[str]]) -> None:
        """`requirements` are the config's, by framework."""
        self._root = cache
        self._cache = Cache(cache / "environments", KEEP)
        self._installed = False
        self._extra = requirements

    def prune(self) -> None:
        self._cache.prune()
        if self._installed:
            Installer(self._root).forget(list(FRAMEWORKS))

    @contextmanager
    def open(self, side: Side, build: Build) -> Iterator[Environment]:
        """The environment is safe from pruning until the block ends."""
        if isinstance(build, Interpreter):
            yield of_interpreter(side, build)
            return
        self._root.mkdir(parents=True, exist_ok=True)
        if isinstance(build, Release) and not build.exact:
            build = replace(build, requirement=f"{build.framework}=={self._resolve(build)[0]}")
        trusted, companions = self._requirements(build)

        def make(folder: Path, lock: int) -> None:
            self._installed = True
            self._install(Installer(self._root, lock), folder, build, trusted, companions)

        with self._cache.entry([_identity(build), trusted, companions], make) as folder:
            packages = next(folder.glob("lib/python*/site-packages"))
            import_path = [build.import_root] if isinstance(build, SourceTree) else []
            yield Environment(build.framework, folder / "bin/python", packages, import_path)

    def _resolve(self, build: Release) -> tuple[str, str]:
        vision = FRAMEWORKS[build.framework].vision_for(build.requirement)
        version, python = Installer(self._root).newest(
            build.framework, [build.requirement, *vision], build.python
        )
        return str(version), python

    def _requirements(self, build: Installable) -> tuple[list[str], list[str]]:
        """What may be built from source, and what must come as wheels. The config's lines replace pins."""
        pins = FRAMEWORKS[build.framework]
        vision = pins.vision_for(build.requirement if isinstance(build, Release) else None)
        companions = [*PINS["common"], *pins.companions, *vision]
        if isinstance(build, SourceTree):
            companions += pins.tree_needs
        if not (isinstance(build, Wheel) and any(r.startswith("nvidia") for r in build.requirements())):
            companions += pins.cuda_libraries
        extra = self._extra.get(build.framework, [])
        replaced = set(map(_name, extra))
        from_source = [pin for pin in pins.from_source if _name(pin) not in replaced]
        return from_source + extra, [pin for pin in companions if _name(pin) not in replaced]

    def _install(
        self, uv: Installer, folder: Path, build: Installable, trusted: list[str], rest: list[str]
    ) -> None:
        python = self._resolve(build)[1] if isinstance(build, Release) else build.python or OWN_PYTHON
        try:
            uv.run("venv", "--no-project", f"--python={python}", str(folder))
        except InstallError as error:
            raise InstallError(
                f"This build needs Python {python}. Put one on the PATH or install it with pyenv.\n{error}"
            ) from None
        install = ["pip", "install", f"--python={folder}", "--requirements=-"]
        if trusted:
            with tempfile.NamedTemporaryFile("w") as constraints:
                print(*PINS["build_constraints"], sep="\n", file=constraints, flush=True)
                uv.run(*install, "--no-deps", f"--build-constraints={constraints.name}", stdin=trusted)
        # The build goes in last and from wheels only, and its interpreter is not started afterwards,
        # so neither a setup.py nor a .pth file of the pull request's choosing runs here.
        if isinstance(build, Release):
            rest = [*rest, build.requirement]
        elif isinstance(build, Wheel):
            rest = [*rest, f"{build.framework} @ {build.path.as_uri()}"]
        uv.run(*install, "--only-binary=:all:", "--no-compile-bytecode", stdin=trusted + rest)


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _identity(build: Installable) -> list[str | None]:
    if isinstance(build, Release):
        return [build.requirement, build.python]
    return [build.digest() if isinstance(build, Wheel) else build.framework, build.python]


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
    raise InputError(f"{build.path} cannot find {' or '.join(wanted)}. Install it there, or pass the wheel.")
