"""A function of the user's own."""

import difflib
import re
import symtable
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from bot.errors import InputError
from bot.model.fields import Model
from bot.workloads.kind import WorkloadKind, WorldSize


class FunctionParams(Model):
    model_config = ConfigDict(extra="allow")

    world_size: WorldSize = 1


class Function(WorkloadKind):
    module = "function"
    built_in = False
    times_set_up = True
    named_by_case = True
    params = FunctionParams
    pattern = r"^.+\.py:[^\W\d]\w*$"
    example = 'your own function as "FILE.py:FUNCTION"'

    def mode(self, params: Mapping[str, Any]) -> Hashable:
        """Numbers and lists are taken for sizes. Words and switches may choose other code."""
        return frozenset((key, value) for key, value in params.items() if isinstance(value, str | bool))

    def locate(self, workload: str, config_folder: Path) -> tuple[Path, str]:
        file, _, function = workload.rpartition(":")
        places = dict.fromkeys((folder / file).absolute() for folder in (config_folder, Path()))
        for place in places:
            if place.is_file():
                return place, function
        raise InputError(
            f"The workload {workload!r} has no file at {' or '.join(map(str, places))}. "
            "Give its path from the config's folder or from the current one."
        )


def require_function(file: Path, name: str) -> None:
    """Reads the file without running it, and so objects only if the name cannot be there."""
    source = file.read_bytes()
    if re.search(rb"import\s*\*|\b(globals|vars|exec|setattr|__getattr__)\b", source):
        return
    try:
        symbols = symtable.symtable(source, str(file), "exec").get_symbols()  # type: ignore[arg-type]
    except SyntaxError, ValueError:
        return  # The build's Python may be newer than ours.
    names = [each.get_name() for each in symbols if each.is_local() or each.is_declared_global()]
    if name not in names:
        guess = "".join(f", or write {each!r}" for each in difflib.get_close_matches(name, names, n=1))
        raise InputError(f"{file} has no function {name!r}. Define {name}(framework, params) there{guess}.")
