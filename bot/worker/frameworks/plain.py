"""The adapter for a build that runs on no framework."""

from __future__ import annotations

import os
from typing import Any, Callable, NoReturn

from .base import Framework, Hook


class Adapter(Framework):
    name = vision_name = augmentation_name = ""
    collectives = ()

    @property
    def rank(self) -> int:
        return int(os.environ.get("LOCAL_RANK", "0"))

    @property
    def commit(self) -> str | None:
        return None

    def use(self, device: str) -> None:
        self.device = f"cuda:{self.rank}" if device == "cuda" else device

    def wait(self) -> None:
        pass

    def free_cached_memory(self) -> None:
        pass

    def around_accumulation(self, parameter: Any, before: Hook, after: Hook) -> None:
        pass

    def before_gradients_are_awaited(self, callback: Callable[[], None]) -> None:
        pass

    def operator_seconds(self, run: Callable[[], None]) -> list[tuple[str, float]]:
        return []

    def _needs_one(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError("this needs OneFlow or PyTorch; add one to run.requirements in the config")

    tensor = model = parallel = require = eager_step = graph_step = create_transform = _needs_one
