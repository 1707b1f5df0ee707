"""What goes into a build's environment, and the calls of uv that put it there."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from bot.builds import installed
from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS, PINS
from bot.builds.installer import Installer, name_of
from bot.builds.kinds import Release, SourceTree
from bot.builds.plans import Plan, identity, in_place_of_urls, python_for, requirement_of
from bot.builds.sources.files import digest, in_folder
from bot.builds.sources.surroundings import surroundings
from bot.builds.wheels import Wheel
from bot.errors import InstallError
from bot.system.cache import cache_root

_WHEELS_ONLY = ["--only-binary=:all:", "--no-compile-bytecode"]
_FILE_URL = re.compile(r"@\s*(file:\S+)")
# The repository, and then any revision.
_GIT_URL = re.compile(r"(git\+\w+://[^/\s]*/[^@#\s]*)(@[^#\s]*)?")


class Like(NamedTuple):
    """The environment that a new one is to resemble, if it gets the same version of Python."""

    python_version: str
    # Two installations of one version can differ widely in speed, and even two paths to one a little.
    program: str
    # Those to take wherever the requirements allow them.
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Recipe:
    plan: Plan
    # The config's choice or ours, so these may be built from source.
    trusted: list[str]
    # These must come as wheels.
    companions: list[str]
    # Versions that yield to the build's own requirements.
    soft_pins: list[str]

    def key(self) -> list[object]:
        key = [identity(self.plan.build), self.trusted, self.companions, *self.soft_pins]
        built_here = [surroundings()] if self.plan.from_source else []
        return [*key, *built_here, *filter(None, map(_local_content, self.trusted))]

    def at(self, commits: Mapping[str, str]) -> Recipe:
        """With these commits in place of the branches that the config names, which may have moved since."""

        def pinned(line: str) -> str:
            commit = commits.get(name_of(line))
            return _GIT_URL.sub(rf"\1@{commit}", line) if commit else line

        return replace(self, trusted=list(map(pinned, self.trusted)))

    def install(self, uv: Installer, folder: Path, like: Like | None) -> None:
        python = python_for(uv, self.plan.build)
        like = like if like and like.python_version == python else None
        try:
            uv.run("venv", "--no-project", f"--python={like.program if like else python}", str(folder))
        except InstallError as error:
            raise InstallError(
                f"This build needs Python {python}. Put one on the PATH or install it with pyenv.\n{error}"
            ) from None
        by_url = {name_of(line) for line in (*self.trusted, *self.companions) if "@" in line}
        theirs = _pins(like.versions if like else {}, by_url | {self.plan.build.name})
        wanted = [*theirs.values(), *(pin for pin in self.soft_pins if name_of(pin) not in theirs)]
        install, settled = ["pip", "install", f"--python={folder}"], {}
        if wanted:
            # uv keeps what is installed if it can. Under another prefix, no .pth file of those can run.
            with tempfile.TemporaryDirectory(dir=folder) as trial:
                self._fill(uv, folder, [*install, f"--prefix={trial}", "--exact"], theirs, wanted, {})
                settled = _pins(installed.versions(installed.site_packages(Path(trial))), by_url)
        self._fill(uv, folder, install, theirs, [], settled)

    def _fill(
        self,
        uv: Installer,
        folder: Path,
        install: list[str],
        theirs: dict[str, str],
        wanted: list[str],
        settled: dict[str, str],
    ) -> None:
        build, adding = self.plan.build, [each for each in install if each != "--exact"]
        own = [] if isinstance(build, SourceTree) else [requirement_of(build)]
        # A package wins over whatever else requires it. A framework must suit its companions.
        overrides = in_place_of_urls(build, self.trusted + self.companions) + own * (
            build.name not in FRAMEWORKS
        )
        files = {"constraints": list(theirs.values()), "build-constraints": PINS["build_constraints"]}
        if self.trusted:
            # uv would miss any change to a folder but one to its pyproject.toml or setup.py.
            local = [f"--refresh-package={name_of(line)}" for line in self.trusted if _FILE_URL.search(line)]
            uv.run(*adding, "--no-deps", *local, files={"requirements": self.trusted, **files})
        if self.plan.from_source:
            # uv's shared cache would give back what it built with other variables.
            uv.run(*adding, "--no-deps", f"--cache-dir={folder}/uv", files={"requirements": own, **files})
        if wanted := [pin for pin in wanted if name_of(pin) not in map(name_of, self.trusted)]:
            uv.run(*adding, "--no-deps", *_WHEELS_ONLY, files={"requirements": wanted})
        # The build goes in last and from wheels only, and its interpreter is not started afterwards,
        # so neither a setup.py nor a .pth file of the pull request's choosing runs here.
        files = {"requirements": [*self.trusted, *self.companions, *own], "overrides": overrides}
        uv.run(*install, *_WHEELS_ONLY, files={**files, "constraints": list(settled.values())})


def _local_content(requirement: str) -> str | None:
    """A file or a folder of this machine can change while its address stays."""
    if url := _FILE_URL.search(requirement):
        path = Path(unquote(urlsplit(url[1]).path))
        with suppress(OSError):
            return digest(path, sorted(in_folder(path, path, cache_root())) if path.is_dir() else [path])
    return None


def _pins(versions: Mapping[str, str], left_out: set[str]) -> dict[str, str]:
    return {name: f"{name}=={version}" for name, version in versions.items() if name not in left_out}


def recipe_for(plan: Plan, requirements: Mapping[str, list[str]], tools: Sequence[str]) -> Recipe:
    """The config's lines replace our pins and tools of the same name, and the build replaces them all."""
    build = plan.build
    configured = [*requirements.get(EVERY_BUILD, []), *requirements.get(plan.framework or "", [])]
    # Which framework is installed is the plan's to say.
    configured = [line for line in configured if name_of(line) not in (build.name, *FRAMEWORKS)]
    replaced = {build.name, *map(name_of, configured)}

    def kept(lines: Sequence[str]) -> list[str]:
        return [line for line in lines if name_of(line) not in replaced]

    if plan.framework is None:
        return Recipe(plan, configured, kept(tools), [])
    row = FRAMEWORKS[plan.framework]
    pins, soft_pins = [*PINS["common"], *row.companions], []
    if plan.runs_on:
        pins, soft_pins = [plan.runs_on, *dict.fromkeys(map(name_of, pins))], pins
    pins += row.vision_for(plan.runs_on or (build.requirement if isinstance(build, Release) else None))
    if isinstance(build, SourceTree):
        pins += row.tree_needs
    declared = build.declared("Requires-Dist") if isinstance(build, Wheel) and not plan.runs_on else []
    if not any(line.startswith("nvidia") for line in declared):
        pins += row.cuda_libraries
    return Recipe(plan, kept(row.from_source) + configured, kept([*pins, *tools]), kept(soft_pins))
