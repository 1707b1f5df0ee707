"""Adds launches to one case's result, and launches it again after a crash."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.config.schema import Case
from bot.machine.disturbance import disturbances
from bot.machine.monitor import Monitor
from bot.measure.accidents import Accidents, lacks_something
from bot.measure.pace import Pace
from bot.measure.refusals import Refusals
from bot.measure.task import Task
from bot.measure.turns import Measured, SidesSkipped, rehearse, shuffled, take_turns
from bot.measure.workers.connection import WorkerFailed
from bot.measure.workers.pool import Pool
from bot.model.fields import Side
from bot.model.results import CaseResult

# How many of a case's launches may be dropped because the machine was disturbed.
MAX_REPEATS = 2


class CaseRun:
    def __init__(
        self, case: Case, result: CaseResult, task: Task, pool: Pool, monitor: Monitor, room: float = 1
    ) -> None:
        """`room` is the part of a launch's usual time that it gets."""
        self.case = case
        self.result = result
        self.task = task
        self.pace: Pace | None = None
        self.refusals = Refusals(result)
        # From the latest launch: one side's unrepeated sample, its turn, and all else that it does.
        self.sample_seconds = self.turn_seconds = self.untimed_seconds = 0.0
        self.steps_per_sample = 1
        self._pool = pool
        self._monitor = monitor
        self._room = room
        self._together = len(pool.sides)
        self._accidents = {False: Accidents(), True: Accidents()}
        slow = task.device == "cpu" and case.kind.slow_to_start(case.params)
        if slow and "reference" in pool.sides and case.min_relative_speed is None:
            result.left_out["reference"] = "it would take too long to compile"
        if case.kind.imports_its_package and "reference" in pool.sides:
            result.left_out["reference"] = "the test imports the package that it is for"

    @property
    def runnable(self) -> bool:
        return self.result.skipped is None and "head" not in self.result.failures

    @property
    def tries(self) -> int:
        return len(self.result.launches) + len(self.result.crashes)

    @property
    def accidents(self) -> int:
        """The launches that were lost to sides which have not been given up."""
        return sum(not lost.keys() <= self.result.failures.keys() for lost in self.result.crashes)

    @property
    def rehearsed_rounds(self) -> int:
        """When it runs only to come before another case."""
        return math.ceil(self.pace.rounds * self._room) if self.pace else 0

    def sides(self) -> list[Side]:
        """Beside a base, a reference that no threshold needs takes part in the first launch only."""
        working = [
            side for side in self._pool.sides if side not in self.result.failures | self.result.left_out
        ]
        informed = "base" in working and self.result.launches and self.case.min_relative_speed is None
        return [side for side in working if side != "reference" or not informed]

    def seconds_for(self, rounds: int) -> float:
        return len(self.sides()) * (self.untimed_seconds + rounds * self.turn_seconds)

    def launch(
        self, rounds: int, long: bool, after: Sequence[CaseRun], last: bool, broken: Collection[Side]
    ) -> None:
        """One try, once the cases in `after` have run in its process. `rounds` is for a case with a pace.

        A side that has never got through is given up at its `last` try, and sooner if other cases
        have found it `broken`.
        """
        start = time.monotonic()
        pace = self.pace and replace(self.pace, rounds=rounds)
        # A failure on a GPU that the side did not repeat alone: a full card, or a crash by chance.
        unexplained: WorkerFailed | None = None
        while True:
            try:
                parts = [self._measure(group, pace, long, after) for group in self._groups()]
                if any(part.crowded for part in parts):
                    self._keep_fewer_alive()
                    continue
                if unexplained:
                    self.result.crashes.append({unexplained.side: unexplained.failure})
                self._record(parts, long)
            except SidesSkipped as skipped:
                self.refusals.heed(skipped.reasons, "base" in self.sides())
                if self.runnable:
                    continue
            except WorkerFailed as error:
                # The others hold a half-done case.
                self._pool.close(self._pool.sides)
                if error.out_of_memory and self._together > 1:
                    self._keep_fewer_alive()
                    continue
                if self._works_alone(error, pace, long, after):
                    if unexplained:
                        self._keep_fewer_alive()
                    unexplained = None if unexplained else error
                    continue
                unexplained = None
                if self._lost(error, pace, long, last, broken) and self.runnable and last:
                    continue
            break
        self.result.seconds = round((self.result.seconds or 0) + time.monotonic() - start, 2)

    def _keep_fewer_alive(self) -> None:
        self._pool.close(self._pool.sides)
        self._together -= 1

    def _works_alone(
        self, error: WorkerFailed, pace: Pace | None, long: bool, after: Sequence[CaseRun]
    ) -> bool:
        """A full card shows as too many kinds of error to list, so a side that failed is tried alone."""
        shared = self.task.device == "cuda" and min(self._together, len(self.sides())) > 1
        if not shared or error.unfit or lacks_something(error):
            return False
        return self._gets_through(error.side, pace, long, after)

    def _gets_through(self, side: Side, pace: Pace | None, long: bool, after: Sequence[CaseRun]) -> bool:
        if side not in self.sides():
            return False
        try:
            self._measure([side], pace, long, after)
        except WorkerFailed, SidesSkipped:
            return False
        finally:
            self._pool.close(self._pool.sides)
        return True

    def _groups(self) -> list[list[Side]]:
        """After a lack of memory, fewer sides are alive at once."""
        sides = sorted(shuffled(self.sides()), key=lambda side: side == "reference")
        return [sides[start : start + self._together] for start in range(0, len(sides), self._together)]

    def _measure(
        self, group: list[Side], pace: Pace | None, long: bool, after: Sequence[CaseRun]
    ) -> Measured:
        if self._together < len(self._pool.sides):
            self._pool.close(side for side in self._pool.sides if side not in group)
        workers = self._pool.workers(group, self.case.world_size, self.task.device)
        for earlier in after:
            if earlier.pace and not earlier.result.failures:
                brief = replace(earlier.pace, rounds=earlier.rehearsed_rounds)
                rehearse({side: workers[side] for side in group if side != "reference"}, earlier.task, brief)
        measured = take_turns(workers, self.task, pace or self.pace, self._monitor, long, self._room)
        self.pace = self.pace or measured.pace
        return measured

    def _lost(
        self, error: WorkerFailed, pace: Pace | None, long: bool, last: bool, broken: Collection[Side]
    ) -> bool:
        """Records a lost launch. Returns whether a side was given up."""
        if self.refusals.accept(error, lambda: self._gets_through("base", pace, long, [])):
            return True
        accidents, errors = self._accidents[long], [error]
        # The crash cut the other side short. Base always gets its try, which can only be in head's favour.
        other: Side = "base" if error.side == "head" else "head"
        if (
            other in self.sides()
            and error.side != "reference"
            and (other == "base" or other not in accidents.got_through)
        ):
            try:
                self._measure([other], pace, long, [])
                accidents.got_through.add(other)
            except WorkerFailed as its_own:
                errors.append(its_own)
            except SidesSkipped:
                pass
            self._pool.close(self._pool.sides)
        self.result.crashes.append({each.side: each.failure for each in errors})
        hopeless = accidents.hopeless(errors, broken)
        if last:
            hopeless = [each for each in errors if not self.result.samples(each.side)]
        for each in hopeless:
            # A build lacks something only if it could start, and the case never worked on it.
            lacks = (
                each.side in self._pool.loaded
                and not self.result.samples(each.side)
                and lacks_something(each)
            )
            self.result.failures[each.side] = each.failure.model_copy(update={"unsupported": lacks})
        return bool(hopeless)

    def _record(self, parts: list[Measured], long: bool) -> None:
        health = max((part.health for part in parts), key=lambda each: len(disturbances(each)))
        repeats = sum(earlier.repeated for earlier in self.result.health)
        health.repeated = self._monitor.worth_repeating(health) and repeats < MAX_REPEATS
        self.result.health.append(health)
        samples = {
            side: part.samples[side] for side in self._pool.sides for part in parts if side in part.samples
        }
        pace, self.steps_per_sample = parts[0].pace, parts[0].steps_per_sample
        self.sample_seconds = (
            max(part.step_seconds for part in parts) * self.steps_per_sample / pace.turn.repeat
        )
        self.turn_seconds = self.sample_seconds * pace.turn.repeat * pace.turn.count
        self.untimed_seconds = sum(part.untimed_seconds for part in parts) / len(samples)
        self._accidents[long].got_through.update(samples)
        if health.repeated:
            return
        self.result.launches.append(samples)
        self.result.steps_per_sample = self.steps_per_sample
        self.result.apart |= len(parts) > 1
        for part in parts:
            for side, usage in part.usage.items():
                self.result.usage.setdefault(side, []).append(usage)
