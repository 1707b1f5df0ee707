"""Makes pytest-benchmark's fixture hand its function over as a step, instead of timing it."""

from __future__ import annotations

import gc
from functools import partial
from typing import Any, Callable

import pytest
from _pytest.logging import LogCaptureHandler
from pytest_benchmark.fixture import BenchmarkFixture

from ...messages import Relayed
from ...step import Step

_FIXTURE: Any = BenchmarkFixture
_TIME_ONCE = _FIXTURE.pedantic
_NEEDS_SET_UP = (
    "The target is called many times, whatever `rounds` says. If it needs fresh state, pass `setup`"
)


class _Call:
    """The target of `pedantic`, whose set-up may give it new arguments for each call."""

    def __init__(self, target: Any, args: Any, kwargs: Any, setup: Any, teardown: Any) -> None:
        self._target, self._setup, self._teardown = target, setup, teardown
        self._args, self._kwargs = args, kwargs
        self._is_set_up = False

    def set_up(self) -> None:
        self.tear_down()
        self._args, self._kwargs = (self._setup and self._setup()) or (self._args, self._kwargs)
        self._is_set_up = True

    # Unnamed, so that a profile passes over it.
    run = lambda self: self._target(*self._args, **self._kwargs)  # noqa: E731

    def tear_down(self) -> None:
        if self._is_set_up and self._teardown:
            self._teardown(*self._args, **self._kwargs)
        self._is_set_up = False


def hand_over_to(use: Callable[[Step], None]) -> None:
    """After `use`, the real fixture makes one more call, which gives the test its result and `stats`."""

    def pedantic(
        fixture: Any,
        target: Any,
        args: Any = (),
        kwargs: Any = None,
        setup: Any = None,
        teardown: Any = None,
        *_counts: int,
        advice: str = _NEEDS_SET_UP,
        **_named_counts: int,
    ) -> Any:
        call = _Call(target, args, kwargs or {}, setup, teardown)
        step = Step(partial(target, *args, **kwargs or {}), returns_loss=False)
        if setup or teardown:
            step.run, step.set_up = call.run, call.set_up
        if not setup:
            step.advice = advice
        collects = gc.isenabled()
        if fixture._disable_gc:
            gc.disable()
        try:
            with pytest.MonkeyPatch.context() as patch:
                # pytest keeps each record that is logged, which would look like a leak.
                patch.setattr(LogCaptureHandler, "emit", lambda handler, record: handler.format(record))
                use(step)
        except (pytest.skip.Exception, pytest.xfail.Exception) as why:
            raise Relayed(f"it skips inside the timed function, which is too late: {why}") from None
        finally:
            if collects:
                gc.enable()
        call.set_up()
        result = _TIME_ONCE(fixture, call.run)
        call.tear_down()
        return result

    def plain(*arguments: Any, **kwargs: Any) -> Any:
        """A keyword of any name belongs to the target."""
        return pedantic(arguments[0], arguments[1], arguments[2:], kwargs, advice="")

    _FIXTURE.pedantic, _FIXTURE.__call__ = pedantic, plain
