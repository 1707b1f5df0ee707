"""Each check's answer to planted readings."""

import signal
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pynvml
import pytest

from bot.config.schema import RunConfig
from bot.doctor import card, clock, gate, sides
from bot.doctor.bench import MIB, Bench, probe
from bot.doctor.examine import outcome_of
from bot.machine.host import find_host
from bot.measure.workers.connection import WorkerFailed
from bot.model.health import Health
from bot.model.results import CaseResult, Failure, Usage
from bot.system.processes import FAMILY_VARIABLE
from bot.verdict.judged import Attribution, Place
from bot.worker.messages import Reply
from tests.support import nvml
from tests.support.planted import wavering


@pytest.fixture
def bench(monkeypatch, tmp_path):
    def make(*cards, **methods):
        nvml.install(monkeypatch, *cards)
        head = SimpleNamespace(import_path=[])
        made = Bench(find_host("auto"), head, RunConfig(), None, tmp_path, 1e9)
        vars(made).update(pool=lambda *_, **__: nullcontext(), **methods)
        return made

    return make


def result(**fields):
    return CaseResult(name="case", workload="resnet50", **fields)


def in_turn(*values):
    """A method that gives these, round and round."""
    calls = iter(values * 9)
    return lambda *_: next(calls)


@pytest.mark.parametrize(
    ("check", "fault", "status"),
    [
        (card.nvml, {"used": None}, "failed"),
        (card.nvml, {"mhz": None}, "undecided"),
        (card.compute_mode, {"mode": pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS}, "failed"),
        (card.compute_mode, {"instances": (nvml.Card("MIG-a"),)}, "failed"),
        (card.full_card, {"used": None}, "skipped"),
        (card.full_card, {"pids": (7,)}, "undecided"),
        (card.full_card, {"used": 4 << 30}, "undecided"),
        (card.full_card, {}, "failed"),
    ],
)
def test_a_card_with_a_fault(bench, check, fault, status):
    outcome = outcome_of(check, bench(nvml.Card(**fault), launch=in_turn(result(apart=False))))
    assert outcome.status == status and "crashed" not in outcome.said


def test_a_driver_without_throttle_reasons(bench, monkeypatch):
    def refuse(_):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)

    made = bench(nvml.Card())
    monkeypatch.setattr(pynvml, "nvmlDeviceGetCurrentClocksThrottleReasons", refuse)
    assert card.nvml(made).said.startswith("does not tell throttle reasons")


@pytest.mark.parametrize("check", [card.nvml, card.compute_mode, card.locked_card, card.full_card])
def test_a_cpu_says_what_does_not_apply(bench, check):
    assert outcome_of(check, bench()).said == "does not apply to a CPU"


def test_an_exclusive_card_is_not_asked_to_hold_three_sides(bench):
    made = bench(nvml.Card(mode=pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS))
    del made.pool
    outcome = outcome_of(sides.three_sides, made)
    assert outcome.status == "skipped" and "exclusive" in outcome.said


@pytest.mark.parametrize(
    ("cause", "full", "told"),
    [
        ("this runner's GPU cannot run head. Build for it", False, "Build for it"),
        ("out of memory", True, "free some memory"),
        ("hung: no answer", False, "raise `timeout`"),
    ],
)
def test_a_workers_failure_gets_its_own_fix(bench, cause, full, told):
    def check(_):
        raise WorkerFailed("head", Failure(cause=cause), full)

    outcome = outcome_of(check, bench())
    assert outcome.status == "failed" and told in (outcome.fix or outcome.said)


def test_mig_instances_have_no_second_rank(bench, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "MIG-a,MIG-b")
    made = bench(nvml.Card(instances=(nvml.Card("MIG-a"), nvml.Card("MIG-b"))))
    assert [outcome_of(check, made).status for check in (card.compute_mode, sides.ddp)] == ["ok", "skipped"]
    assert made.ranks == 1


def test_ranks_that_hang_are_told_of_nccl(bench):
    def hang(_):
        raise WorkerFailed("head", Failure(cause="hung: no answer"))

    outcome = sides.ddp(bench(nvml.Card(), nvml.Card("GPU-b"), prepared=hang))
    assert outcome.status == "failed" and "NCCL_P2P_DISABLE" in outcome.fix


def test_a_crash_that_the_next_try_got_past_still_fails(bench, monkeypatch):
    def launch(run, *_):
        run.result.crashes.append({"base": Failure(cause="killed by SIGSEGV")})
        run.result.launches.append({"head": [1.0], "base": [1.0]})

    monkeypatch.setattr("bot.doctor.bench.CaseRun.launch", launch)
    made = bench()
    with pytest.raises(WorkerFailed, match="SIGSEGV"):
        made.launch(made.alone, probe("hold", mib=0))


@pytest.mark.parametrize(
    ("gained", "status"), [((256, 512), "ok"), ((512, 256), "failed"), ((0, 0), "failed")]
)
def test_ranks_on_other_cards(bench, gained, status):
    def worker(held):
        return SimpleNamespace(gpu_memory=SimpleNamespace(held=[each * MIB for each in held]), ask=str)

    made = bench(nvml.Card(), nvml.Card("GPU-b"), prepared=in_turn(worker((0, 0)), worker(gained)))
    assert card.locked_card(made).status == status


@pytest.mark.parametrize(
    ("peaks", "status"),
    [
        ((100, 612, 100), "ok"),
        ((100, 100, 100), "failed"),
        ((100, 612, 612), "failed"),
        ((100, 900, 100, 100, 612, 100), "ok"),
    ],
)
def test_memory_that_does_not_show_or_stays(bench, peaks, status):
    results = [result(usage={"head": [Usage(gpu_bytes=peak * MIB)]}) for peak in peaks]
    assert sides.memory(bench(nvml.Card(), launch=in_turn(*results))).status == status


@pytest.mark.parametrize(
    ("loss", "apart", "status"),
    [(7.0, False, "ok"), (7.1, False, "failed"), (None, False, "failed"), (7.0, True, "ok")],
)
def test_a_side_with_another_loss(bench, loss, apart, status):
    losses = {"head": 7.0, "base": 7.0, "reference": loss}
    launch = result(usage={side: [Usage(first_loss=each)] for side, each in losses.items()}, apart=apart)
    assert sides.three_sides(bench(launch=in_turn(launch))).status == status


@pytest.mark.parametrize(
    ("in_turns", "steal", "status"),
    [
        ((1.05,), 0, "ok"),
        ((1.3, 1.0), 0, "ok"),
        ((1.3,), 0, "failed"),
        ((1.3,), 0.5, "undecided"),
        ((1.3, 0.7), 0, "undecided"),
    ],
)
@pytest.mark.parametrize("cards", [[], [nvml.Card()]])
def test_turns_that_differ_from_a_row(bench, cards, in_turns, steal, status):
    results = [result(launches=[{"head": [each]}], health=[Health(at=0, steal=steal)]) for each in in_turns]
    worker = SimpleNamespace(ask=lambda _, count=0, **__: [Reply(seconds=[1.0] * count)])
    made = bench(*cards, launch=in_turn(*results), prepared=in_turn(worker), cases=results)
    assert clock.turns(made, 16).status == status


def test_a_process_that_outlives_sigterm(bench):
    code = [sys.executable, "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(code, env={FAMILY_VARIABLE: "x"}, **pipes) as survivor:
        survivor.stdout.readline()
        outcome = sides.sigterm(bench(judge=lambda _pool, _case, _budget, monitor: monitor([], int).look()))
        survivor.send_signal(signal.SIGKILL)
    assert outcome.status == "failed" and "1 processes" in outcome.said


@pytest.mark.parametrize(
    ("check", "head", "place", "status"),
    [
        (gate.identical, 1.0, None, "ok"),
        (gate.identical, 1.1, None, "failed"),
        (gate.identical, None, None, "undecided"),
        (gate.planted, 1.0, None, "failed"),
        (gate.planted, None, None, "undecided"),
        (gate.planted, 1.1, None, "undecided"),
        (gate.planted, 1.1, "Product", "failed"),
        (gate.planted, 1.1, "Planted", "ok"),
    ],
)
def test_a_wrong_verdict_or_place(bench, measure, monkeypatch, check, head, place, status):
    def seconds(side, _batch, launch, _step):
        return 0.1 * (wavering(side, launch) if head is None else head if side == "head" else 1)

    _, (judged,) = measure(seconds, budget="45s")
    judged.attribution = Attribution([], [Place("layer", place, 0, 1, 1)] * bool(place), spread=False)
    monkeypatch.setattr("bot.doctor.gate.replace", lambda head, **_: head)
    assert check(bench(judge=in_turn(judged))).status == status
