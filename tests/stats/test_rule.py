"""The rule that judges head against base: its proof, its error rates and its edge cases."""

import itertools
import math
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from benchmarks import error_rates
from benchmarks.error_rates import Noise, caught, made_up, unchanged
from benchmarks.recordings import RECORDINGS, load
from bot.stats.answer import MIN_LAUNCHES, pass_limit
from bot.stats.compare import compare_figures, compare_steps, launches_until_missed
from bot.stats.launches import both_ways
from bot.stats.rule import judge_steps, wealth
from tests.support.files import ROOT

pytestmark = pytest.mark.filterwarnings("error")


@cache
def recorded(name):
    return Noise(load(RECORDINGS / f"{name}.jsonl"))


def made(count, ratio=1.0, noise=0.005, steps=12, seed=0):
    random = np.random.default_rng(seed)
    return [
        (list(ratio * random.lognormal(0, noise, steps)), list(random.lognormal(0, noise, steps)))
        for _ in range(count)
    ]


def scaled(launches, ratio):
    return [([step * ratio for step in head], base) for head, base in launches]


def stalled(samples, phase, factor=2.0):
    return [step * factor if i % 10 == phase % 10 else step for i, step in enumerate(samples)]


@pytest.mark.parametrize("seed", range(3))
def test_the_bet_is_fair_whatever_the_sizes_of_the_changes(seed):
    """Over every way to name the sides in 12 launches."""
    sizes = np.random.default_rng(seed).lognormal(-3, 2, 12)
    changes = np.array(list(itertools.product((-1, 1), repeat=12))) * sizes
    assert wealth(changes).mean() == pytest.approx(1)
    ever = np.max([wealth(changes[:, :look]) for look in range(1, 13)], axis=0)
    assert np.mean(ever >= 20) <= 1 / 20


@pytest.mark.parametrize("name", ["calm", "busy", "ddp"])
def test_the_rates_on_real_noise(name):
    noise = recorded(name)
    same = unchanged(noise, 500)
    assert same.fails <= 0.01 and same.passes >= 0.95 and same.holds >= 0.9
    assert caught(noise.draw(2000, 24).slowed(0.05)) >= 0.90
    assert caught(noise.draw(2000, 16).slowed(0.10)) >= 0.95
    assert caught(noise.draw(2000, 32, stalls=True)) >= 0.80
    assert caught(noise.slow_in_a_third(2000, 60)) >= 0.80


@pytest.mark.parametrize("name", made_up())
@pytest.mark.parametrize("tolerance", [0, 0.03])
def test_false_alarms_stay_rare_on_any_noise(name, tolerance):
    assert unchanged(Noise(made_up()[name]), 600, tolerance, count=50).fails <= 0.01


def test_a_case_that_sits_on_its_threshold_rarely_fails_however_often_it_is_looked_at():
    runs = np.random.default_rng(0).normal(0, 0.05, (400, 30))
    failed = [any(not launches_until_missed(run[:look], 0.005) for look in range(9, 31)) for run in runs]
    assert np.mean(failed) <= 0.005


def test_one_run_is_judged_as_the_simulation_judges_it():
    noise = recorded("busy")
    pool = scaled(both_ways(noise.launches), 1.032)
    drawn = np.random.default_rng(0).integers(len(pool), size=(100, 18))
    look, _ = judge_steps(noise.plain[drawn].slowed(0.032), 0.03, 13)
    results = [compare_steps([pool[i] for i in run], 0.03, 13) for run in drawn]
    assert [result.verdict == "fail" for result in results] == list(look.fails)
    assert [result.verdict == "pass" for result in results] == list(look.passes)
    assert [result.low for result in results] == pytest.approx(np.expm1(look.low))
    assert {result.verdict for result in results} == {"pass", "fail", "unsure"}


@pytest.mark.parametrize("tolerance", [0, 0.03, 0.2])
def test_the_figures_agree_with_the_verdict(tolerance):
    random = np.random.default_rng(1)
    pool = both_ways([*recorded("calm").launches, *recorded("busy").launches])
    seen = set()
    for run in range(200):
        launches = [pool[i] for i in random.integers(len(pool), size=random.integers(3, 30))]
        launches = scaled(launches, random.uniform(0.9, 1.1 + 2 * tolerance))
        if run % 2:
            launches = [(stalled(head, random.integers(10), 3), base) for head, base in launches]
        result = compare_steps(launches, tolerance, 13)
        seen.add(result.verdict)
        assert result.low <= result.estimate <= result.high
        if result.verdict == "fail":
            assert result.low > 0 and result.estimate > tolerance
        if result.verdict == "pass":
            assert result.high < pass_limit(tolerance)
            assert not result.stalls
        if result.faster:
            assert result.high < 0
    assert seen == {"pass", "fail", "unsure"}


@pytest.mark.parametrize("count", range(1, MIN_LAUNCHES))
@pytest.mark.parametrize("ratio", [1, 10])
def test_nothing_is_settled_early(count, ratio):
    result = compare_steps(made(count, ratio), 0.03, 1)
    assert (result.verdict, result.low, result.high) == ("unsure", None, None)
    assert result.estimate == pytest.approx(ratio - 1, abs=0.1)


@pytest.mark.parametrize(("ratio", "needed"), [(1.5, 13), (2.1, 5)])
def test_it_says_how_many_launches_a_failure_still_needs(ratio, needed):
    results = [compare_steps(made(count, ratio), 0.03, 13) for count in range(1, needed + 1)]
    assert [result.missing for result in results] == list(range(needed))[::-1]
    assert [result.verdict for result in results] == ["unsure"] * (needed - 1) + ["fail"]


@pytest.mark.parametrize("steps", [1, 2, 3, 12])
@pytest.mark.parametrize("cases", [1, 13, 5000])
def test_ten_times_slower_fails_in_five_launches(steps, cases):
    pool = [(head[:steps], base[:steps]) for head, base in recorded("busy").launches]
    assert judge_steps(Noise(pool).draw(2000, 5).slowed(9), 0.03, cases)[0].fails.all()


@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e5])
@pytest.mark.parametrize("steps", [1, 2, 300])
@pytest.mark.parametrize(
    ("ratio", "verdict"), [(0.5, "pass"), (1, "pass"), (1.03, "pass"), (1.031, "fail"), (10, "fail")]
)
def test_exactly_scaled_samples(unit, steps, ratio, verdict):
    base = [unit * (1 + step % 3) for step in range(steps)]
    result = compare_steps(scaled([(base, base)] * 14, ratio), 0.03, 13)
    assert (result.verdict, result.faster, result.stalls) == (verdict, ratio < 1, False)
    assert [result.low, result.estimate, result.high] == pytest.approx([ratio - 1] * 3, abs=1e-5)


def test_wild_samples_give_finite_figures():
    random = np.random.default_rng(2)
    for _ in range(100):
        sides = [list(random.choice([1e-12, 1, 1e6], random.integers(1, 5))) for _ in range(10)]
        result = compare_steps(list(zip(sides[:5], sides[5:], strict=True)), 0.03, 5000)
        assert -1 <= result.low <= result.estimate <= result.high < math.inf


def test_sides_may_differ_in_length_or_be_empty():
    launches = [(head[:3], base) for head, base in made(14, 1.2, steps=40)]
    result = compare_steps(launches, 0.03, 13)
    assert (result.verdict, result.estimate) == ("fail", pytest.approx(0.2, abs=0.01))
    assert compare_steps([*launches, ([], [1.0]), ([1.0], [])], 0.03, 13) == result


def test_a_launch_in_which_head_alone_was_slow_keeps_the_case_open_but_not_for_ever():
    verdicts = [compare_steps(made(1, 2) + made(count), 0.03, 13).verdict for count in (2, 10, 50)]
    assert verdicts == ["unsure", "unsure", "pass"]


def test_one_launch_the_other_way_only_delays_a_failure():
    assert compare_steps(made(1, 0.5) + made(19, 1.1), 0.03, 13).verdict == "fail"


def test_stalls_fail_with_the_figures_of_the_means():
    launches = [(stalled(head, i), base) for i, (head, base) in enumerate(made(15, steps=100))]
    result = compare_steps(launches, 0.03, 13)
    assert (result.verdict, result.stalls) == ("fail", True)
    assert result.estimate == pytest.approx(0.1, abs=0.005)


def test_a_faster_typical_step_does_not_excuse_stalls():
    launches = [(stalled(head, 0, 4), base) for head, base in made(15, 0.9, steps=50)]
    result = compare_steps(launches, 0.03, 13)
    assert (result.verdict, result.faster, result.stalls) == ("fail", False, True)


def test_spreading_a_stall_over_all_steps_is_no_slowdown():
    launches = [(head, stalled(base, 0)) for head, base in made(15, 1.1, steps=50)]
    result = compare_steps(launches, 0.03, 13)
    assert (result.verdict, result.estimate) == ("pass", pytest.approx(0, abs=0.005))


@pytest.mark.parametrize(
    ("tolerance", "ratio", "verdict"),
    [(0, 1, "pass"), (0, 1.015, "fail"), (0.03, 1.015, "pass"), (0.5, 1.4, "pass"), (0.5, 1.6, "fail")],
)
def test_tolerance(tolerance, ratio, verdict):
    assert compare_steps(made(16, ratio), tolerance, 13).verdict == verdict


def test_more_cases_need_more_evidence_and_get_the_same_interval():
    results = [compare_steps(made(8, 1.05, noise=0.03), 0.03, cases) for cases in (1, 13, 5000)]
    assert results[0].missing < results[1].missing < results[2].missing
    assert len({(result.low, result.high) for result in results}) == 1


def test_faster_is_said_only_of_an_interval_that_is_all_past_the_tolerance():
    def faster(*ratios):
        return compare_steps([([ratio] * 3, [1] * 3) for ratio in ratios], 0.03, 19).faster

    assert (faster(0.965, 0.965, 0.976), faster(0.935, 0.935, 0.946)) == (False, True)


def test_faster_is_rarely_said_of_the_same_build():
    pool = both_ways(recorded("busy").launches)
    runs = [[pool[i] for i in run] for run in np.random.default_rng(0).integers(len(pool), size=(400, 4))]
    assert np.mean([compare_steps(run, 0.03, 13).faster for run in runs]) < 0.02
    assert np.mean([compare_steps(scaled(run, 0.85), 0.03, 13).faster for run in runs]) > 0.95


@pytest.mark.parametrize(
    ("head", "base", "verdict"),
    [(2**30, 2**30, "pass"), (2**30 + 2**21, 2**30, "pass"), (1100, 1000, "fail"), (0, 0, "pass")],
)
def test_constant_figures(head, base, verdict):
    assert compare_figures([(head, base)] * 20, 0.05, 1e-4).verdict == verdict


def test_noisy_figures():
    runs = np.random.default_rng(3).lognormal(20, 0.03, (300, 20, 2))
    assert not any(compare_figures(run, 0, 1e-4).verdict == "fail" for run in runs)
    assert all(compare_figures(run * (1.3, 1), 0.05, 1e-4).verdict == "fail" for run in runs)


def test_the_rule_does_not_import_scipy_stats():
    code = "import sys, bot.stats.power, bot.stats.compare; sys.exit('scipy.stats' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_the_table_has_a_row_for_each_recording_and_ablation(capsys):
    error_rates.main([str(RECORDINGS / "calm.jsonl"), "--pulls", "20", "--ablate"])
    header, _, _, *rows = capsys.readouterr().out.strip().splitlines()
    assert rows[0].startswith("| calm |") and len(set(rows)) == 1 + len(error_rates.ABLATIONS)
    assert {row.count("|") for row in rows} == {header.count("|")}


@pytest.mark.parametrize("text", ["", "{", '{"head": [1]}', '{"head": [1], "base": [0]}'])
def test_a_bad_recording_is_refused(text, tmp_path, capsys):
    (tmp_path / "bad.jsonl").write_text(text)
    with pytest.raises(SystemExit, match="2"):
        error_rates.main([str(tmp_path / "bad.jsonl")])
    assert "cannot read" in capsys.readouterr().err


def test_a_head_whose_every_step_is_slower_is_not_said_to_stall():
    """Head is lucky in two steps of some launches, so only the mean's bet has won."""
    launches = [([1.2] * 8, [1.0] * 8)] * 12 + [([0.9, 0.9] + [1.3] * 6, [1.0] * 8)] * 3
    said = compare_steps(launches, 0.03, cases=1)
    assert (said.verdict, said.stalls) == ("fail", False)
