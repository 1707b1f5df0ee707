"""One module for each kind of workload.

Its `build(framework, params, workload)` returns the step. If the step exists only inside other code, such as
a test, it has `host(params, use)` instead, which calls `use(step)` from there.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, Callable

from ..step import Step

if TYPE_CHECKING:
    from ..frameworks.base import Framework

# What tears down the things that outlive a case.
lingering: list[Callable[[], None]] = []


def kind_module(kind: str) -> Any:
    return import_module("." + kind, __name__)


def with_step(
    framework: Framework, kind: str, workload: str, params: dict[str, Any], use: Callable[[Step], None]
) -> None:
    framework.seed(framework.rank)
    module = kind_module(kind)
    if hasattr(module, "host"):
        module.host(params, use)
    else:
        step = module.build(framework, params, workload)
        use(step if isinstance(step, Step) else Step(step))
