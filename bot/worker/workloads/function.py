"""A step that the user's own function prepares."""

from __future__ import annotations

import multiprocessing
import sys
from pathlib import Path
from typing import Any

from ..frameworks.base import Framework
from .neighbours import import_file


def build(framework: Framework, params: dict[str, Any], workload: str) -> Any:
    file, _, name = workload.rpartition(":")
    module = import_file(Path(file), framework.installed)
    # Python 3.14 no longer forks by default, but only a forked process has the file's code.
    if sys.version_info >= (3, 14) and multiprocessing.get_start_method(allow_none=True) is None:
        multiprocessing.set_start_method("fork")
    function = getattr(module, name, None)
    if function is None:
        raise NameError(f"{Path(file).name} has no function {name}; define {name}(framework, params) there")
    step = function(framework, params)
    if not callable(step):
        raise TypeError(f"{workload} returned {type(step).__name__}; return a function that does one step")
    return step
