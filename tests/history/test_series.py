"""What is found in a history, on recorded noise."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.change_points import START, Simulator, placed, rates, sha
from benchmarks.recordings import RECORDINGS
from bot.config.schema import Config
from bot.history.entries import Figures
from bot.history.evidence import Evidence
from bot.history.fit import Fit
from bot.history.follow import follow
from bot.history.search import WIDTHS

BOTH = pytest.mark.parametrize("base", [True, False], ids=["base", "no base"])


@cache
def simulator(base, noise="calm"):
    return Simulator(RECORDINGS / f"{noise}.jsonl", base)


def history(base=True, commits=200, slowdowns=None):
    added = np.zeros(commits)
    for index, slowdown in (slowdowns or {}).items():
        added[index] = slowdown
    return simulator(base).entries(added, seed=0)


def one(entries):
    (series,) = follow(entries, Config())
    return series


def places(series):
    return [step.index for step in series.steps]


def altered(entry, **fields):
    return replace(entry, cases=[replace(entry.cases[0], **fields)])


def scaled(entry, time=1.0, speed=1.0):
    (figures,) = entry.cases
    factors = {"seconds": time, "best_seconds": time, "speed": speed, "best_speed": speed}
    return altered(entry, **{name: getattr(figures, name) * factor for name, factor in factors.items()})


@pytest.mark.parametrize("noise", ["steady", RECORDINGS / "calm.jsonl"], ids=["steady", "calm"])
def test_losses_are_found_9_times_in_10_and_flat_cases_are_wrong_once_in_30_at_most(noise):
    found = rates(Simulator(noise, base=True), histories=30, seed=0)
    assert min(found["5% sized"], found["5% placed"], found["Ten 2% found"]) >= 0.9
    assert max(found["Flat, wrong"], found["Reverted, wrong"]) <= 1 / 30


def test_the_benchmark_does_not_count_a_wide_step_as_placed():
    (step,) = one(history(slowdowns={120: 0.2})).steps
    assert [placed(replace(step, commits=count), 120) for count in (1, 3, 4)] == [True, True, False]


def test_a_lasting_loss_does_not_come_and_go():
    entries = history(commits=400, slowdowns={330: 0.05})
    found = [one(entries[:count]).drift for count in range(340, 401, 3)]
    assert [drift and drift.change for drift in found] == pytest.approx([0.05] * len(found), abs=0.02)


def test_a_step_names_the_commits_on_both_sides_of_a_gap():
    entries = history(slowdowns={100: 0.2})
    (step,) = one(entries[:99] + entries[101:]).steps
    assert (step.previous, step.commit, step.last) == (sha(99), sha(102), sha(102))


def test_a_renamed_case_keeps_its_series_and_a_twin_does_not_join_it():
    entries = history(slowdowns={120: 0.2})
    series = one(entries[:150] + [altered(each, name="new") for each in entries[150:]])
    assert (series.case, series.former_names, len(series.points), series.drift.index) == (
        "new",
        ["step"],
        200,
        120,
    )
    assert len(follow(entries + [altered(each, name="twin") for each in entries[150:]], Config())) == 2


def test_a_loss_after_an_accepted_one_counts_alone():
    config = Config.model_validate({"history": {"accept": {"step": sha(130)}}})
    (series,) = follow(history(slowdowns={120: 0.2, 160: 0.1}), config)
    assert (series.drift.index, series.drift.change) == (160, pytest.approx(0.1, abs=0.02))


def test_unchanged_builds_do_not_hide_creep():
    entries = history(slowdowns=dict.fromkeys(range(120, 200, 2), 0.005))
    entries[1::2] = [replace(each, cases=[Figures("step", "resnet50", {})]) for each in entries[1::2]]
    assert one(entries).drift.change == pytest.approx(0.22, abs=0.04)


def test_the_time_alone_cannot_tell_a_new_machine_from_a_loss():
    series = one(
        [altered(each, speed=None, best_speed=None) for each in history(False, slowdowns={150: 0.3})]
    )
    assert (series.steps, series.drift, series.points[-1].chained) == ([], None, None)


@BOTH
def test_a_slowdown_and_its_revert_are_two_steps_and_no_drift(base):
    series = one(history(base, slowdowns={120: 0.25, 150: -0.2}))
    assert (places(series), series.drift) == ([120, 150], None)
    assert [step.change for step in series.steps] == pytest.approx([0.25, -0.2], abs=0.03)


def test_a_slowdown_that_the_next_commit_reverts_shows_only_in_its_point():
    series = one(history(slowdowns={120: 0.25, 121: -0.2}))
    assert (series.drift, series.points[120].change) == (None, pytest.approx(0.25, abs=0.03))


@BOTH
def test_creep_is_drift_until_it_is_old(base):
    creep = dict.fromkeys(range(170, 180), 0.02)
    drift = one(history(base, slowdowns=creep)).drift
    assert 167 <= drift.index <= 175
    assert (drift.change, drift.commits) == (pytest.approx(0.22, abs=0.08), 200 - drift.index)
    assert one(history(base, 300, creep)).drift is None


@BOTH
@pytest.mark.parametrize("event", ["new reference", "new driver", "slower machine"])
def test_what_changes_around_the_build_is_no_regression(base, event):
    change = {
        "new reference": lambda entry: replace(scaled(entry, speed=0.7), reference="torch 2.0"),
        "new driver": lambda entry: replace(scaled(entry, time=1.2, speed=0.9), driver="999"),
        "slower machine": lambda entry: scaled(entry, time=1.3),
    }[event]
    entries = history(base)
    series = one(entries[:150] + list(map(change, entries[150:])))
    assert (series.steps, series.drift) == ([], None)


@pytest.mark.parametrize("what", ["machine", "params"])
def test_a_new_gpu_or_new_parameters_start_a_new_series(what):
    entries = history()
    later = [scaled(entry, time=2, speed=0.5) for entry in entries[195:]]
    later = [
        replace(each, machine="A100") if what == "machine" else altered(each, params={"n": 2})
        for each in later
    ]
    found = follow(entries[:195] + later, Config())
    assert [(len(each.points), each.current, each.steps, each.drift) for each in found] == [
        (195, False, [], None),
        (5, True, [], None),
    ]


@BOTH
def test_a_bad_run_is_neither_a_step_nor_drift_nor_in_the_chain(base):
    entries = history(base)
    changes = tuple(change + 2200 for change in entries[180].cases[0].changes)
    entries[180] = altered(scaled(entries[180], time=1.25, speed=0.8), changes=changes)
    series = one(entries)
    assert (series.steps, series.drift) == ([], None)
    assert series.points[180].chained == series.points[179].chained


def test_the_order_of_recording_does_not_matter_and_bases_settle_equal_dates():
    entries = [replace(entry, date=START) for entry in history(commits=40)]
    assert [point.commit for point in one(random.Random(0).sample(entries, 40)).points] == [
        entry.commit for entry in entries
    ]


@pytest.mark.parametrize("gap", ["not measured", "no base"])
def test_a_step_that_base_never_saw_is_found_by_relative_speed(gap):
    entries = history(slowdowns={100: 0.15})
    entries[100:101] = [altered(entries[100], changes=())] * (gap == "no base")
    assert [(step.index, step.signal) for step in one(entries).steps] == [(100, "reference")]


@pytest.mark.parametrize("gap", ["not measured", "no base", "another machine"])
@pytest.mark.parametrize(("unseen", "drift"), [(-0.2, None), (0.4, pytest.approx(0.75, abs=0.05))])
def test_drift_counts_what_base_never_saw(gap, unseen, drift):
    entries = history(slowdowns={120: 0.25, 150: unseen})
    instead = {
        "no base": altered(entries[150], changes=()),
        "another machine": replace(entries[150], machine="T4"),
    }
    entries[150:151] = [instead[gap]] if gap in instead else []
    found = follow(entries, Config())[0].drift
    assert (found and found.change) == drift


@pytest.mark.parametrize(("machine", "gap"), [(1 / 1.15, False), (1.15, False), (1.15, True)])
def test_a_machine_that_changes_speed_neither_hides_drift_nor_adds_to_it(machine, gap):
    entries = history(slowdowns={120: 0.15})
    entries[160:] = [scaled(entry, time=machine) for entry in entries[160:]]
    del entries[140 : 140 + gap]
    assert one(entries).drift.change == pytest.approx(0.15, abs=0.05)


def test_an_unchanged_build_adds_nothing_and_a_missing_base_holds_the_chain():
    entries = history(commits=4, slowdowns={1: 0.2})
    nothing = dict.fromkeys(("seconds", "best_seconds", "speed", "best_speed"))
    entries[0], entries[3] = altered(entries[0], changes=()), altered(entries[3], changes=())
    entries[2] = altered(entries[2], changes=(), **nothing)
    first, timed, unchanged, last = one(entries).points
    assert (first.change, last.change) == (None, None)
    assert (unchanged.seconds, unchanged.change) == (None, 0)
    assert timed.chained == unchanged.chained == last.chained == pytest.approx(0.2, abs=0.03)


def test_one_slowdown_against_a_fixed_base_is_not_compounded():
    entries = [replace(altered(each, changes=(953,) * 5), base_commit=sha(0)) for each in history(commits=5)]
    assert [point.chained for point in one(entries).points] == pytest.approx([0.1] * 5, abs=1e-3)


def test_a_fixed_base_does_not_blind_a_long_history():
    entries = history(slowdowns=dict.fromkeys(range(180, 200), 0.08))
    entries = [
        replace(altered(each, best_seconds=None, best_speed=None), base_commit=sha(0)) for each in entries
    ]
    entries[170] = altered(entries[170], changes=())
    series = one(entries)
    assert (places(series), series.drift.change) == ([180], pytest.approx(0.08, abs=0.03))


@pytest.mark.parametrize(("no_base", "drifted"), [(185, False), (150, True)])
def test_an_edited_workload_is_drift_only_if_base_was_missing_just_then(no_base, drifted):
    entries = history()
    entries[150:] = [scaled(entry, time=1.5, speed=1 / 1.5) for entry in entries[150:]]
    entries[no_base] = altered(entries[no_base], changes=())
    assert bool(one(entries).drift) == drifted


@pytest.mark.parametrize(("what", "current"), [("machine", [True, True]), ("params", [True, False])])
def test_machines_may_take_turns_but_parameters_that_were_reverted_have_ended(what, current):
    entries = history(commits=9)
    entries[5] = (
        replace(entries[5], machine="T4") if what == "machine" else altered(entries[5], params={"n": 2})
    )
    assert [each.current for each in follow(entries, Config())] == current


def test_an_unchanged_build_starts_no_series_and_ends_none():
    *timed, last = history(commits=4)
    unchanged = replace(last, machine="T4", cases=[Figures(name, "resnet50", {}) for name in ("step", "ddp")])
    assert one([*timed, unchanged]).current
    assert len(follow([unchanged], Config())) == 2


def test_an_unchanged_plain_build_on_a_gpu_runner_carries_on_the_series_of_its_tests():
    test = {"name": "a.py::test_a", "workload": "pytest", "params": {"test": "a.py::test_a"}}
    first, *rest = [replace(altered(each, **test), machine="CPU, 2 cores") for each in history(commits=30)]
    path = Figures("pytest a.py", "pytest", {"path": "a.py"})
    series = one([first, *(replace(each, machine="T4", cases=[path]) for each in rest)])
    assert (series.machine, series.current, len(series.points)) == ("CPU, 2 cores", True, 30)


def test_a_run_that_was_recorded_under_two_dates_counts_once():
    first = altered(history(commits=1)[0], changes=(2000, 2010, 2020))
    assert one([first, replace(first, date=START.replace(year=2030))]).steps == one([first]).steps != []


@pytest.mark.parametrize("seed", range(30))
def test_any_mix_of_odd_entries_gives_finite_figures(seed):
    choose = random.Random(seed).choice
    entries = []
    for entry in history(commits=choose([1, 2, 11, 13, 40])):
        changes = choose([(), (0,), (550_000,), (0,) * 5, entry.cases[0].changes])
        entry = altered(scaled(entry, time=choose([1, 1, 1e9])), changes=changes)
        entry = altered(entry, **dict.fromkeys(choose([(), (), ("speed", "best_speed")])))
        entries += [replace(entry, base_commit=choose([None, sha(1), sha(9), entry.commit]))] * choose([1, 2])
    with np.errstate(all="raise", under="ignore"):
        series = one(entries)
    figures = [point.chained or 0 for point in series.points] + [step.change for step in series.steps]
    assert np.isfinite(figures).all()


@pytest.mark.parametrize("width", WIDTHS)
def test_the_fit_agrees_with_least_squares_on_the_whole_matrix(width):
    random = np.random.default_rng(width)
    noise, pattern = random.uniform(1e-4, 4e-4, 200), np.zeros(200)
    pattern[30 : 30 + width] = 1 / width
    before = np.r_[0, noise[:-1]]
    level = Evidence(pattern, noise + before + 1e-5, -before)
    base = Evidence(pattern, noise, np.zeros(200))
    matrix = np.diag(level.variance) - np.diag(before[1:], 1) - np.diag(before[1:], -1)
    information = pattern @ np.linalg.solve(matrix, pattern) + pattern @ (pattern / noise)
    ((cause, size, error),) = Fit([base, level]).changes
    assert (cause.start, cause.width, size, error) == pytest.approx((30, width, 1, information**-0.5))
