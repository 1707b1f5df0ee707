"""The search, with launches drawn from recorded noise and judged by the gate's own rule."""

import math
import random
from functools import cache

import pytest

from benchmarks.recordings import RECORDINGS, load
from bot.bisect.search import Confirmed, Gap, Search, Spread, Unmeasurable, Unproven, Vanished
from bot.stats.launches import both_ways, summarise
from bot.stats.rule import judge_steps

NOISES = sorted(str(path.relative_to(RECORDINGS)) for path in RECORDINGS.rglob("*.jsonl"))
TOLERANCE, CASES = 0.03, 19


@cache
def recorded(noise):
    return summarise(both_ways(load(RECORDINGS / noise)))


class Simulated:
    """`slowdowns` holds what each build adds. `lies` holds the level that a build first seems to have."""

    def __init__(self, slowdowns, noise="calm.jsonl", seed=0, count=20, broken=(), lies=(), most=100):
        self.levels = [sum(math.log1p(by) for at, by in slowdowns.items() if at <= n) for n in range(count)]
        self.noise, self.random, self.broken, self.most = recorded(noise), random.Random(seed), broken, most
        self.lies, self.launches, self.asked = dict(lies), 0, []

    def draw(self, gap, count):
        for build in set(gap) & set(self.broken):
            raise Unmeasurable(build, "crashed")
        drawn = self.noise[self.random.choices(range(self.noise.count), k=count)]
        return drawn.shifted(self.levels[gap.after] - self.levels[gap.before])

    def place(self, build, launches):
        self.asked.append(build)
        changes = self.draw(Gap(0, build), launches).typical
        self.launches += launches
        return (changes + self.lies.pop(build, self.levels[build]) - self.levels[build]).tolist()

    def compare(self, gap):
        drawn = self.draw(gap, self.most)
        for count in range(3, self.most + 1):
            look, _ = judge_steps(drawn[:count], TOLERANCE, CASES)
            if look.fails or look.passes:
                break
        self.launches += count
        return "fail" if look.fails else "pass" if look.passes else "unsure", drawn[:count].typical.tolist()

    def confirm(self, gap):
        return self.compare(gap)[0]

    def search(self, ends=None):
        verdict, ends = ("fail", ends) if ends else self.compare(Gap(0, len(self.levels) - 1))
        return Search(len(self.levels), ends, math.log1p(TOLERANCE)).run(self) if verdict == "fail" else None


def at(build):
    return Confirmed(Gap(build - 1, build), [])


@pytest.mark.parametrize("noise", NOISES)
def test_among_20_builds_it_finds_10_percent_9_times_in_10_and_never_names_another(noise):
    found, launches = 0, []
    for seed in range(38):
        culprit = 1 + seed % 19
        broken = random.Random(seed).sample(sorted({*range(1, 19)} - {culprit - 1, culprit}), 2)
        trials = Simulated({culprit: 0.1}, noise, seed, broken=broken)
        conclusion = trials.search()
        assert conclusion == at(culprit) or not isinstance(conclusion, Confirmed)
        found += conclusion == at(culprit)
        launches.append(trials.launches)
    assert found >= 0.9 * 38
    # A full verdict on each of four or five middle builds would make it 75 or more.
    assert sorted(launches)[19] <= 60


@pytest.mark.parametrize("culprit", range(1, 20))
def test_one_wrong_or_borderline_answer_does_not_mislead_it(culprit):
    honest = Simulated({culprit: 0.1})
    honest.search()
    for build in honest.asked:
        for lie in (0.1 * (build < culprit), 0.05, 0.5, -0.3):
            assert Simulated({culprit: 0.1}, lies={build: lie}).search() == at(culprit), (build, lie)


def test_a_level_in_doubt_gets_more_launches():
    quiet, noisy = (Simulated({7: 0.06}, noise) for noise in ("held-out/checkpoint.jsonl", "ddp.jsonl"))
    assert quiet.search() == noisy.search() == at(7)
    assert len(set(quiet.asked)) == len(quiet.asked)
    assert len(set(noisy.asked)) < len(noisy.asked)


@pytest.mark.parametrize(
    ("broken", "gap"),
    [({9}, Gap(8, 10)), ({10}, Gap(9, 11)), ({7, 8, 9, 10, 11}, Gap(6, 12)), (range(1, 19), Gap(0, 19))],
)
def test_broken_builds_that_hide_the_culprit_are_all_tried_and_named(broken, gap):
    trials = Simulated({10: 0.1}, broken=broken)
    assert trials.search() == Confirmed(gap, [])
    assert set(broken) <= set(trials.asked)


def test_a_long_row_of_broken_builds_is_not_tried_one_by_one():
    trials = Simulated({900: 0.1}, count=1000, broken=range(300, 700))
    assert trials.search() == at(900)
    assert len(trials.asked) < 20


def test_an_end_that_breaks_later_ends_the_search():
    with pytest.raises(Unmeasurable) as raised:
        Simulated({10: 0.1}, broken={0}).search(ends=[0.1] * 13)
    assert raised.value.build == 0


@pytest.mark.parametrize("seed", range(10))
def test_a_spread_slowdown_is_said_to_be_so(seed):
    conclusion = Simulated(dict.fromkeys(range(8, 18), 0.01), "ddp-steady.jsonl", seed).search()
    assert isinstance(conclusion, Spread)
    assert conclusion.gap.before <= 12
    assert conclusion.gap.after >= 9


@pytest.mark.parametrize("seed", range(5))
def test_of_two_slowdowns_the_first_is_named_even_if_it_is_the_smaller(seed):
    assert Simulated({4: 0.08, 15: 0.3}, seed=seed).search() == Confirmed(Gap(3, 4), [Gap(14, 15)])


def test_small_losses_around_a_culprit_do_not_hide_it():
    assert Simulated({2: 0.015, 6: 0.015, 9: 0.015, 12: 0.015, 17: 0.06}).search() == at(17)


def test_without_the_launches_for_a_verdict_nothing_is_named():
    assert Simulated({5: 0.1}, most=6).search(ends=[0.09, 0.1, 0.11] * 4) == Unproven(Gap(4, 5))


def test_one_slowdown_as_large_as_the_tolerance_is_not_called_spread():
    assert Simulated({5: 0.027}, "held-out/checkpoint.jsonl").search(ends=[0.022, 0.042] * 7) == Unproven(
        Gap(4, 5)
    )


def test_a_false_alarm_between_the_ends_names_no_build():
    assert Simulated({}).search(ends=[0.09, 0.1, 0.11] * 4) == Vanished()
