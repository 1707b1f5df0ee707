"""Tests that use the `benchmark` fixture, collected and run by pytest itself."""

from __future__ import annotations

import os
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Callable, Iterator

from ...messages import Reply
from ...step import Step
from .. import lingering

if TYPE_CHECKING:
    from .suite import Suite

_suite: Suite | None = None


def collect(params: dict[str, Any]) -> Reply:
    with _open(params) as suite:
        return Reply(collected=suite.by_path(), unreadable=suite.unreadable)


def host(params: dict[str, Any], use: Callable[[Step], None]) -> None:
    with _open(params) as suite:
        suite.run(params["test"], use)


@contextmanager
def _open(params: dict[str, Any]) -> Iterator[Suite]:
    """A process has one pytest session, so that its tests share fixtures."""
    global _suite
    scratch = os.getcwd()  # noqa: PTH109
    with _inside(params["folder"]):
        if _suite is None:
            if not find_spec("pytest_benchmark"):
                raise RuntimeError("this Python has no pytest-benchmark. Install it there, or pass a wheel")
            from .suite import Suite

            _suite = Suite(params["paths"], params.get("files"), params["built"], scratch)
            lingering.append(_inside(params["folder"])(_suite.close))
        yield _suite


@contextmanager
def _inside(folder: str) -> Iterator[None]:
    before = os.getcwd()  # noqa: PTH109
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)
