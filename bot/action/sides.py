"""Gets the builds that the inputs name. One that cannot be had is recorded as missing, never replaced."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from bot.action.inputs import Measure
from bot.builds.kinds import Project, Release, parse_build
from bot.builds.wheels import Wheel
from bot.errors import BotError, InputError
from bot.github import commits, wheels
from bot.github.client import Client, variable
from bot.model.fields import Side
from bot.model.invocation import Origin
from bot.model.results import Failure
from bot.model.units import duration


@dataclass
class Sides:
    # None stands for the default reference.
    builds: dict[Side, str | None] = field(default_factory=dict)
    missing: dict[Side, Failure] = field(default_factory=dict)
    base_commit: str | None = None
    # Where someone else can get each build.
    origins: dict[Side, Origin] = field(default_factory=dict)

    def options(self, *only: Side) -> list[str]:
        builds = {side: build for side, build in self.builds.items() if not only or side in only}
        return [f"--{side}={build}" for side, build in ({"reference": "none"} | builds).items() if build]

    def lose(self, side: Side, failure: Failure) -> None:
        self.builds.pop(side, None)
        self.missing[side] = failure


def fetch_sides(inputs: Measure, folder: Path, sides: Sides) -> None:
    client = Client()

    def head() -> str:
        if inputs.head_artifact:
            run_id = inputs.run_id or int(variable("GITHUB_RUN_ID"))
            artifact = wheels.in_run(client, run_id, inputs.head_artifact)
            sides.origins["head"] = Origin(artifact=artifact.id)
            wheels.unpack(client, artifact, folder / "head")
        return inputs.head or str(folder / "head")

    def base() -> str:
        if inputs.base:
            # The action cannot tell what a path was built from.
            sides.base_commit = inputs.base_commit
            return inputs.base
        sides.base_commit = inputs.base_commit or commits.commits_of_event(client, inputs.built)[1]
        if sides.base_commit is None:
            raise InputError(
                "Nothing tells which commit it is. A first push has none before it. A rerun needs the "
                "results of the run that built head, so re-run the measuring job of that run instead."
            )
        # Without a head, waiting for base would only hold the runner.
        patience = duration(inputs.wait) if "head" in sides.builds else 0
        artifact = wheels.of_base(client, sides.base_commit, str(inputs.base_artifact), patience)
        wheels.unpack(client, artifact, folder / "base")
        sides.origins["base"] = Origin(artifact=artifact.id)
        return str(folder / "base")

    def add(side: Side, fetch: Callable[[], str]) -> None:
        try:
            sides.builds[side] = build = located(fetch())
            released = isinstance(parse_build(build), Release)
            sides.origins.setdefault(side, Origin(given=build if released else None))
        except BotError as error:
            sides.lose(side, Failure(cause=f"missing. {error}"))

    add("head", head)
    sides.origins.setdefault("head", Origin())
    if inputs.base or inputs.base_artifact:
        add("base", base)
    if inputs.reference is None:
        sides.builds["reference"] = None
    elif inputs.reference == "none":
        sides.origins["reference"] = Origin(given="none")
    else:
        add("reference", lambda: str(inputs.reference))
        sides.origins.setdefault("reference", Origin(given="none"))


def located(text: str) -> str:
    """A wheel by its own absolute path, which is all of the workspace that the container gets."""
    build = None if text.startswith("git:") else parse_build(text)
    if build is None or isinstance(build, Project):
        raise InputError(
            f"{text!r} is source, and the action builds nothing. Build a wheel in another job, and name that."
        )
    return str(build.path) if isinstance(build, Wheel) else text
