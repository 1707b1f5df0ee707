"""Runs the schedule with planted timings on a clock that only they advance."""

import math
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from bot.config.schema import Case, Config, RunConfig
from bot.machine.host import Host
from bot.machine.monitor import Monitor
from bot.measure.call_tree import call_tree
from bot.measure.cases import CaseRun
from bot.measure.pace import room_among
from bot.measure.schedule import Schedule
from bot.measure.session import begin
from bot.measure.task import task_of
from bot.measure.workers.connection import WorkerFailed
from bot.model.profiles import Profile
from bot.model.results import Failure
from bot.verdict.judge import judge, judge_case
from bot.worker.messages import Reply


class Planted:
    """Stands for the pool. `seconds(side, batch, launch, step)` is a step's time.

    `launch` counts each side's processes, apart from the one of the screening runs, for which it is -1.
    `memory(side, step)` is what a side holds by store, and `imports(side, launch)` its import time.
    """

    def __init__(self, sides, seconds, memory, imports):
        self.sides, self.seconds, self.memory, self.imports = sides, seconds, memory, imports
        self.now, self.steps, self.screening = 0.0, 0, False
        self.alive, self.started, self.start_seconds, self.profiled, self.forecasts = (
            {},
            Counter(),
            {},
            [],
            [],
        )
        self.loaded = dict.fromkeys(sides)

    def close(self, sides):
        for side in list(sides):
            self.alive.pop(side, None)

    def workers(self, sides, _world_size, _device):
        for side in sides:
            if side not in self.alive:
                self.alive[side] = PlantedWorker(self, side, -1 if self.screening else self.started[side])
                self.started[side] += not self.screening
        return {side: self.alive[side] for side in sides}

    def working_on(self, what, seconds_left=None):
        self.screening = what.startswith("Long run")
        self.forecasts.append((self.now, seconds_left))

    def say(self, _line):
        pass


class PlantedWorker:
    world_size = 1
    gpu_memory = SimpleNamespace(take_peak=lambda: None)

    def __init__(self, pool, side, launch):
        self.pool, self.side, self.launch, self.batches = pool, side, launch, []
        self.import_seconds = pool.imports(side, launch)

    def find_children(self):
        pass

    def memory(self):
        return Counter(self.pool.memory(self.side, self.step))

    def tell(self, do, **arguments):
        self.answers = lambda: self.ask(do, **arguments)

    def ask(self, do, params=None, count=0, repeat=1, **_):
        if params:
            self.batches.append(params["input_shape"][0])
            self.step = 0
        steps = range(self.step, self.step + count)
        seconds = [self.pool.seconds(self.side, self.batches[-1], self.launch, step) for step in steps]
        self.step += count
        self.pool.now += sum(seconds) * repeat
        self.pool.steps += count
        return [Reply(seconds=seconds)]


@pytest.fixture
def measure(monkeypatch):
    random.seed(0)  # The sides' order is drawn by chance.

    def run(
        seconds,
        sides=("head", "base"),
        batches=(1,),
        budget="10min",
        gpus=(),
        memory=lambda *_: {"host memory": 0},
        imports=lambda *_: 0.5,
        **thresholds,
    ):
        pool = run.pool = Planted(list(sides), seconds, memory, imports)
        monkeypatch.setattr("time.monotonic", lambda: pool.now)
        monkeypatch.setattr("bot.machine.monitor.MIN_SECONDS", math.inf)  # Leaves the real CPUs out.
        params = {f"b{batch}": {"input_shape": [batch, 3, 8, 8]} for batch in batches}
        cases = [
            Case(name=name, workload="resnet50", params=each, **thresholds) for name, each in params.items()
        ]
        config, results = Config(case=cases), begin(cases, Host())
        monitor, room = Monitor(gpus, lambda: len(sides)), room_among(len(cases))
        runs = [
            CaseRun(case, result, task_of(case, "cuda" if gpus else "cpu", None), pool, monitor, room)
            for case, result in zip(cases, results.cases, strict=True)
        ]

        def judged(case, result):
            return judge_case(result, results, case, config, len(cases))

        def profile(_pool, task, _world_size, _pace, deadline):
            pool.profiled.append((task.params["input_shape"][0], pool.now, deadline))
            return Profile(ranks=1, calls=call_tree([]), operators=call_tree([]))

        monkeypatch.setattr("bot.measure.schedule.profile_case", profile)
        Schedule(runs, pool, RunConfig(budget=budget), judged, pool, lambda: None).run()
        results.finished = True
        pool.run = judge([results], cases, config)
        return pool, pool.run.cases

    return run


def wavering(side, launch):
    return 1.25 if (side == "head") == (launch % 2 == 0) else 1


def crash(side, cause="killed by SIGSEGV"):
    raise WorkerFailed(side, Failure(cause=cause))
