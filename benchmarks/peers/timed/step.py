"""The step that every method times."""

from collections.abc import Callable
from functools import cache

PARAMS = {"input_shape": [2, 3, 64, 64], "world_size": 1, "backward": True}


@cache
def prepared(name: str) -> Callable[[], None]:
    """Imports late, so that a tool's managing process does not pay for a framework."""
    from bot.worker.frameworks import FRAMEWORKS
    from bot.worker.resnet50 import build

    framework = FRAMEWORKS[name]()
    step = build(framework, PARAMS)
    framework.wait()

    def run() -> None:
        step.run()
        framework.wait()

    return run
