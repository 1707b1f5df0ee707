"""A few runs cannot prove that a machine wanders, nor that it holds still."""

from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import null_space

from benchmarks import change_points
from benchmarks.change_points import Simulator, short_rates
from bot.history.noise import UNKNOWN, doubt
from bot.history.summary import LAUNCHES
from bot.history.wander import _PRIOR, _WANDERS, Unsteadiness, guess, judge


def level(count, wander, seed=0):
    noise, moves = np.random.default_rng(seed).normal(size=(2, count))
    return 0.01 * noise + wander * moves.cumsum()


def step(count, at):
    return (np.arange(count) >= at).astype(float)[:, None]


@pytest.mark.parametrize(("commits", "base"), [(20, True), (30, True), (30, False)])
def test_a_short_history_on_a_wandering_machine_shows_real_steps_and_rarely_false_ones(commits, base):
    found = short_rates(Simulator("wandering", base, LAUNCHES), commits, histories=60, seed=0)
    assert found["Flat, a step"] <= 1 / 30
    assert found["5% placed"] >= 0.7
    assert found["10% placed"] >= 0.95


@pytest.mark.parametrize("wander", [0, 0.005, 0.01])
def test_many_runs_tell_noise_from_wander_whatever_a_cause_adds(wander):
    creep = np.clip((np.arange(1000) - 500) / 64, 0, 1)[:, None]
    values = level(1000, wander) + 0.5 * creep[:, 0]
    # With so much noise in the guess, no run is a bad one.
    assert np.sqrt(judge(values, Unsteadiness(1, 0), creep)) == pytest.approx([0.01, wander], abs=0.0015)


def test_a_hundred_commits_show_a_creep_in_a_noisy_case():
    noisy = Simulator(Path(change_points.__file__).parent / "noise/held-out/tiny-ops.jsonl", True, LAUNCHES)
    creep = dict.fromkeys(range(20, 100, 8), 0.02)
    assert sum(bool(noisy.series(creep, seed, 100).drift) for seed in range(30)) >= 20


def test_the_judgement_agrees_with_the_likelihood_of_the_whole_matrix():
    count, causes = 20, step(20, 12)
    values = level(count, 0.01)
    contrasts = null_space(np.c_[np.ones(count), causes].T)
    seen, freedom, walk = contrasts.T @ values, count - 2, np.tri(count)
    matrices = [contrasts.T @ (np.eye(count) + each * walk @ walk.T) @ contrasts for each in _WANDERS]
    left = np.array([seen @ np.linalg.solve(each, seen) for each in matrices])
    chances = np.exp(_PRIOR) * np.linalg.det(matrices) ** -0.5 * left ** (-freedom / 2)
    noises = left / freedom * doubt(np.array(freedom))
    expected = [np.average(noises * each, weights=chances) for each in (1, _WANDERS)]
    # A cause that is given twice counts once.
    assert judge(values, Unsteadiness(1, 0), np.c_[causes, causes]) == pytest.approx(expected)


def test_causes_that_explain_every_move_leave_the_noise_unknown():
    values = level(10, 0)
    assert judge(values, guess(values), np.tri(10)) == (UNKNOWN, UNKNOWN)
