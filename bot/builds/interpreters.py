"""Asks an existing interpreter what it can import. It is taken as the user runs it, with their PYTHONPATH."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from bot.builds.kinds import Interpreter
from bot.builds.variables import inherited_variables
from bot.errors import InputError
from bot.model.fields import Side

_FIND = """
import importlib.util, json, os, sys
found = {}
for name in sys.argv[1:]:
    spec = importlib.util.find_spec(name)
    places = spec and [*(spec.submodule_search_locations or []), spec.origin]
    if places and places[0]:
        found[name] = os.path.dirname(places[0]), not spec.has_location
print(json.dumps(found))
"""


class Module(NamedTuple):
    # The one that holds its file or its own folder.
    folder: Path
    is_namespace: bool


def find_modules(
    side: Side, build: Interpreter, names: Iterable[str], variables: Mapping[str, str]
) -> dict[str, Module]:
    """Those of these top-level modules that it has. None is imported."""
    command, env = [str(build.path), "-c", _FIND, *names], {**inherited_variables(), **variables}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [*map(str, import_path()), env.get("PYTHONPATH")]))
    try:
        if (question := repr((command, env))) not in build.answers:
            with tempfile.TemporaryDirectory() as empty:
                build.answers[question] = subprocess.check_output(command, cwd=empty, env=env, timeout=60)
        found = json.loads(build.answers[question].splitlines()[-1])
        return {name: Module(Path(folder), is_namespace) for name, (folder, is_namespace) in found.items()}
    except OSError, subprocess.SubprocessError, ValueError, IndexError, AttributeError, TypeError:
        raise InputError(f"{build.path} does not answer as Python 3.7 or newer. Check --{side}.") from None


def import_path() -> list[Path]:
    return [Path(part).absolute() for part in os.environ.get("PYTHONPATH", "").split(os.pathsep) if part]
