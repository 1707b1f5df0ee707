"""A step that the user's own function prepares."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..frameworks.base import Framework
from .neighbours import import_file


def build(framework: Framework, params: dict[str, Any], workload: str) -> Any:
    file, _, name = workload.rpartition(":")
    module = import_file(Path(file), framework.installed)
    function = getattr(module, name, None)
    if function is None:
        raise NameError(f"{Path(file).name} has no function {name}; define {name}(framework, params) there")
    step = function(framework, params)
    if not callable(step):
        raise TypeError(f"{workload} returned {type(step).__name__}; return a function that does one step")
    return step
