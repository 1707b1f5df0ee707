"""Adds launches to one case's result, and decides whom a failure is charged to."""

from pathlib import Path

from bot.config import Case
from bot.measure.pool import Pool
from bot.measure.turns import Measured, take_turns
from bot.measure.workers import WorkerFailed
from bot.results import CaseResult
from bot.schema import Device, Side


class CaseRun:
    def __init__(
        self, case: Case, result: CaseResult, pool: Pool, device: Device, images: Path | None
    ) -> None:
        self.case = case
        self.result = result
        self._pool = pool
        self._device = device
        self._images = images
        self._together = len(pool.sides)

    @property
    def runnable(self) -> bool:
        return self.result.skipped is None and "head" not in self.result.failures

    def launch(self) -> None:
        """After a lack of memory, try again with one side fewer alive, until the side was alone."""
        while self.runnable:
            sides = [side for side in self._pool.sides if side not in self.result.failures]
            groups = [sides[start : start + self._together] for start in range(0, len(sides), self._together)]
            try:
                parts = [self._measure(group) for group in groups]
            except WorkerFailed as error:
                # The others hold a half-done case.
                self._pool.close(self._pool.sides)
                if error.out_of_memory and self._together > 1:
                    self._together -= 1
                else:
                    self.result.failures[error.side] = error.failure
            else:
                self._record(parts)
                return

    def _measure(self, group: list[Side]) -> Measured:
        if self._together < len(self._pool.sides):
            self._pool.close(side for side in self._pool.sides if side not in group)
        return take_turns(
            self._pool.workers(group, self.case.world_size), self.case, self._device, self._images
        )

    def _record(self, parts: list[Measured]) -> None:
        self.result.launches.append(
            {side: samples for part in parts for side, samples in part.samples.items()}
        )
        self.result.steps_per_sample = parts[0].steps_per_sample
        self.result.apart |= len(parts) > 1
        for part in parts:
            for side, usage in part.usage.items():
                self.result.usage.setdefault(side, []).append(usage)
