"""What shows only in a long run, or only at the start, on planted timings."""

import pytest

from bot.render.findings import notes
from bot.render.headline import headline
from tests.support.planted import wavering


def steady(*_):
    return 0.1


def test_only_the_cheapest_case_gets_a_long_run_and_it_is_no_evidence(measure):
    screened = set()

    def seconds(side, batch, launch, _):
        if launch == -1:
            screened.add((side, batch))
        return 0.1 * batch * (5 if launch == -1 else 1)

    _, cases = measure(seconds, batches=(4, 1, 2))
    assert screened == {("head", 1)}
    assert [(case.verdict, case.change.estimate, notes(case)) for case in cases] == [("pass", 0, [])] * 3


@pytest.mark.parametrize("seconds", [0.004, 0.1, 0.4])
@pytest.mark.parametrize("period", [10, 25, 37, 50])
def test_a_stall_that_costs_a_tenth_fails_at_about_its_size(measure, seconds, period):
    def stalling(side, _, __, step):
        return seconds * (1 + period / 10 * (side == "head" and step % period == period - 1))

    _, (case,) = measure(stalling)
    assert (case.verdict, case.change.stalls) == ("fail", True)
    assert case.change.estimate == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("factor", [lambda step: 1.15 if step > 75 else 1, lambda step: 1 + step / 800])
def test_a_head_that_gets_slower_within_100_steps_fails(measure, factor):
    _, (case,) = measure(lambda side, _, __, step: 0.1 * (factor(step) if side == "head" else 1))
    assert case.verdict == "fail"


@pytest.mark.parametrize("store", ["host memory", "loader processes", "shared memory", "GPU memory"])
@pytest.mark.parametrize(("seconds", "leak", "said"), [(0.1, 1e6, "1 MB"), (0.008, 20e3, "20 kB")])
def test_a_leak_fails_with_its_growth_a_step(measure, store, seconds, leak, said):
    _, (case,) = measure(
        lambda *_: seconds, memory=lambda side, step: {store: leak * step * (side == "head")}
    )
    assert case.verdict == "fail"
    assert notes(case) == [
        f"The growth of {store} is {said} a step on head and 0 B a step on base. "
        "The tolerance is 1 kB a step more."
    ]


@pytest.mark.parametrize(
    ("seconds", "memory", "long"),
    [
        (steady, lambda _, step: {"host memory": 1e6 * step}, 1),
        (lambda _, __, ___, step: 1 if step % 25 == 24 else 0.1, lambda *_: {"host memory": 0}, 1),
        (
            lambda _, __, launch, step: 1 if (launch, step) == (-1, 40) else 0.1,
            lambda *_: {"host memory": 0},
            1,
        ),
        (steady, lambda side, step: {"host memory": 2e7 * min(step, 10) * (side == "head")}, 0),
    ],
    ids=["both leak", "both stall", "a hiccup in the screening", "a cache fills"],
)
def test_a_false_lead_costs_one_long_launch_at_most(measure, seconds, memory, long):
    _, (case,) = measure(seconds, memory=memory)
    assert (case.verdict, notes(case), len(case.result.launches)) == ("pass", [], 3 + long)
    assert len(case.result.long_launches()) == long


def test_a_much_worse_99th_percentile_is_said_and_blocks_nothing(measure):
    pool, (case,) = measure(lambda side, _, __, step: 0.2 if side == "head" and step % 50 == 30 else 0.1)
    assert notes(case) == ["The 99th percentile of a step is 200.0ms on head and 100.0ms on base."]
    assert headline(pool.run).startswith("✔️ 1 of 1 case passed, ⚠️ 1 with a much worse 99th percentile")


def test_a_long_run_that_the_budget_cuts_short_is_mentioned(measure):
    _, (case,) = measure(steady, budget="6s")
    assert notes(case)[0].startswith("The budget ended its long run after 30 steps")


@pytest.mark.parametrize(
    ("base", "head", "verdict"), [(0.8, 1.0, "fail"), (0.1, 0.19, "pass"), (5, 5.4, "pass")]
)
def test_a_slower_import_or_first_step_fails_only_if_it_is_felt(measure, base, head, verdict):
    times = {"head": head, "base": base}
    _, (imported,) = measure(steady, imports=lambda side, _: times[side])
    _, (first,) = measure(lambda side, _, __, step: 0.05 if step else times[side])
    assert (imported.verdict, first.verdict) == (verdict, verdict)


def test_cold_caches_in_the_first_launch_do_not_count(measure):
    def cold(side, launch):
        return 9 if (side, launch) == ("head", 0) else 0.5

    _, (case,) = measure(lambda side, _, launch, step: 0.1 if step else cold(side, launch), imports=cold)
    assert (case.verdict, len(case.result.launches)) == ("pass", 3)


@pytest.mark.parametrize(
    "noise",
    [
        lambda side, launch: 1.02 if (side, launch) == ("base", 0) else 1,
        lambda side, launch: 1.04 if side == "head" and 0 < launch < 4 else 1,
    ],
)
def test_noise_does_not_end_the_long_launches_of_a_real_stall(measure, noise):
    def seconds(side, _, launch, step):
        return 0.1 * noise(side, launch) * (6 if side == "head" and step % 50 == 49 else 1)

    assert measure(seconds)[1][0].verdict == "fail"


@pytest.mark.parametrize(("seconds", "onset"), [(0.005, 40), (0.005, 80), (0.3, 10)])
def test_a_head_that_slows_just_after_a_short_launch_would_end_fails(measure, seconds, onset):
    _, (case,) = measure(lambda side, _, __, step: seconds * (1.2 if side == "head" and step >= onset else 1))
    assert case.verdict == "fail"


def test_long_launches_are_no_longer_than_the_budget_let_the_long_run_be(measure):
    pool, _ = measure(
        lambda *_: 2, budget="60s", memory=lambda side, step: {"host memory": 1e7 * step * (side == "head")}
    )
    assert pool.now < 4 * 60


def test_a_machine_that_slows_during_the_long_run_is_no_lead(measure):
    _, (case,) = measure(lambda *_: 0.1 * (1.3 if measure.pool.now > 12 else 1))
    assert (case.verdict, case.result.long_launches()) == ("pass", [])


def test_a_leak_is_given_its_size_even_if_the_case_fails_on_time_first(measure):
    _, (case,) = measure(
        lambda side, *_: 0.12 if side == "head" else 0.1,
        memory=lambda side, step: {"host memory": 1e6 * step * (side == "head")},
    )
    assert (case.verdict, len(case.result.long_launches())) == ("fail", 3)
    assert any("1 MB a step on head" in note for note in notes(case))


def test_a_leak_is_found_even_if_noise_has_used_up_the_budget(measure):
    _, (_, leaky) = measure(
        lambda side, batch, launch, _: 0.1 * wavering(side, launch) if batch == 2 else 0.01,
        memory=lambda side, step: {"host memory": 1e6 * step * (side == "head")},
        batches=(2, 1),
        budget="60s",
    )
    assert leaky.verdict == "fail"


def test_a_leak_is_found_even_if_noise_would_use_up_the_launches(measure):
    _, (case,) = measure(
        lambda side, _, launch, __: 0.1 * wavering(side, launch) ** 3,
        memory=lambda side, step: {"host memory": 1e6 * step * (side == "head")},
        budget="100min",
    )
    assert case.verdict == "fail"
