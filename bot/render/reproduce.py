"""The shell command that measures one case again, with the builds and the settings of its run."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from bot.model.fields import SIDES, Side
from bot.model.invocation import Invocation, Origin
from bot.model.results import Results
from bot.render.words import Words, listed
from bot.system.text import without_passwords
from bot.verdict.judged import JudgedCase, JudgedRun

# Hidden, so that pytest collects nothing that an artifact holds.
FOLDER = ".speed-stats"
# gh fills these in from the checkout's remote.
_OF_THE_CHECKOUT = "repos/{owner}/{repo}"
# What a comment, a log or a terminal would alter, or some shell would read even between single quotes.
_FRAGILE = re.compile(r"[\\`\ufe0f]|  |##\[")


@dataclass(frozen=True)
class Reproduction:
    downloads: list[str]
    run: str
    # What to know before pasting it.
    advice: Words

    @property
    def whole(self) -> str:
        return " &&\n".join([*self.downloads, self.run])


class Reproducer:
    def __init__(self, judged: JudgedRun) -> None:
        self._judged = judged

    @cached_property
    def _sources(self) -> dict[int, Results]:
        return {id(result): results for results in self._judged.sources for result in results.cases}

    def of(self, case: JudgedCase) -> Reproduction:
        judged = self._judged
        source = self._sources.get(id(case.result)) or next(iter(judged.sources), None)
        how = (source and source.invocation) or _guessed(case)
        builds = dict(how.builds)
        if "base" in case.timings or (source and "base" in source.sides):
            builds.setdefault("base", Origin())
        options = {
            "config": judged.config_file or how.config,
            "images": how.images,
            "cache": how.cache,
            "device": how.device,
            "budget": how.budget and f"{how.budget:.9g}s",
            "min-launches": how.min_launches,
        }
        words = [
            *(f"--{side}={_build(side, builds[side])}" for side in SIDES if side in builds),
            *(f"--{name}={quoted(str(value))}" for name, value in options.items() if value),
            *(f"--pytest={quoted(path)}" for path in how.pytest),
            *(f'--env="{name}=${{{_variable(name)}?set it as in the run}}"' for name in how.env),
            *(f"--case={quoted(name)}" for name in (*case.result.after, case.name)),
        ]
        lost_base = "base" in case.failures and "base" not in builds
        return Reproduction(
            _downloads(builds, judged.repository_url or _OF_THE_CHECKOUT),
            " ".join(["speed-stats run", *words]),
            _advice(how, builds, lost_base),
        )


def quoted(text: str) -> str:
    """One word of a shell, in characters that every form of the report shows as they are."""
    if text.isprintable() and not _FRAGILE.search(text):
        return shlex.quote(text)
    plain = re.compile(rb"[\w./:=\[\]-]")
    each = (bytes([byte]) for byte in text.encode(errors="replace"))
    return "$'" + "".join(one.decode() if plain.match(one) else f"\\{one[0]:03o}" for one in each) + "'"


def _guessed(case: JudgedCase) -> Invocation:
    """For results that do not say how their run was started."""
    builds: dict[Side, Origin] = {"head": Origin()}
    if "head" in case.timings and "reference" not in case.timings.keys() | case.failures.keys():
        builds["reference"] = Origin(given="none")
    return Invocation(builds=builds)


def _build(side: Side, origin: Origin) -> str:
    if origin.artifact:
        # Only its wheels, or a setup.py beside them would make a project of the folder.
        return quoted(f"{FOLDER}/{origin.artifact}/**/*.whl")
    if origin.given:
        return quoted(without_passwords(origin.given))
    return f'"${{{side.upper()}_BUILD:?set it to the build of {side}}}"'


def _variable(name: str) -> str:
    """A shell's variable cannot start with a digit."""
    return f"_{name}" if name[0].isdigit() else name


def _downloads(builds: dict[Side, Origin], repository: str) -> list[str]:
    """By id: `gh run download` goes by name, which each attempt of a run can upload again."""
    lines = []
    for artifact in dict.fromkeys(origin.artifact for origin in builds.values() if origin.artifact):
        address, place = f"{repository}/actions/artifacts/{artifact}/zip", f"{FOLDER}/{artifact}"
        lines += [f"gh api {quoted(address)} > {place}.zip", f"python3 -m zipfile -e {place}.zip {place}"]
    return [f"mkdir -p {FOLDER}", *lines] if lines else []


def _advice(how: Invocation, builds: dict[Side, Origin], lost_base: bool) -> Words:
    """It is not escaped, so of the results it holds only names that their schema keeps plain."""
    said = []
    if how.by_action:
        said.append(
            "Paste it in a checkout of the default branch. It runs the pull request's code, unconfined."
        )
    if absent := [side for side in SIDES if builds.get(side) == Origin()]:
        names = " and ".join(f"{side.upper()}_BUILD" for side in absent)
        said.append(
            f"It cannot fetch {' or '.join(absent)}: "
            f"first set {names} to a wheel, a requirement or git:COMMIT."
        )
    if how.env:
        said.append("First give each variable that it names the value that it had in the run.")
    if how.inherited:
        said.append(f"The run also took {listed(how.inherited)} from its machine: export the same values.")
    if how.incomplete:
        said.append("The run had mounts or variables that it leaves out: see the workflow.")
    if lost_base:
        said.append("The run could not get base, so the command has none.")
    return Words(" ".join(said))
