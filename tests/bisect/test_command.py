"""`bisect`, through the real schedule and verdict, with planted timings in place of processes."""

import json
import math
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from bot.cli import bisect
from bot.measure import session
from bot.measure.call_tree import call_tree
from bot.model.profiles import Profile
from bot.model.results import Failure, Loaded, load_results
from bot.system.signals import Stopped
from tests.support.files import case_table, config
from tests.support.planted import Planted, crash
from tests.support.wheels import wheel


class Builds:
    """Each is a wheel with a number. Its timings, memory and import time are functions of that."""

    def __init__(self, cli):
        self.cli, self.now, self.compared, self.profiled, self.pool = cli, 0.0, [], [], None
        self.seconds = lambda number, batch, step, side: 0.01
        self.memory = lambda number, step: 1e8
        self.imports = lambda number: 0.5
        self.uninstallable, self.content = set(), str

    def paths(self, count):
        name = "oneflow-1.0-cp310-cp310-linux_x86_64.whl"
        return [str(wheel(str(n), name, {"oneflow/n.py": self.content(n)})) for n in range(count)]

    def bisect(self, *options, count=12):
        ran = self.cli("bisect", *self.paths(count), "--device=cpu", *options)
        ran.last = ran.out.rstrip().rpartition("\n")[2]
        return ran

    def named(self, ran):
        assert (ran.code, ran.last.startswith("The first slow build is ")) == (0, True), ran.out
        return int(Path(ran.last).parent.name)

    @contextmanager
    def prepare(self, request, _display):
        self.sides = {side: int(build.path.parent.name) for side, build in request.builds.items()}
        self.compared.append((self.sides["base"], self.sides["head"], [case.name for case in request.cases]))
        lost = Failure(cause="could not be installed")
        missing = {side: lost for side, number in self.sides.items() if number in self.uninstallable}
        yield session.Prepared({side: None for side in self.sides if side not in missing}, missing)

    def new_pool(self, environments, *_):
        self.pool = Planted(
            list(environments),
            lambda side, batch, _launch, step: self.seconds(self.sides[side], batch, step, side),
            lambda side, step: {"host memory": self.memory(self.sides[side], step)},
            lambda side, _launch: self.imports(self.sides[side]),
        )
        self.pool.loaded = dict.fromkeys(environments, Loaded(framework="oneflow", version="1.0"))
        self.pool.ranks_alive = lambda: 2
        return self.pool

    def profile(self, *_):
        self.profiled.append((self.sides["base"], self.sides["head"]))
        return Profile(ranks=1, calls=call_tree([]), operators=call_tree([]))

    def slow_from(self, culprit):
        self.seconds = lambda number, batch, *_: 0.011 if number >= culprit and batch == 2 else 0.01


@pytest.fixture
def builds(cli, monkeypatch):
    made = Builds(cli)
    config(*(case_table(f"b{batch}", shape=[batch, 3, 8, 8]) for batch in (1, 2, 3)))
    monkeypatch.setattr("time.monotonic", lambda: made.pool.now if made.pool else 0.0)
    monkeypatch.setattr("bot.machine.monitor.MIN_SECONDS", math.inf)
    monkeypatch.setattr(session, "prepare", made.prepare)
    monkeypatch.setattr(session, "Pool", made.new_pool)
    monkeypatch.setattr("bot.measure.schedule.profile_case", made.profile)
    return made


def test_it_follows_the_case_that_failed_and_profiles_only_the_culprit(builds):
    builds.slow_from(7)
    ran = builds.bisect("--out=found.json")
    assert builds.named(ran) == 7
    ends, *others = builds.compared
    assert ends == (0, 11, ["b1", "b2", "b3"])
    assert others == [(0, 5, ["b2"]), (0, 8, ["b2"]), (0, 6, ["b2"]), (0, 7, ["b2"]), (6, 7, ["b2"])]
    assert builds.profiled == [(6, 7)]
    assert "Time against base is +10.0%" in ran.out
    assert ran.err.count("Launch 3:") == 8
    assert ran.err.count("Launch 4:") == 2
    assert load_results(Path("found.json")).cases[0].profile
    assert builds.cli("report", "found.json").code == 1


def test_two_builds_are_compared_once(builds):
    builds.slow_from(1)
    assert builds.named(builds.bisect(count=2)) == 1
    assert (len(builds.compared), builds.profiled) == (1, [(0, 1)])


def test_it_stops_if_the_newest_is_not_slower(builds):
    ran = builds.bisect()
    assert (ran.code, len(builds.compared)) == (1, 1)
    assert "is not slower than" in ran.last


def test_ends_that_are_in_doubt_ask_for_more_budget(builds):
    builds.slow_from(3)
    ran = builds.bisect("--budget=1ms")
    assert (ran.code, "b2 (unsure). Raise --budget" in ran.last) == (1, True)


def test_a_missed_threshold_does_not_end_the_search(builds):
    config(case_table("b2", 'max_time = "1ms"\nmin_relative_speed = 1', [2, 3, 8, 8]))
    builds.slow_from(4)
    assert builds.named(builds.bisect()) == 4


def test_it_follows_import_time(builds):
    builds.imports = lambda number: 0.9 if number >= 3 else 0.5
    ran = builds.bisect("--case=b1")
    assert (builds.named(ran), "import time in b1 is worse by 80.0%" in ran.out) == (3, True)


def test_it_follows_a_leak_that_only_long_launches_show(builds):
    builds.memory = lambda number, step: 1e8 + step * 1e6 * (number >= 9)
    ran = builds.bisect("--case=b1")
    assert (builds.named(ran), "growth of host memory" in ran.out) == (9, True)


def test_it_follows_rare_stalls(builds):
    builds.seconds = lambda number, _batch, step, _side: 0.11 if number >= 4 and step % 80 == 79 else 0.01
    assert builds.named(builds.bisect("--case=b1")) == 4


def test_the_cases_that_must_run_first_come_along(builds):
    def seconds(number, batch, _step, side):
        return 0.012 if number >= 6 and batch == 2 and 1 in builds.pool.alive[side].batches else 0.01

    builds.seconds = seconds
    assert builds.named(builds.bisect()) == 6
    assert builds.compared[-1] == (5, 6, ["b1", "b2"])


def test_a_build_on_which_such_a_case_crashes_is_not_taken_for_fast(builds):
    def seconds(number, batch, _step, side):
        if (number, batch) == (5, 1):
            crash(side)
        return 0.012 if number >= 3 and batch == 2 and 1 in builds.pool.alive[side].batches else 0.01

    builds.seconds = seconds
    ran = builds.bisect()
    assert (builds.named(ran), "Cannot measure build 6 of 12" in ran.err) == (3, True)


def test_it_steps_round_builds_that_crash_or_do_not_install(builds):
    builds.seconds = lambda number, _batch, _step, side: (
        crash(side) if number == 5 else 0.01 + 0.001 * (number >= 10)
    )
    builds.uninstallable = {8}
    ran = builds.bisect("--case=b1")
    assert builds.named(ran) == 10
    assert "killed by SIGSEGV" in ran.err
    assert "could not be installed" in ran.err


def test_a_culprit_among_broken_builds_is_not_guessed(builds):
    builds.slow_from(6)
    builds.uninstallable = {5, 6}
    ran, paths = builds.bisect(), builds.paths(12)
    assert (ran.code, builds.profiled) == (1, [])
    assert [path in ran.last.partition(": ")[0] for path in paths] == [n in (5, 6, 7) for n in range(12)]


@pytest.mark.parametrize(("number", "end"), [(0, "oldest"), (11, "newest")])
def test_a_broken_end_is_named(builds, number, end):
    builds.uninstallable = {number}
    ran = builds.bisect()
    assert ran.code == 1
    assert f"could not be installed. Name another as the {end}" in ran.last


def test_a_spread_slowdown_names_no_build_and_leaves_the_ends_results(builds):
    builds.seconds = lambda number, *_: 0.01 * 1.01**number
    ran = builds.bisect("--case=b1")
    assert (ran.code, "spread over several builds" in ran.last, builds.profiled) == (1, True, [])
    assert builds.cli("report", "speed-stats.json").code == 1


def test_builds_with_the_same_content_are_not_measured(builds):
    builds.content = lambda number: str(number >= 7)
    builds.slow_from(7)
    assert builds.named(builds.bisect()) == 7
    assert [head for _, head, _ in builds.compared] == [11, 8, 7, 7]
    assert "same content" in builds.bisect(count=5).last


def test_ctrl_c_says_what_is_known(builds, monkeypatch):
    def compare(*arguments, real=bisect.compare):
        if len(builds.compared) == 3:
            raise Stopped(signal.SIGINT)
        return real(*arguments)

    builds.slow_from(7)
    monkeypatch.setattr(bisect, "compare", compare)
    ran = builds.bisect()
    assert (ran.code, ran.last.endswith("To go on, bisect builds 6 to 9.")) == (130, True)


@pytest.mark.parametrize(
    ("slow", "broken", "verdict", "said"),
    [(2, set(), "fail", "The first slow build"), (3, set(), "pass", "nothing"), (2, {2}, "fail", "Cannot")],
)
def test_json_is_one_document_that_holds_the_answer(builds, slow, broken, verdict, said):
    builds.slow_from(slow)
    builds.uninstallable = broken
    ran = builds.bisect("--format=json", count=3)
    report = json.loads(ran.out)
    assert (report["verdict"], said in report["answer"]) == (verdict, True)
    assert report["first_slow_build"] == (builds.paths(3)[2] if "first" in said else None)
    assert ran.err.splitlines()[-1] == report["answer"]


def test_the_answer_is_no_part_of_a_page(builds):
    builds.slow_from(2)
    ran = builds.bisect("--format=html", count=3)
    assert ran.last == "</html>"
    assert ran.err.splitlines()[-1] == f"The first slow build is {builds.paths(3)[2]}"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([sys.executable], "is one build"),
        ([sys.executable, "missing/a.whl", sys.executable], "names no build"),
        (["git:a..b", sys.executable], "cannot go with other builds"),
        (["git:a..b"], "needs a git repository"),
        ([sys.executable, sys.executable, "--budget=soon"], "--budget"),
        ([sys.executable, sys.executable, "--case=b9"], "no case 'b9'"),
    ],
)
def test_bad_input_is_found_before_anything_is_measured(builds, arguments, said):
    ran = builds.cli("bisect", *arguments, "--device=cpu")
    assert (ran.code, said in ran.err, builds.compared) == (2, True, [])
    assert not Path("speed-stats.json").exists()
