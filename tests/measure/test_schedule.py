"""The schedule, on planted timings."""

import random
from functools import cache
from itertools import islice, pairwise
from statistics import median

import pytest

from bot.measure.turns import orders
from bot.render.findings import notes
from bot.render.headline import headline
from bot.render.view import build_view
from tests.support.planted import wavering


def slower(factor, seconds=0.1):
    return lambda side, *_: seconds * (factor if side == "head" else 1)


def test_a_quiet_case_passes_in_three_launches_and_the_open_one_gets_the_rest_of_the_budget(measure):
    pool, (quiet, noisy) = measure(
        lambda side, batch, launch, _: 0.1 * (wavering(side, launch) if batch == 2 else 1),
        batches=(1, 2),
        budget="90s",
    )
    assert (quiet.verdict, len(quiet.result.launches)) == ("pass", 3)
    assert noisy.verdict == "unsure"
    assert 84 < pool.now <= 91


def test_a_cheap_case_in_doubt_is_settled_before_a_dear_one_takes_the_budget(measure):
    def seconds(side, batch, launch, _):
        return {1: 0.01, 2: 3}[batch] * (1 + (wavering(side, launch) - 1) / {1: 3, 2: 1}[batch])

    _, (dear, cheap) = measure(seconds, batches=(2, 1), budget="120s")
    assert (dear.verdict, cheap.verdict) == ("unsure", "pass")


def test_the_budget_never_ends_a_gross_slowdown_before_it_could_fail(measure):
    _, (case,) = measure(slower(10, 1), budget="1s")
    assert (case.verdict, len(case.result.launches)) == ("fail", 5)


@pytest.mark.parametrize(("budget", "verdict"), [(14, "fail"), (8, "unsure")])
def test_a_suspect_may_take_twice_the_budget(measure, budget, verdict):
    pool, (case,) = measure(slower(1.2), budget=f"{budget}s")
    assert case.verdict == verdict
    assert budget < case.result.seconds <= 2 * budget
    assert pool.now <= 2.5 * budget + 1


def test_no_long_run_delays_a_failure_or_its_profile(measure):
    pool, (case,) = measure(slower(1.2))
    ((_, profiled_at, _),) = pool.profiled
    assert profiled_at == pytest.approx(case.result.seconds, abs=0.1)


def test_the_cheapest_suspect_is_confirmed_and_profiled_and_the_others_are_left(measure):
    pool, cases = measure(lambda side, batch, *_: slower(1.2)(side) * batch, batches=(8, 1, 4), budget="5min")
    assert [case.verdict for case in cases] == ["unsure", "fail", "unsure"]
    assert [len(case.result.launches) for case in cases] == [3, 11, 3]
    assert [(batch, deadline) for batch, _, deadline in pool.profiled] == [(1, pytest.approx(600))]
    assert headline(pool.run).startswith("❌ 1 of 3 cases failed, 2 likely slower")
    assert notes(cases[0])[0].startswith("Head is likely slower. Time against base is +20.0%")


@pytest.mark.parametrize("slow", [[0.15], [0.105, 0.11, 0.116]])
def test_a_case_that_is_slow_only_after_another_fails_and_its_command_has_both(measure, slow):
    def seconds(side, batch, launch, _):
        return (
            slow[launch % len(slow)]
            if (side, batch) == ("head", 2) and 1 in measure.pool.alive[side].batches
            else 0.1
        )

    pool, cases = measure(seconds, batches=(1, 2, 3))
    assert [case.verdict for case in cases] == ["pass", "fail", "pass"]
    (explanation,) = build_view(pool.run).findings
    assert explanation.reproduce.endswith(" --case=b1 --case=b2")


def test_a_case_that_is_slow_by_itself_is_reproduced_alone(measure):
    pool, _ = measure(lambda side, batch, *_: 0.15 if (side, batch) == ("head", 2) else 0.1, batches=(1, 2))
    assert build_view(pool.run).findings[0].reproduce.endswith("none --case=b2")


def test_a_head_that_is_slow_in_a_third_of_its_launches_fails(measure):
    _, (case,) = measure(lambda side, _, launch, __: 0.2 if side == "head" and launch % 3 == 1 else 0.1)
    assert case.verdict == "fail"


def test_a_threshold_missed_within_noise_gets_more_launches(measure):
    _, (case,) = measure(
        lambda _, __, launch, ___: 0.11 + 0.008 * (launch % 3 - 1), ["head"], max_time="100ms"
    )
    assert (case.verdict, len(case.result.launches)) == ("fail", 9)


@pytest.mark.parametrize(("thresholds", "launches"), [({}, 1), ({"min_relative_speed": 0.5}, 3)])
def test_the_reference_takes_part_only_as_long_as_it_is_needed(measure, thresholds, launches):
    _, (case,) = measure(lambda *_: 0.1, ["head", "base", "reference"], **thresholds)
    assert (case.verdict, len(case.result.samples("reference"))) == ("pass", launches)


@pytest.mark.parametrize("slow_steps", [1, 2, 6])
def test_warm_up_is_left_out_however_long_it_lasts(measure, slow_steps):
    _, (case,) = measure(lambda _, __, ___, step: 0.1 * 1.5 ** max(0, slow_steps - step))
    assert {sample for launch in case.result.launches for sample in launch["head"]} == {0.1}


def test_only_the_first_step_of_a_launch_goes_untimed(measure):
    pool, (case,) = measure(lambda *_: 0.1, ["head"])
    assert pool.steps - sum(map(len, case.result.samples("head"))) == 3


def test_short_steps_are_taken_in_blocks(measure):
    _, (case,) = measure(lambda *_: 0.001, ["head"])
    assert len(case.result.launches[0]["head"]) == 12 * 20


@pytest.mark.parametrize("seconds", [5e-8, 2e-6, 3e-4])
def test_a_microsecond_step_is_repeated_to_fill_a_sample(measure, seconds):
    _, (case,) = measure(lambda *_: seconds)
    assert case.result.steps_per_sample * seconds == pytest.approx(0.005, rel=0.05)
    assert len(case.result.launches[0]["head"]) <= 48
    assert float(case.timings["head"].milliseconds) == pytest.approx(seconds * 1000)


def test_every_side_is_warmed_up_by_the_same_steps(measure):
    """Or loaders would be compared on different batches."""
    _, (case,) = measure(lambda side, _, __, step: 1 + step / 10 + 9 * (side == "head" and step < 2))
    assert case.result.samples("head") == case.result.samples("base")


@pytest.mark.parametrize("factor", [1, 1.2])
def test_the_time_left_is_right_within_a_third_once_nothing_new_turns_up(measure, factor):
    noise = random.Random(0)
    pool, _ = measure(
        lambda side, batch, *_: slower(factor)(side) * batch * noise.uniform(1, 1.01), batches=(4, 2, 1)
    )
    forecasts = [(left, pool.now - now) for now, left in pool.forecasts if left is not None]
    for left, real in forecasts if factor == 1 else forecasts[-7:]:
        assert left == pytest.approx(real, rel=1 / 3)


@pytest.mark.parametrize("sides", [["head", "base"], ["head", "base", "reference"]])
def test_no_side_follows_itself_and_any_may_begin(sides):
    launches = [[side for order in islice(orders(sides), 20) for side in order] for _ in range(100)]
    assert all(one != other for turns in launches for one, other in pairwise(turns))
    assert {turns[0] for turns in launches} == set(sides)


@pytest.mark.parametrize("seed", range(3))
def test_the_time_left_counts_the_launches_that_noise_will_cost(measure, seed):
    @cache
    def luck(*process):
        """The same whichever side happens to go first."""
        return random.Random(f"{seed} {process}").gauss(1, 0.02)

    pool, cases = measure(
        lambda side, batch, launch, _: 0.1 * luck(side, batch, launch), batches=range(1, 21)
    )
    assert sum(len(case.result.launches) for case in cases) > 3.5 * len(cases)
    half = [
        left / (pool.now - now) for now, left in pool.forecasts if left is not None and now < pool.now / 2
    ]
    assert median(half) == pytest.approx(1, rel=1 / 3)


def test_a_case_that_looked_slower_by_chance_is_put_behind_the_others_only_once(measure):
    def seconds(side, batch, launch, _):
        if (side, batch) == ("head", 2) and 0 <= launch < 3:
            return 0.12
        behind.update([launch] * (batch == 2 and launch >= 3 and 1 in measure.pool.alive[side].batches))
        return 0.1

    behind = set()
    _, (_, case) = measure(seconds, batches=(1, 2))
    assert (case.verdict, case.result.after, len(behind)) == ("pass", [], 1)
    assert len(case.result.launches) > 6


def test_ten_times_the_cases_take_less_than_ten_times_as_long_and_fit_the_budget(measure):
    def took(count):
        pool, cases = measure(lambda *_: 0.005, batches=range(1, count + 1))
        assert {(case.verdict, case.result.screened_steps) for case in cases} == {("pass", None)}
        return pool.now

    assert took(200) < min(5 * took(20), 300)
