"""Finds out, before anything is installed, which framework and which Python a build runs on."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from bot.builds.frameworks import EVERY_BUILD, FRAMEWORKS
from bot.builds.installer import PYTHONS, Installer, name_of
from bot.builds.kinds import Installable, Release, SourceTree
from bot.builds.wheels import Wheel
from bot.errors import InstallError
from bot.system.cache import Cache

KEEP = 256
# Set in the action's container, where a release without a wheel is not built either.
WHEELS_ONLY = "SPEED_STATS_WHEELS_ONLY"


@dataclass(frozen=True)
class Plan:
    # If it is a release, an exact one.
    build: Installable
    framework: str | None
    # For a package that runs on a framework, the requirement that gives it.
    runs_on: str | None = None
    # Whether it is a release that has no wheel.
    from_source: bool = False


def identity(build: Installable) -> list[str | None]:
    if isinstance(build, Release):
        return [build.requirement, build.python]
    return [build.digest() if isinstance(build, Wheel) else build.name, build.python]


def requirement_of(build: Wheel | Release) -> str:
    return build.requirement if isinstance(build, Release) else f"{build.name} @ {build.path.as_uri()}"


def in_place_of_urls(build: Installable, configured: list[str]) -> list[str]:
    """Overrides that keep uv from every address in a wheel's metadata, which a pull request chooses."""
    ours, overrides = {name_of(line): line for line in configured}, []
    for line in build.declared("Requires-Dist") if isinstance(build, Wheel) else []:
        if "@" in line:
            if (name := name_of(line)) not in ours and _applies(line):
                raise InstallError(
                    f"{build.name} requires {name} from a URL, which only the config may do. "
                    "Require a version of it, or add that line to run.requirements."
                )
            overrides.append(ours.get(name, name))
    return overrides


def _applies(line: str) -> bool:
    try:
        marker = Requirement(line).marker
        return marker is None or marker.evaluate({"extra": ""})
    except InvalidRequirement, ValueError, KeyError, RecursionError:
        return True


class Planner:
    """Its answers are kept, so that a run without the network gets those that `prepare` got."""

    def __init__(self, cache: Path, requirements: Mapping[str, list[str]]) -> None:
        self._root = cache
        self._cache = Cache(cache / "plans", KEEP)
        self._requirements = requirements

    def prune(self) -> None:
        self._cache.prune()

    def plan(self, build: Installable, preferred: Sequence[str] = ()) -> Plan:
        """`preferred` are the releases of frameworks to take, where the build allows them."""
        if isinstance(build, Release) and not build.exact:
            build = build.at(Installer(self._root).newest(build.name, _beside(build), build.python)[0])
        if build.name in FRAMEWORKS or isinstance(build, SourceTree):
            return Plan(build, build.name)
        build = replace(build, python=build.python or PYTHONS[0])

        def make(folder: Path, lock: int) -> None:
            found = self._find(Installer(self._root, lock), build, preferred)
            (folder / "plan.json").write_text(json.dumps(found))

        with self._cache.entry([identity(build), self._requirements, preferred], make) as folder:
            python, runs_on, from_source = json.loads((folder / "plan.json").read_text())
        return Plan(replace(build, python=python), runs_on and name_of(runs_on), runs_on, from_source)

    def _find(
        self, uv: Installer, build: Wheel | Release, preferred: Sequence[str]
    ) -> tuple[str, str | None, bool]:
        configured = [line for lines in self._requirements.values() for line in lines]
        allowed = build.pythons() if isinstance(build, Wheel) else PYTHONS
        pythons = sorted(allowed, key=lambda python: python != build.python)
        # These are ours to supply, maybe from source.
        supplied = [*configured, *(line for row in FRAMEWORKS.values() for line in row.from_source)]
        files = {
            "output-file": preferred,
            "overrides": in_place_of_urls(build, configured),
            "excludes": sorted({*map(name_of, supplied)} - {build.name, *FRAMEWORKS}),
        }

        def resolve(frameworks: list[str], from_source: bool) -> tuple[str, str | None, bool]:
            lines = [requirement_of(build), *frameworks]
            names, choices = [*map(name_of, frameworks), *FRAMEWORKS], []
            for python, pins in uv.resolutions(lines, pythons, files, build.name if from_source else None):
                runs_on = next((pins[name] for name in names if name in pins), None)
                choices.append((python, runs_on, from_source))
                # The release that suits an old GPU may have wheels only for an older Python.
                if not runs_on or runs_on in preferred or name_of(runs_on) not in map(name_of, preferred):
                    return choices[-1]
            return choices[0]

        try:
            found = resolve([], False)
        except InstallError:
            if isinstance(build, Wheel) or os.environ.get(WHEELS_ONLY):
                raise
            found = resolve([], True)
        frameworks = list(self._frameworks_for(found[1]))
        return resolve(frameworks, found[2]) if frameworks else found

    def _frameworks_for(self, own: str | None) -> Iterator[str]:
        """The config's lines that choose a version of the build's own framework, or else give it one."""
        for line in self._requirements.get(EVERY_BUILD, []):
            if name_of(line) in ([name_of(own)] if own else FRAMEWORKS):
                yield line
        if own:
            yield from (
                line for line in self._requirements.get(name_of(own), []) if name_of(line) == name_of(own)
            )


def _beside(release: Release) -> list[str]:
    row = FRAMEWORKS.get(release.name)
    return [release.requirement, *(row.vision_for(release.requirement) if row else [])]


def python_for(uv: Installer, build: Installable) -> str:
    """Only a framework's release has none yet, as finding it out is left until it must be installed."""
    if isinstance(build, Release) and build.name in FRAMEWORKS:
        return uv.newest(build.name, _beside(build), build.python)[1]
    return build.python or PYTHONS[0]
