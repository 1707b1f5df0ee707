"""A pytest plugin that is packed into a wheel. It makes one test's target slower by the wheel's `SHARE`."""

import os
from time import perf_counter
from typing import Any

import pytest

SHARE = 0.0


def _slowed(target: Any) -> Any:
    def slowed(*arguments: Any, **options: Any) -> Any:
        start = perf_counter()
        result = target(*arguments, **options)
        end = start + (perf_counter() - start) * (1 + SHARE)
        while perf_counter() < end:
            pass
        return result

    return slowed


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: Any) -> None:
    if pyfuncitem.nodeid != os.environ.get("PLANTED_TEST"):
        return
    fixture = pyfuncitem.funcargs["benchmark"]

    class Planted(type(fixture)):
        def __call__(self, target: Any, *arguments: Any, **options: Any) -> Any:
            return super().__call__(_slowed(target), *arguments, **options)

        def pedantic(self, target: Any, *arguments: Any, **options: Any) -> Any:
            return super().pedantic(_slowed(target), *arguments, **options)

    fixture.__class__ = Planted
