"""Keeps, of what results say about how their run was started, only what a pull request cannot choose.

People paste the command that is made from it, and a pull request that edits its workflow can upload anything.
"""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml

from bot.builds.variables import is_inherited
from bot.github import wheels
from bot.github.client import ApiError, Client
from bot.github.commits import merge_base
from bot.model.fields import Side
from bot.model.invocation import Invocation, Origin
from bot.model.results import Results
from bot.publish.command import PublishCommand

_WORKFLOWS = Path(".github/workflows")
_merge_base = cache(merge_base)


def confirm(command: PublishCommand, sources: list[Results]) -> None:
    """Replaces each one's `invocation`."""
    named, device = _named_by_workflows(), command.config.run.device
    for results in sources:
        claimed = results.invocation or Invocation()
        builds: dict[Side, Origin] = {"head": Origin()}
        if "reference" not in results.sides.keys() | results.missing.keys() and not results.invocation:
            builds["reference"] = Origin(given="none")
        for side, origin in claimed.builds.items():
            known = origin.given in named[side] or (side, origin.given) == ("reference", "none")
            builds[side] = Origin(given=origin.given if known else None)
        # A build that GitHub will not vouch for is left to the reader, which is no reason to fail.
        with suppress(ApiError):
            head, base = (_upload(command.client, claimed.builds.get(side)) for side in ("head", "base"))
            if head and _is_head(command, head):
                builds["head"] = Origin(artifact=head.id)
            names = {*named["base-artifact"], *named["head-artifact"], head and head.name}
            if base and base.name in names and _is_base(command, base, results.base_commit):
                builds["base"] = Origin(artifact=base.id)
        env = [name for name in dict.fromkeys(claimed.env) if name in named["env"]]
        results.invocation = Invocation(
            by_action=True,
            builds=builds,
            env=env,
            inherited=list(filter(is_inherited, claimed.inherited)),
            device=results.machine.device if device == "auto" else device,
            budget=claimed.budget,
            incomplete=claimed.incomplete or set(env) != set(claimed.env),
        )


def _upload(client: Client, origin: Origin | None) -> wheels.Upload | None:
    return wheels.upload(client, origin.artifact) if origin and origin.artifact else None


def _is_head(command: PublishCommand, upload: wheels.Upload) -> bool:
    """From the run that measured or, if a maintainer started that, from the one that built this commit."""
    trigger = command.trigger
    if upload.run == trigger.attempt.run:
        return True
    runs = (wheels.runs_of_head(command.client, pull) for pull in trigger.pulls)
    return trigger.dispatched and any(upload.run in each for each in runs)


def _is_base(command: PublishCommand, upload: wheels.Upload, commit: str | None) -> bool:
    """Built from the commit that the report names, which must be merged already or ahead in the queue."""
    client, trigger = command.client, command.trigger
    if not commit or upload.run not in wheels.runs_of_base(client, commit):
        return False
    tips = [trigger.commit] if trigger.queued else [pull.base_branch for pull in trigger.pulls]
    return any(_merge_base(client, tip, commit) == commit for tip in tips)


def _named_by_workflows() -> dict[str, set[str]]:
    """The inputs of the steps that measure, in the checkout that the config is from. Of `env`, the names."""
    named: dict[str, set[str]] = defaultdict(set)
    for file in _WORKFLOWS.glob("*.y*ml"):
        # GitHub would not run a file of another shape.
        with suppress(OSError, yaml.YAMLError, AttributeError, KeyError, TypeError):
            for job in yaml.load(file.read_bytes(), yaml.BaseLoader)["jobs"].values():
                for inputs in (step.get("with") or {} for step in job.get("steps", [])):
                    if inputs.keys() & {"head", "head-artifact"}:
                        lines = inputs.get("env", "").splitlines()
                        named["env"].update(line.partition("=")[0].strip() for line in lines)
                        for name in inputs.keys() - {"env"}:
                            named[name].add(inputs[name])
    return named
