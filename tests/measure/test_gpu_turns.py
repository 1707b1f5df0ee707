"""What a launch does otherwise on a GPU, with planted timings."""

from statistics import fmean

import pytest

from bot.machine.host import find_host
from tests.support import nvml
from tests.support.planted import crash


@pytest.fixture
def card(monkeypatch):
    nvml.install(monkeypatch, card := nvml.Card())
    return card


@pytest.fixture
def on_gpu(measure, card):
    return lambda *arguments, **more: measure(*arguments, gpus=find_host("auto").gpus, **more)[1][0]


def test_the_cold_step_after_another_sides_turn_is_not_timed(on_gpu):
    last = [None]

    def seconds(side, *_):
        cold, last[0] = last[0] != side, side
        return 0.11 if cold else 0.1

    for launch in on_gpu(seconds).result.launches:
        assert launch == {"head": [0.1] * 15, "base": [0.1] * 15}


@pytest.mark.parametrize("period", [7, 8, 9])
def test_a_lead_in_hides_no_periodic_stall(on_gpu, period):
    for phase in range(period):
        case = on_gpu(
            lambda side, _, __, step, at=phase: 0.3 if side == "head" and step % period == at else 0.1
        )
        assert case.verdict == "fail"


def test_growth_is_for_each_step_of_the_lead_in_too(on_gpu):
    case = on_gpu(lambda *_: 0.1, memory=lambda side, step: {"GPU memory": 1e6 * step * (side == "head")})
    slopes = [each.growth["GPU memory"] for each in case.result.usage["head"] if each.growth]
    assert fmean(slopes) == pytest.approx(1e6, rel=0.05)


@pytest.mark.parametrize(("share", "apart"), [(0.25, False), (0.31, True)])
def test_sides_that_barely_fit_are_measured_apart(on_gpu, measure, card, share, apart):
    def seconds(side, *_):
        card.used = len(measure.pool.alive) * share * card.total
        return 0.2 if side == "reference" and card.used > 0.9 * card.total else 0.1

    case = on_gpu(seconds, ["head", "base", "reference"])
    assert (case.result.apart, case.relative_speed) == (apart, 1)


def test_a_crash_by_chance_is_counted_and_is_no_full_card(on_gpu):
    result = on_gpu(lambda side, _, launch, __: crash(side) if (side, launch) == ("head", 0) else 0.1).result
    assert (result.apart, [set(each) for each in result.crashes]) == (False, [{"head"}])


def test_a_head_that_fails_alone_too_is_charged(on_gpu):
    assert on_gpu(lambda side, *_: crash(side) if side == "head" else 0.1).verdict == "error"


@pytest.mark.parametrize("unfit", ["base", "reference"])
def test_another_side_without_code_for_the_card_leaves_the_case_unsure(on_gpu, unfit):
    def seconds(side, *_):
        return crash(side, f"this runner's GPU cannot run {side}") if side == unfit else 0.1

    case = on_gpu(seconds, ["head", "base", "reference"])
    assert (case.verdict, case.result.crashes) == ("unsure", [])


def lack_code(side):
    crash(side, f"this runner's GPU cannot run {side}")


@pytest.mark.parametrize("batches", [(1, 2), (2, 1)])
@pytest.mark.parametrize(("lacking", "verdict"), [({"head"}, "error"), ({"head", "base"}, "skipped")])
def test_a_head_that_runs_on_the_card_is_charged_with_code_that_it_alone_lacks(
    measure, card, batches, lacking, verdict
):
    def seconds(side, batch, *_):
        return lack_code(side) if side in lacking and batch == 2 else 0.1

    _, cases = measure(seconds, batches=batches, gpus=find_host("auto").gpus)
    assert {case.name: case.verdict for case in cases} == {"b1": "pass", "b2": verdict}


def test_a_head_that_lacks_code_only_in_later_steps_is_charged(on_gpu):
    case = on_gpu(lambda side, _, __, step: lack_code(side) if (side, step) == ("head", 60) else 0.1)
    assert case.verdict == "error"


def test_without_a_base_a_case_that_head_has_no_code_for_is_skipped(measure, card):
    def seconds(side, batch, *_):
        return lack_code(side) if batch == 2 else 0.1

    _, cases = measure(seconds, ["head"], batches=(1, 2), gpus=find_host("auto").gpus)
    assert {case.name: case.verdict for case in cases} == {"b1": "measured", "b2": "skipped"}
