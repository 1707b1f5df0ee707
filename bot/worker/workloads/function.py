"""A step that the user's own function prepares."""

from __future__ import annotations

import multiprocessing
from pathlib import Path
from typing import Any

from ..frameworks.base import Framework
from .neighbours import import_file


def build(framework: Framework, params: dict[str, Any], workload: str) -> Any:
    # From Python 3.14 on the default is not to fork, but only a forked process has the file's code.
    # `set_start_method` would keep the file from choosing for itself.
    vars(multiprocessing.context)["_default_context"]._default_context = multiprocessing.get_context("fork")
    file, _, name = workload.rpartition(":")
    module = import_file(Path(file), framework.installed)
    function = getattr(module, name, None)
    if function is None:
        raise NameError(f"{Path(file).name} has no function {name}; define {name}(framework, params) there")
    step = function(framework, params)
    if not callable(step):
        raise TypeError(f"{workload} returned {type(step).__name__}; return a function that does one step")
    return step
