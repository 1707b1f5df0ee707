"""Finds a workload's function, built in or the user's, and makes its step."""

from __future__ import annotations

import importlib.util
import re
import sys
from functools import lru_cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from . import classifier, swin_dataloader
from .frameworks import Framework
from .step import Step


def make_step(framework: Framework, workload: str, params: dict[str, Any]) -> Step:
    framework.seed(framework.rank)
    step = _function(workload)(framework, params)
    if isinstance(step, Step):
        return step
    if not callable(step):
        raise TypeError(f"{workload} returned {type(step).__name__}; return a function that does one step")
    return Step(step)


def _function(workload: str) -> Callable[[Framework, dict[str, Any]], Any]:
    file, _, name = workload.rpartition(":")
    if not file:
        return swin_dataloader.build if name == "swin_dataloader" else partial(classifier.build, name=name)
    function: Callable[[Framework, dict[str, Any]], Any] | None = getattr(_module(Path(file)), name, None)
    if function is None:
        raise NameError(f"{Path(file).name} has no function {name}; define {name}(framework, params) there")
    return function


@lru_cache(maxsize=None)
def _module(file: Path) -> ModuleType:
    # Last, so that a file in a checkout of the framework cannot shadow the build.
    sys.path.append(str(file.parent))
    sys.dont_write_bytecode = True  # The folder is the user's.
    spec = importlib.util.spec_from_file_location("workload_" + re.sub(r"\W", "_", str(file)), file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
