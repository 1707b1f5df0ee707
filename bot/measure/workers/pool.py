"""The workers that are alive in a launch, at most one for each side."""

import os
import random
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from bot.builds.environments import Environment
from bot.config.schema import RunConfig
from bot.machine.gpu import Gpu
from bot.measure.workers.connection import Worker, WorkerFailed
from bot.model.fields import Device, Side
from bot.model.results import Loaded

# A side is given up after this many failures in a row. A hang takes long, so it counts for more.
TRIES, HANG = 5, 2


class Pool:
    def __init__(self, environments: dict[Side, Environment], gpus: list[Gpu], settings: RunConfig) -> None:
        self.sides = list(environments)
        self.loaded: dict[Side, Loaded] = {}
        # How long the latest start took, by world size.
        self.start_seconds: dict[int, float] = {}
        self._environments = environments
        self._gpus = self._gpus_in_use = gpus
        self._settings = settings
        self._workers: dict[Side, Worker] = {}
        self._failed_starts: Counter[tuple[Side, int]] = Counter()
        self._last_failure: dict[Side, WorkerFailed] = {}

    def workers(self, sides: list[Side], world_size: int, device: Device = "cuda") -> dict[Side, Worker]:
        """Reuse the sides' workers, and start those that are missing.

        For a case on the CPU they get no GPU, and so the same settings as on a machine that has none.
        """
        gpus = self._gpus if device == "cuda" else []
        if gpus != self._gpus_in_use:
            self.close(self.sides)
            self._gpus_in_use = gpus
        self.close(side for side, worker in self._workers.items() if worker.world_size != world_size)
        new = [side for side in sides if side not in self._workers]
        for side in new:
            if self._failed_starts[side, world_size] >= TRIES:
                raise self._last_failure[side]
        start = time.monotonic()
        try:
            for group in side_by_side(new, world_size):
                self._start(group, world_size)
        except WorkerFailed as error:
            self._failed_starts[error.side, world_size] += HANG if error.hung else not error.out_of_memory
            self._last_failure[error.side] = error
            self.close(new)
            raise
        if new and "reference" not in new:
            self.start_seconds[world_size] = time.monotonic() - start
        return {side: self._workers[side] for side in sides}

    def _start(self, sides: list[Side], world_size: int) -> None:
        for side in sides:
            self._workers[side] = Worker(
                side, self._environments[side], world_size, self._gpus_in_use, self._settings
            )
        for side in sides:
            self._workers[side].begin_loading()
        for side in sides:
            self.loaded[side] = _described(self._workers[side].finish_loading(), self._environments[side])
            self._failed_starts[side, world_size] = 0

    def ranks_alive(self) -> int:
        return sum(worker.world_size for worker in self._workers.values())

    def close(self, sides: Iterable[Side]) -> None:
        with ExitStack() as stack:
            for side in list(sides):
                if side in self._workers:
                    stack.callback(self._workers.pop(side).close)


def _described(loaded: Loaded, environment: Environment) -> Loaded:
    """A worker knows its framework and its Python. The rest is known from installing."""
    if package := environment.package:
        loaded.framework_version = loaded.version if loaded.framework else None
        loaded.package, loaded.version, loaded.commit = package.name, package.version, None
    loaded.commit = environment.commit or loaded.commit
    loaded.dependencies = environment.dependencies if package or environment.dependencies else None
    return loaded


def side_by_side(sides: list[Side], world_size: int) -> Iterator[list[Side]]:
    """Groups of sides that have cores enough to work at once. Chance puts head or base first."""
    order = sorted(random.sample(sides, len(sides)), key=lambda side: side != "reference")
    size = max(len(os.sched_getaffinity(0)) // world_size, 1)
    return (order[start : start + size] for start in range(0, len(order), size))
