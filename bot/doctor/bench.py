"""What the checks share: one build on every side, and short ways to measure with it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bot.worker
from bot.builds.environments import Environment
from bot.config.schema import Case, Config, RunConfig
from bot.doctor.report import Outcome
from bot.machine.disturbance import disturbances
from bot.machine.gpu import Gpu
from bot.machine.host import Host
from bot.machine.monitor import Monitor
from bot.measure.cases import CaseRun
from bot.measure.long_runs import SHARE
from bot.measure.pace import Turn, take
from bot.measure.progress import Display
from bot.measure.schedule import OVERRUN, Schedule
from bot.measure.session import begin
from bot.measure.task import task_of
from bot.measure.workers.connection import Worker, WorkerFailed
from bot.measure.workers.pool import Pool
from bot.model.fields import Side
from bot.model.results import CaseResult, Failure, Results
from bot.verdict.judge import judge_case
from bot.verdict.judged import JudgedCase

MIB = 1 << 20
# A check that noise can upset fails only if it fails this many times in a row.
TRIES = 3
# A schedule ends the launch that it has begun, even when its time is up.
_LAST_LAUNCH_SECONDS = 20
REPORT_IT = "attach the JSON file to a bug report"


class NotHere(Exception):
    """The check does not apply to this machine or build."""


def probe(name: str, **params: Any) -> Case:
    """A case of a function in bot/worker/probes.py."""
    case = {"name": name, "workload": f"probes.py:{name}", "params": params}
    return Case.model_validate(case, context=Path(bot.worker.__file__).parent)


def patiently(attempt: Callable[[], Outcome]) -> Outcome:
    for _ in range(TRIES):
        if (outcome := attempt()).status != "failed":
            break
    return outcome


def signs(results: list[CaseResult]) -> str:
    """What disturbed the launches that count, if anything did."""
    kept = (health for result in results for health in result.kept_health())
    return ", ".join(sorted({sign for health in kept for sign in disturbances(health)}))


@dataclass
class Bench:
    host: Host
    head: Environment
    settings: RunConfig
    display: Display
    folder: Path
    deadline: float
    # What the current check has measured.
    cases: list[CaseResult] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.gpus: list[Gpu] = self.host.gpus_for([2])
        # Stays alive from one check to the next, since starting it takes longer than most checks.
        self.alone = Pool({"head": self.head}, self.gpus, self.settings)

    def close(self) -> None:
        self.alone.close(["head"])

    def need_gpu(self) -> None:
        if not self.gpus:
            raise NotHere("does not apply to a CPU")

    @property
    def ranks(self) -> int:
        """How many of the GPUs a case can use. CUDA shows a process only one MIG instance."""
        return 1 if any(gpu.mig == "instance" for gpu in self.gpus) else len(self.gpus)

    def need_two_ranks(self) -> None:
        if len(self.gpus) == 1:
            raise NotHere("needs 2 GPUs and found 1")
        if obstacle := self.host.obstacle(2, sides=1):
            raise NotHere(obstacle)

    def prepared(self, case: Case, pool: Pool | None = None, images: Path | None = None) -> Worker:
        """Head's worker, after the case's first step."""
        worker = (pool or self.alone).workers(["head"], case.world_size)["head"]
        worker.ask("prepare", **vars(task_of(case, self.host.device, images)))
        take(worker, Turn())
        worker.find_children()
        return worker

    @contextmanager
    def pool(self, *sides: Side, **others: Environment) -> Iterator[Pool]:
        """Every side is head's build, unless `others` names another for it."""
        if obstacle := self.host.obstacle(1, len(sides)):
            raise NotHere(obstacle)
        self.close()
        pool = Pool({side: others.get(side, self.head) for side in sides}, self.gpus, self.settings)
        try:
            yield pool
        finally:
            pool.close(sides)

    def launch(self, pool: Pool, case: Case) -> CaseResult:
        """One launch that counts. It raises the failure of a side that could not run."""
        run, _ = self._begin(pool, case, Monitor)
        while not run.result.launches:
            run.launch(run.pace.rounds if run.pace else 0, False, [], True, ())
            _raise_failure(run.result)
        return run.result

    def judge(self, pool: Pool, case: Case, budget: float, monitor: type[Monitor] = Monitor) -> JudgedCase:
        """As `run` would, at the default tolerances. The budget shrinks to end before the deadline."""
        run, results = self._begin(pool, case, monitor)
        config = Config()
        left = self.deadline - time.monotonic() - _LAST_LAUNCH_SECONDS
        # A suspect and its profile overrun the budget, and the long run comes after them.
        config.run.budget = max(min(budget, left / (OVERRUN + SHARE)), 1)

        def judge(case: Case, result: CaseResult) -> JudgedCase:
            return judge_case(result, results, case, config, 1)

        Schedule([run], pool, config.run, judge, self.display, lambda: None).run()
        _raise_failure(run.result)
        results.finished = True
        return judge(case, run.result)

    def _begin(self, pool: Pool, case: Case, monitor: type[Monitor]) -> tuple[CaseRun, Results]:
        results, task = begin([case], self.host), task_of(case, self.host.device, None)
        results.sides = pool.loaded
        self.cases += results.cases
        # Made while no worker lives, or ours would count as other users of the GPU.
        if not pool.ranks_alive():
            self._monitor = monitor(self.gpus, pool.ranks_alive)
        return CaseRun(case, results.cases[0], task, pool, self._monitor), results


def _raise_failure(result: CaseResult) -> None:
    """Also for a crash that the next try got past: no side has a fault of its own here."""
    for lost in result.failures, *result.crashes:
        for side, failure in lost.items():
            raise WorkerFailed(side, failure, failure.cause.startswith("out of memory"))
    for why in filter(None, [result.skipped, *result.left_out.values()]):
        raise WorkerFailed("head", Failure(cause=why))
