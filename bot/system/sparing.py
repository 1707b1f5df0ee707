"""Keeps book-keeping from taking over as a suite grows."""

import time
from collections.abc import Callable

# The most of the time that it may take.
SHARE = 0.01


class Sparing[T]:
    """Calls a function only when it has had its rest, and otherwise gives its latest answer."""

    def __init__(self, function: Callable[[], T]) -> None:
        self._function = function
        self._due = float("-inf")

    def __call__(self) -> T:
        if (start := time.monotonic()) >= self._due:
            self._answer = self._function()
            self._due = start + (time.monotonic() - start) / SHARE
        return self._answer
