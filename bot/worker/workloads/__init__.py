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
    module = kind_module(kind)
    if hasattr(module, "host"):
        framework.seed(framework.rank)
        module.host(params, use)
    else:
        use(make_step(framework, kind, workload, params))


def make_step(framework: Framework, kind: str, workload: str, params: dict[str, Any]) -> Step:
    framework.seed(framework.rank)
    step = kind_module(kind).build(framework, params, workload)
    return step if isinstance(step, Step) else Step(step)
