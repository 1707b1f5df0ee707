"""The schedule, fed with planted timings on a clock that only they advance."""

import itertools
import math

import pytest

from bot.config import Case, Config, Run
from bot.measure.cases import CaseRun
from bot.measure.machine import Host
from bot.measure.monitor import Monitor
from bot.measure.progress import display
from bot.measure.schedule import run_launches
from bot.measure.session import begin
from bot.measure.task import task_of
from bot.verdict.judge import judge, judge_case
from bot.worker.messages import Reply


class Planted:
    """Stands for the pool and its workers. `seconds(side, batch, launch, step)` is a step's time."""

    def __init__(self, sides, seconds):
        self.sides, self.seconds, self.now, self.launch, self.steps = sides, seconds, 0.0, 0, 0

    def close(self, _sides):
        self.launch += 1

    def workers(self, sides, _world_size):
        return {side: PlantedWorker(self, side) for side in sides}


class PlantedWorker:
    world_size = 1

    def __init__(self, pool, side):
        self.pool, self.side, self.gpu_memory, self.step = pool, side, self, itertools.count()

    def take_peak(self):
        return None

    def tell(self, do, **arguments):
        replies = self.ask(do, **arguments)
        self.answers = lambda: replies

    def ask(self, do, params=None, count=0, repeat=1, **_):
        self.batch = params["input_shape"][0] if params else self.batch
        seconds = [
            self.pool.seconds(self.side, self.batch, self.pool.launch, next(self.step)) for _ in range(count)
        ]
        self.pool.now += sum(seconds) * repeat
        self.pool.steps += count
        return [Reply(seconds=seconds)]


@pytest.fixture
def measure(monkeypatch):
    def run(seconds, sides=("head", "base"), batches=(1,), budget="10min", gpus=(), **thresholds):
        pool = Planted(list(sides), seconds)
        monkeypatch.setattr("time.monotonic", lambda: pool.now)
        monkeypatch.setattr("bot.measure.monitor.MIN_SECONDS", math.inf)  # Leaves the real CPUs out.
        params = [{"input_shape": [batch, 3, 8, 8]} for batch in batches]
        cases = [Case(name=str(each), workload="resnet50", params=each, **thresholds) for each in params]
        config, results = Config(case=cases), begin(cases, Host())
        monitor = Monitor(gpus, lambda: len(sides))
        runs = [
            CaseRun(case, result, task_of(case, "cuda" if gpus else "cpu", None), pool, monitor)
            for case, result in zip(cases, results.cases, strict=True)
        ]

        def is_open(case, result):
            return judge_case(result, results, case, config, len(cases)).open

        with display() as progress:
            run_launches(runs, pool, Run(budget=budget), is_open, progress, lambda: None)
        return pool, judge([results], cases, config).cases

    return run


def wavering(side, launch):
    return 1.25 if (side == "head") == (launch % 2 == 0) else 1


def test_a_settled_case_stops_and_the_open_one_gets_the_rest_of_the_budget(measure):
    pool, (quiet, noisy) = measure(
        lambda side, batch, launch, _: 0.1 * (wavering(side, launch) if batch == 2 else 1),
        batches=(1, 2),
        budget="90s",
    )
    assert (quiet.verdict, len(quiet.result.launches)) == ("pass", 5)
    assert noisy.verdict == "unsure"
    assert 86 < pool.now <= 90


def test_the_budget_never_ends_a_case_before_it_could_fail(measure):
    _, (case,) = measure(lambda side, *_: 10 if side == "head" else 1, budget="1s")
    assert (case.verdict, len(case.result.launches)) == ("fail", 5)


def test_a_threshold_missed_within_noise_gets_more_launches(measure):
    _, (case,) = measure(
        lambda _, __, launch, ___: 0.11 + 0.008 * (launch % 3 - 1), ["head"], max_time="100ms"
    )
    assert (case.verdict, len(case.result.launches) > 3) == ("fail", True)


@pytest.mark.parametrize(("thresholds", "launches"), [({}, 1), ({"min_relative_speed": 0.5}, 5)])
def test_the_reference_takes_part_only_as_long_as_it_is_needed(measure, thresholds, launches):
    _, (case,) = measure(lambda *_: 0.1, ["head", "base", "reference"], **thresholds)
    assert (case.verdict, len(case.result.samples("reference"))) == ("pass", launches)


@pytest.mark.parametrize("slow_steps", [1, 2, 6])
def test_warm_up_is_left_out_however_long_it_lasts(measure, slow_steps):
    _, (case,) = measure(lambda _, __, ___, step: 0.1 * 1.5 ** max(0, slow_steps - step))
    assert {sample for launch in case.result.launches for sample in launch["head"]} == {0.1}


def test_later_launches_spend_no_step_on_finding_the_pace(measure):
    pool, (case,) = measure(lambda *_: 0.1, ["head"])
    assert pool.steps - sum(map(len, case.result.samples("head"))) == 3 + 1 + 1


def test_short_steps_are_taken_in_blocks(measure):
    _, (case,) = measure(lambda *_: 0.001, ["head"])
    assert len(case.result.launches[0]["head"]) == 12 * 20
