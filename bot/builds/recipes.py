"""What goes into a build's environment, and the calls of uv that put it there."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.builds import installed
from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS, PINS
from bot.builds.installer import Installer, name_of
from bot.builds.kinds import Release, SourceTree
from bot.builds.plans import Plan, identity, in_place_of_urls, python_for, requirement_of
from bot.builds.wheels import Wheel
from bot.errors import InstallError

_WHEELS_ONLY = ["--only-binary=:all:", "--no-compile-bytecode"]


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
        return [identity(self.plan.build), self.trusted, self.companions, *self.soft_pins]

    def install(self, uv: Installer, folder: Path, preferred: Mapping[str, Mapping[str, str]]) -> None:
        """`preferred` has, for a Python, the versions to take wherever the requirements allow them."""
        python = python_for(uv, self.plan.build)
        try:
            uv.run("venv", "--no-project", f"--python={python}", str(folder))
        except InstallError as error:
            raise InstallError(
                f"This build needs Python {python}. Put one on the PATH or install it with pyenv.\n{error}"
            ) from None
        by_url = {name_of(line) for line in (*self.trusted, *self.companions) if "@" in line}
        theirs = _pins(preferred.get(python, {}), by_url | {self.plan.build.name})
        wanted = [*theirs.values(), *(pin for pin in self.soft_pins if name_of(pin) not in theirs)]
        install, settled = ["pip", "install", f"--python={folder}"], {}
        if wanted:
            # uv keeps what is installed if it can. Under another prefix, no .pth file of those can run.
            with tempfile.TemporaryDirectory(dir=folder) as trial:
                self._fill(uv, [*install, f"--prefix={trial}", "--exact"], theirs, wanted, {})
                settled = _pins(installed.versions(installed.site_packages(Path(trial))), by_url)
        self._fill(uv, install, theirs, [], settled)

    def _fill(
        self,
        uv: Installer,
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
        if sources := self.trusted + own * self.plan.from_source:
            files = {"constraints": list(theirs.values()), "build-constraints": PINS["build_constraints"]}
            uv.run(*adding, "--no-deps", files={"requirements": sources, **files})
        if wanted := [pin for pin in wanted if name_of(pin) not in map(name_of, sources)]:
            uv.run(*adding, "--no-deps", *_WHEELS_ONLY, files={"requirements": wanted})
        # The build goes in last and from wheels only, and its interpreter is not started afterwards,
        # so neither a setup.py nor a .pth file of the pull request's choosing runs here.
        files = {"requirements": [*self.trusted, *self.companions, *own], "overrides": overrides}
        uv.run(*install, *_WHEELS_ONLY, files={**files, "constraints": list(settled.values())})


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
