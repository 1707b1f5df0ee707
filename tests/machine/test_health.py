"""Whether it is the machine: what is read, which launches are repeated, and what the comment says."""

import threading
from collections import namedtuple

import pynvml
import pytest

from bot.machine import gpu_lock
from bot.machine.disturbance import disturbances
from bot.machine.host import find_host
from bot.machine.monitor import Monitor
from bot.measure.workers.connection import WorkerFailed
from bot.model.health import Health
from bot.model.results import Failure
from tests.support import nvml
from tests.support.files import case, results
from tests.support.planted import wavering

HEAT = pynvml.nvmlClocksThrottleReasonHwThermalSlowdown
AT_ITS_TARGET = pynvml.nvmlClocksThrottleReasonSwThermalSlowdown
POWER_CAP = pynvml.nvmlClocksThrottleReasonSwPowerCap


@pytest.fixture
def card(monkeypatch):
    nvml.install(monkeypatch, card := nvml.Card())
    return card


def watch(card, own=2, **changes):
    monitor = Monitor(find_host("auto").gpus, lambda: own)
    monitor.begin(1)
    for change in [{}] * 3 + [changes] * 3:
        vars(card).update(change)
        monitor.look()
    return monitor.finish()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"pids": (7, 8)}, []),
        ({"pids": (7, 8, 9)}, ["another user of the GPU"]),
        ({"pids": (7, 8), "each_holds": 1 << 30, "used": 4 << 30}, ["another user of the GPU"]),
        ({"pids": (7, 8), "each_holds": 1 << 30, "used": 5 << 29}, []),
        ({"reasons": HEAT, "celsius": 91}, ["GPU slowed by its hardware"]),
        ({"reasons": AT_ITS_TARGET, "mhz": 1700}, []),
        ({"reasons": AT_ITS_TARGET, "mhz": 1200}, ["GPU throttled by heat"]),
        ({"reasons": pynvml.nvmlClocksThrottleReasonHwSlowdown}, []),
        ({"reasons": pynvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown}, ["GPU slowed by its hardware"]),
        ({"reasons": POWER_CAP, "mhz": 1650}, []),
        ({"reasons": POWER_CAP, "mhz": 900}, ["GPU clock falling at the power cap"]),
        ({"reasons": pynvml.nvmlClocksThrottleReasonGpuIdle, "mhz": 300}, []),
        ({"mhz": None}, []),
    ],
)
def test_the_signs_that_nvml_gives(card, changes, expected):
    health = watch(card, **changes)
    assert disturbances(health) == expected
    assert (health.highest_mhz, health.celsius) == (1800, card.celsius)


def test_a_clock_that_jumps_about_one_level_at_the_power_cap_is_no_disturbance(card):
    card.reasons, monitor = POWER_CAP, Monitor(find_host("auto").gpus, lambda: 2)
    monitor.begin(1)
    for card.mhz in (1590, 900, 960, 930, 780, 1590, 945, 900):
        monitor.look()
    assert disturbances(monitor.finish()) == []


@pytest.mark.parametrize(("pids", "expected"), [((1, 2), []), ((1, 2, 3), ["another user of the GPU"])])
def test_each_of_two_cards_is_judged_by_its_own_clock_and_ranks(monkeypatch, pids, expected):
    cards = nvml.Card("GPU-a", reasons=POWER_CAP), nvml.Card("GPU-b", mhz=900)
    nvml.install(monkeypatch, *cards)
    monitor = Monitor(find_host("auto").gpus, lambda: 4)
    cards[0].pids, cards[1].pids = pids, (4, 5)
    monitor.begin(2)
    monitor.look()
    assert disturbances(monitor.finish()) == expected


def test_an_older_driver_shows_other_users_too(card, monkeypatch):
    def lacking(_card):
        raise pynvml.NVMLError(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)

    name = "nvmlDeviceGetComputeRunningProcesses"
    monkeypatch.setattr(pynvml, f"{name}_v2", getattr(pynvml, name))
    monkeypatch.setattr(pynvml, name, lacking)
    assert watch(card, pids=(7, 8, 9)).other_gpu_users == 1


def test_whoever_was_on_the_gpu_before_us_is_another_user(card):
    card.pids = (7,)
    assert watch(card).other_gpu_users == 1


@pytest.mark.parametrize(
    ("user", "steal", "expected"),
    [(0, 0, []), (0, 100, ["CPU steal"]), (500, 0, ["other programs on the CPUs"])],
)
def test_the_signs_that_the_cpus_give(monkeypatch, user, steal, expected):
    times = namedtuple("times", "user steal idle nice system irq softirq iowait", defaults=[0] * 8)
    monitor = Monitor([], lambda: 0)
    monkeypatch.setattr("psutil.cpu_times", times)
    monitor.begin(0)
    monkeypatch.setattr("psutil.cpu_times", lambda: times(user, steal, 1000 - user - steal))
    health = monitor.finish()
    assert (health.steal, health.others) == pytest.approx((steal / 1000, user / 1000), abs=0.002)
    assert disturbances(health) == expected


def throttled_in(card, launches, reasons=HEAT, slowdown=1.5):
    def seconds(side, _batch, launch, _step):
        card.reasons = reasons * (launch in launches)
        return 0.1 * (slowdown if side == "head" and launch in launches else 1)

    return seconds


def test_a_disturbed_launch_is_repeated(measure, card):
    _, (outcome,) = measure(throttled_in(card, {2}), gpus=find_host("auto").gpus)
    assert [health.repeated for health in outcome.result.health] == [False, False, True, False]
    assert {sample for launch in outcome.result.samples("head") for sample in launch} == {0.1}
    assert outcome.verdict == "pass"


def test_a_disturbance_counts_whichever_of_the_sides_that_ran_apart_it_hit(measure, card):
    failures = [WorkerFailed("base", Failure(cause="out of memory"), out_of_memory=True)]

    def seconds(side, *_):
        if failures:
            raise failures.pop()
        card.reasons = HEAT * (side == "head")
        return 0.1

    _, (outcome,) = measure(seconds, gpus=find_host("auto").gpus)
    assert outcome.result.apart
    assert [health.repeated for health in outcome.result.health] == [True] * 2 + [False] * 3
    assert all(map(disturbances, outcome.result.health))


def test_a_slow_launch_on_a_quiet_machine_is_kept(measure, card):
    _, (outcome,) = measure(throttled_in(card, {2}, reasons=0), gpus=find_host("auto").gpus)
    assert outcome.result.samples("head")[2][0] == pytest.approx(0.15)


def test_repeats_are_bounded_for_each_case(measure, card):
    _, (outcome,) = measure(throttled_in(card, range(0, 99, 2), slowdown=1), gpus=find_host("auto").gpus)
    assert sum(health.repeated for health in outcome.result.health) == 2


@pytest.mark.parametrize(("reasons", "repeats"), [(POWER_CAP, 0), (HEAT, 2)])
def test_a_card_that_is_always_throttled_still_gets_a_verdict(measure, card, reasons, repeats):
    seconds = throttled_in(card, range(99), reasons)
    _, outcomes = measure(seconds, batches=(1, 2, 3), gpus=find_host("auto").gpus)
    assert sorted(outcome.verdict for outcome in outcomes) == ["fail", "unsure", "unsure"]
    assert sum(health.repeated for outcome in outcomes for health in outcome.result.health) == repeats


@pytest.mark.parametrize(
    ("noisy", "steal", "blamed"), [(True, 0.2, True), (True, 0, False), (False, 0.2, False)]
)
def test_the_runner_is_blamed_only_for_a_doubt_that_it_may_have_caused(cli, noisy, steal, blamed):
    launches = [
        {"head": [wavering("head", i) if noisy else 1], "base": [1.1 if noisy else 1]} for i in range(6)
    ]
    health = [Health(at=i, steal=steal * (i < 3)).model_dump() for i in range(6)]
    out = cli("report", results(case(launches=launches, health=health))).out
    assert ("The runner is to blame: 3 of 6 launches were disturbed (CPU steal)." in out) == blamed


def test_the_runner_is_not_blamed_for_too_few_launches(cli):
    measured = case(launches=[{"head": [1], "base": [1]}], health=[{"at": 1, "steal": 0.5}])
    assert "blame" not in cli("report", results(measured)).out


def test_two_runs_take_turns_for_a_gpu_but_not_for_another(monkeypatch):
    nvml.install(monkeypatch, nvml.Card("GPU-a"), nvml.Card("GPU-b"))
    first, second = find_host("auto").gpus
    order, waiting = [], threading.Event()

    def run(gpus):
        with gpu_lock.holding(gpus, lambda _: waiting.set()):
            order.append(len(gpus))

    with gpu_lock.holding([first], print):
        run([second])
        assert not waiting.is_set()
        other = threading.Thread(target=run, args=([second, first],))
        other.start()
        assert waiting.wait(60)
        order.append("first is done")
    other.join()
    assert order == [1, "first is done", 2]


@pytest.mark.parametrize("folder", [".", "absent"])
def test_a_lock_that_cannot_be_made_costs_no_verdict(monkeypatch, tmp_path, folder):
    nvml.install(monkeypatch, nvml.Card("MIG-GPU-a/1/0"))
    monkeypatch.setattr(gpu_lock, "FOLDER", tmp_path / folder)
    said = []
    with gpu_lock.holding(find_host("auto").gpus, said.append):
        assert ["Let this user create" in line for line in said] == [True] * (folder == "absent")
