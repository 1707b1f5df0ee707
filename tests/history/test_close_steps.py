"""Steps that lie close together are each reported at their own commit, which is where a user bisects."""

from datetime import timedelta

import numpy as np
import pytest

from benchmarks.change_points import START, sha
from bot.config.schema import Config
from bot.history.entries import FORMAT, UNIT, Entry, Figures
from bot.history.evidence import Evidence
from bot.history.fit import Fit
from bot.history.follow import follow


def steps(commits, factors, base=True):
    """Of a history with five launches a commit, each off by 0.1%."""
    random, entries, level = np.random.default_rng(0), [], 1.0
    for index in range(commits):
        factor = factors.get(index, 1)
        level *= factor
        head, of_base, reference = random.normal(0, 0.001, (3, 5))
        seconds = level * np.exp(head.mean())
        speed = np.exp(reference.mean()) / seconds
        changes = np.rint((np.log(factor) + head - of_base) / UNIT).astype(int).tolist()
        case = Figures("step", "resnet50", {}, seconds, speed, seconds, speed, tuple(changes * base))
        date, base_commit = START + timedelta(hours=index), sha(index) if base else None
        entries.append(
            Entry(FORMAT, sha(index + 1), date, "CPU", [case], base_commit=base_commit, reference="torch")
        )
    (series,) = follow(entries, Config())
    return series.steps


def assert_found(commits, factors, base=True):
    """Equal steps in a row may be one wide step. No commit is in two steps, and no innocent one in any."""
    found = [
        (index, (1 + step.change) ** (1 / step.commits))
        for step in steps(commits, factors, base)
        for index in range(step.index, step.index + step.commits)
    ]
    assert found == [(index, pytest.approx(factor, abs=0.01)) for index, factor in factors.items()]


def test_two_steps_are_not_a_wide_one_and_its_correction():
    found = [(step.previous, step.last, step.change) for step in steps(9, {3: 1.3, 6: 1.3})]
    assert found == [(sha(index), sha(index + 1), pytest.approx(0.3, abs=0.01)) for index in (3, 6)]


@pytest.mark.parametrize(
    ("commits", "base"), [(9, True), (12, True), (20, True), (150, True), (15, False), (150, False)]
)
@pytest.mark.parametrize("factors", [(1.3, 1.3), (1.3, 1.15), (1.3, 1 / 1.3), (0.8, 1.4), (1.3, 1.3, 1.3)])
def test_close_steps_are_told_apart_anywhere_in_a_history(commits, base, factors):
    # One commit that its successor undoes is a bad run. Without a base, so is a lone first or last one.
    opposite, margin = min(factors) < 1, 0 if base else 1
    for gap in range(1 + opposite, 6):
        first, last = 1 + margin, commits - 1 - margin - gap * (len(factors) - 1)
        for start in {first, (first + last) // 2, last} if first <= last else ():
            assert_found(commits, {start + gap * n: factor for n, factor in enumerate(factors)}, base)


@pytest.mark.parametrize("count", [3, 5, 6, 7, 13])
def test_steps_in_a_row_take_in_no_other_commit(count):
    assert_found(60, dict.fromkeys(range(20, 20 + count), 1.1))


def test_no_step_reaches_back_to_a_first_commit_that_has_no_base():
    found = steps(20, {1: 1.3, 2: 1.3, 3: 1.3}, base=False)
    assert found[0].index >= 1
    assert np.prod([1 + step.change for step in found]) < 1.3**3 + 0.02


def test_a_step_within_a_faint_creep_does_not_hide_the_creep():
    added = np.zeros(100)
    added[20:84] = 0.0065
    added[52] += 0.3
    changes = Fit([Evidence(added, np.full(100, 1e-4), np.zeros(100))]).changes
    assert [(cause.start, cause.width, size) for cause, size, _ in changes] == [
        (20, 64, pytest.approx(64 * 0.0065)),
        (52, 1, pytest.approx(0.3)),
    ]
