"""The `doctor` command: runs the checks where `measure` would measure, and leaves their file to upload."""

import json
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import cast

from bot.action.inputs import Inputs, Measure, read_inputs
from bot.action.places import place_for, shared_arguments
from bot.action.sides import Sides, located
from bot.builds.pins import default_head
from bot.config.schema import Config, load_config
from bot.config.suite import suite_of
from bot.doctor.report import Checked, Diagnosis
from bot.errors import BotError
from bot.github.client import variable
from bot.github.step_output import annotate, set_output
from bot.machine.host import find_host
from bot.model.reading import from_json, read
from bot.model.results import MAX_BYTES
from bot.system.signals import uninterrupted


def doctor(inputs: Inputs) -> int:
    given = inputs.model_dump(mode="json", by_alias=True, exclude_none=True)
    config = load_config(Path(given["config"]) if "config" in given else None)
    folder = Path(tempfile.mkdtemp(prefix="speed-stats-", dir=variable("RUNNER_TEMP")))
    untrusted, out = folder / "untrusted.json", folder / "doctor.json"
    hidden = [*config.run.env.values(), *(line.partition("=")[2] for line in given["env"])]
    diagnosis, trouble = Diagnosis(), []
    diagnosis.save(out)
    set_output("results", out)
    # Each job of a matrix needs a name of its own.
    set_output("artifact", f"speed-stats-doctor-{secrets.token_hex(4)}")
    try:
        trouble = _run({name: _typed(value) for name, value in given.items()}, config, untrusted)
    except BotError as error:
        trouble = [Checked(name="set-up", status="failed", said=str(error))]
    finally:
        with uninterrupted():
            with suppress(BotError):
                if untrusted.is_file() and not untrusted.is_symlink():
                    diagnosis = read(untrusted, from_json, Diagnosis, MAX_BYTES)
            diagnosis.checks += trouble
            diagnosis.save(out, hidden)
    for check in diagnosis.checks:
        print(check.line())
    annotate("notice" if diagnosis.healthy else "error", diagnosis.summary())
    return 0 if diagnosis.healthy else 1


def _typed(value: object) -> str:
    return "\n".join(value) if isinstance(value, list) else str(value)


def _run(given: dict[str, str], config: Config, out: Path) -> list[Checked]:
    """Returns what went wrong around the checks."""
    host = find_host(config.run.device)
    head = located(given.get("head") or default_head(host))
    inputs = cast(Measure, read_inputs(json.dumps(given | {"command": "measure", "head": head})))
    sides, arguments = Sides({"head": head}), shared_arguments(config, host)
    with place_for(inputs, config, suite_of(config, host.device), host.gpus_for([2]), sides) as place:
        if (ended := place.prepare([*arguments, *sides.options()])).code:
            said, fix = "head could not be installed", "mend what the log shows, or set `index-url`"
            return [Checked(name="set-up", status="failed", said=said, fix=fix, output=ended.tail)]
        ended = place.run([*arguments, f"--head={head}", *inputs.options("env")], out, "doctor")
    if ended.code in (0, 1) and out.exists():
        return []
    said = f"the checks ended with exit code {ended.code}"
    return [
        Checked(name="set-up", status="failed", said=said, fix="mend what the log shows", output=ended.tail)
    ]
