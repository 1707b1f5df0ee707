"""Where `prepare` and `run` are started, in the container or on the runner, and what they may read."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from bot.action import mounts
from bot.action.container import Container, container
from bot.action.inputs import Measure
from bot.action.log import Ended, relay
from bot.action.sides import Sides
from bot.config.schema import Case, Config
from bot.errors import BotError
from bot.machine.gpu import Gpu
from bot.machine.host import Host
from bot.model.results import Failure


@dataclass(frozen=True)
class Direct:
    """Runs `prepare` and `run` on the runner itself, where nothing confines the pull request's code."""

    index_url: str | None

    def prepare(self, arguments: list[str]) -> Ended:
        return self._bot("prepare", *arguments)

    def run(self, arguments: list[str], out: Path, verb: str = "run") -> Ended:
        return self._bot(verb, *arguments, f"--out={out}")

    def _bot(self, *arguments: str) -> Ended:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        if self.index_url:
            env["UV_DEFAULT_INDEX"] = self.index_url
        return relay([sys.executable, "-I", "-m", "bot", *arguments], env, quiet=True)


def shared_arguments(config: Config, host: Host) -> list[str]:
    paths = {"config": config.file, "images": config.run.images}
    return [
        # Named, so that a container which fails to get the GPU cannot fall back to the CPU.
        f"--device={host.device}",
        *(f"--{name}={path.absolute()}" for name, path in paths.items() if path),
    ]


def place_for(
    inputs: Measure, config: Config, cases: list[Case], gpus: list[Gpu], sides: Sides
) -> AbstractContextManager[Container | Direct]:
    if not inputs.container:
        return nullcontext(Direct(inputs.index_url))
    workloads = [found[0] for case in cases if (found := case.own_function())]
    if tests := [Path(case.own_tests().partition("::")[0]) for case in cases if case.uncollected]:
        workloads += mounts.checkout(tests)
    own = [path.absolute() for path in (config.file, config.run.images, *workloads) if path]
    readable = [
        *_mount_builds(sides),
        *(mounts.checked(path, path) for path in own),
        *map(mounts.of_input, inputs.mounts),
    ]
    return container(inputs, readable, gpus)


def _mount_builds(sides: Sides) -> list[str]:
    """A base or a reference that the container cannot take is missing, which is not head's fault."""
    found = []
    for side, build in list(sides.builds.items()):
        try:
            found += mounts.of_build(build) if build else []
        except BotError as error:
            if side == "head":
                raise
            sides.lose(side, Failure(cause=f"missing. {error}"))
    return found
