"""pytest benchmarks as cases, run by the real pytest on two builds of a small package."""

import json
import sys
import textwrap
from pathlib import Path

import pytest

from bot.config.schema import load_config
from bot.config.suite import expected_cases
from bot.model.results import load_results
from bot.verdict.judge import judge
from testbed.planting import with_startup_code
from tests.support.builds import oldest_python
from tests.support.files import config
from tests.support.frameworks import REAL
from tests.support.wheels import wheel

# Wide enough that no timing decides a verdict.
LOOSE = """
[gate]
tolerance = "900%"
"""
ONE = "import toy\ndef test_one(benchmark):\n    benchmark(len, toy.SIDE)\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))


def build(side, code="", **files):
    """An interpreter in which `toy` is installed."""
    python = with_startup_code(Path(sys.executable), "", Path("..").resolve())
    files = {"toy/__init__.py": f"SIDE = {side!r}\n{textwrap.dedent(code)}"} | files
    write({python.parent / name: text for name, text in files.items()})
    return python


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    monkeypatch.setattr("bot.measure.pace.TURN_SECONDS", 0.001)
    monkeypatch.setattr("bot.measure.pace.SAMPLE_SECONDS", 0.001)
    config(LOOSE)

    def run(*arguments, head=None, base=None):
        sides = [f"--head={head or build('head')}", f"--base={base or build('base')}"]
        return cli("run", *sides, "--device=cpu", "--budget=1ms", "--format=json", *arguments)

    return run


def measured():
    return {case.name: case for case in load_results(Path("speed-stats.json")).cases}


def timed():
    return [name for name, case in measured().items() if len(case.shared("head", "base")) >= 3]


def test_fixtures_classes_parameters_and_marks_work_and_other_tests_are_not_run(run):
    write(
        {
            "pytest.ini": """
                [pytest]
                addopts = -n auto -p pytest_cov --cov toy --strict-markers -m "not benchmark"
                    --benchmark-skip --benchmark-json=kept.json --ignore tests/test_ignored.py
                filterwarnings = error
                required_plugins = pytest-xdist
            """,
            "kept.json": "mine",
            "tests/conftest.py": """
                import os, pytest, toy
                def note(what):
                    with open(f"../{toy.SIDE}.log", "a") as log:
                        print(os.getpid(), what, file=log)
                @pytest.fixture(scope="module")
                def words():
                    note("up")
                    yield open("tests/words.txt").read().split()
                    note("down")
                @pytest.fixture
                def indirect(benchmark):
                    return benchmark
                def pytest_benchmark_update_json():
                    pass
            """,
            "tests/words.txt": "b a",
            "tests/test_all.py": """
                import gc, math, pytest
                from pytest_codspeed import BenchmarkFixture
                class TestSort:
                    @pytest.mark.parametrize("reverse", [False, True])
                    def test_it(self, benchmark: BenchmarkFixture, words, reverse):
                        assert benchmark(sorted, words, reverse=reverse) == sorted(words, reverse=reverse)
                        assert benchmark.stats["min"] > 0
                @pytest.mark.timeout(1)
                @pytest.mark.benchmark(group="g", disable_gc=True, max_rounds=5)
                def test_marked(indirect):
                    @indirect
                    def result():
                        assert not gc.isenabled()
                        return math.nan
                def test_keywords(codspeed_benchmark):
                    assert codspeed_benchmark(dict, target=1, setup=2) == {"target": 1, "setup": 2}
                @pytest.mark.skip(reason="not today")
                def test_skipped(benchmark):
                    raise SystemError
                @pytest.mark.xfail
                def test_known(benchmark):
                    benchmark(int, "x")
                def test_unused(benchmark):
                    pass
                def test_ordinary():
                    open("ran", "w")
            """,
            "tests/test_ignored.py": "def test_no(benchmark): pass",
            "tests/test_unrelated.py": "import not_installed",
        }
    )
    ran = run("--pytest=tests")
    ran_tests = ["TestSort::test_it[False]", "TestSort::test_it[True]", "test_marked", "test_keywords"]
    assert (ran.code, timed()) == (0, [f"tests/test_all.py::{name}" for name in ran_tests])
    assert {name.partition("::")[2]: case.skipped for name, case in measured().items() if case.skipped} == {
        "test_skipped": "not today",
        "test_known": "it is expected to fail.",
        "test_unused": "it never calls its benchmark fixture",
    }
    assert len(measured()) == 7
    assert {path.name for path in Path().iterdir()} == {
        *(".github", "pytest.ini", "kept.json", "tests", "speed-stats.json")
    }
    assert Path("kept.json").read_text() == "mine"
    # Once in each process, although two tests use it.
    log = [line.split() for line in Path("../head.log").read_text().splitlines()]
    assert log == [[pid, what] for pid in dict(log) for what in ("up", "down")]


def test_a_pedantic_set_up_runs_before_every_call_and_is_not_timed(run):
    write(
        {
            "test_pedantic.py": """
                import time
                def test_pop(benchmark):
                    open_lists = []
                    def setup():
                        assert not open_lists
                        time.sleep(0.01)
                        open_lists.append([7])
                        return (open_lists[0],), {}
                    teardown = open_lists.remove
                    assert benchmark.pedantic(list.pop, setup=setup, teardown=teardown, rounds=3) == 7
                    assert not open_lists
            """
        }
    )
    run("--pytest=test_pedantic.py")
    (case,) = measured().values()
    assert (timed(), case.steps_per_sample) == ([case.name], 1)
    assert min(map(min, case.samples("head"))) < 0.01


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("test_it.py", ""),
        ("tests/test_it.py", "pythonpath = ."),
        ("benchmark/test_it.py", ""),
        ("toy/tests/test_it.py", ""),
        ("toy/test_it.py", ""),
        ("toy/testing/test_it.py", ""),
        ("tests/test_it.py", "python_files = *.py"),
        ("tests/test_it.py", "addopts = --import-mode=importlib"),
    ],
)
def test_the_package_comes_from_the_build_and_the_tests_from_the_checkout(cli, run, layout, options):
    folder = Path(layout).parent
    source = "from toy import SIDE, core\nassert core.BUILT and SIDE == 'head'\n" + ONE
    write({folder / "__init__.py": ""} if folder.name else {})
    write({"toy/__init__.py": "", "toy/core.py": "", layout: source, "tox.ini": f"[pytest]\n{options}"})
    installed = ["benchmark/__init__.py", "benchmark/test_it.py", "toy/tests/__init__.py", "toy/test_it.py"]
    head = build("head", **dict.fromkeys(installed, "raise SystemError"), **{"toy/core.py": "BUILT = 1"})
    ran = cli("run", f"--head={head}", f"--pytest={folder}", "--list", "--device=cpu")
    assert (ran.code, ran.out.splitlines()[-1].split()[0]) == (0, f"{layout}::test_one")


def test_a_test_that_head_alone_fails_skips_or_loses_is_an_error_and_one_that_base_lacks_is_new(
    run, monkeypatch
):
    monkeypatch.setattr("bot.measure.accidents.TRIES", 1)
    write(
        {
            "test_sides.py": """
                import pytest, toy
                def test_wrong(benchmark):
                    assert benchmark(str, toy.SIDE) == "base"
                @pytest.mark.skipif(toy.SIDE == "head", reason="gone")
                def test_skips(benchmark):
                    benchmark(int)
                @pytest.mark.parametrize("name", [toy.SIDE])
                def test_each(benchmark, name):
                    benchmark(int)
            """,
            "test_new.py": "from toy import NEW\n" + ONE,
        }
    )
    ran = run("--pytest=.", head=build("head", "NEW = 1"))
    assert (ran.code, ran.verdicts) == (
        1,
        {
            "test_new.py::test_one": "new",
            "test_sides.py::test_wrong": "error",
            "test_sides.py::test_skips": "error",
            "test_sides.py::test_each[head]": "new",
            "test_sides.py::test_each[base]": "error",
        },
    )
    causes = {name: case.failures.get("head") for name, case in measured().items()}
    assert causes["test_sides.py::test_wrong"].cause.startswith("AssertionError: assert 'head' == 'base'")
    assert "test_sides.py:4: in test_wrong" in causes["test_sides.py::test_wrong"].output
    assert causes["test_sides.py::test_skips"].cause == "skipped it, although base did not: gone"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"tests/test_a.py": "def test_plain(): pass"}, "no test in tests uses the benchmark fixture"),
        (
            {"tests/test_a.py": ONE, "tests/test_b.py": "import gone\n" + ONE},
            "tests/test_b.py: ModuleNotFound",
        ),
        ({"tests/test_a.py": ONE, "tests/conftest.py": "import gone"}, "add it to run.requirements"),
    ],
)
def test_collecting_nothing_or_only_part_is_an_error(run, files, said):
    write(files)
    ran = run("--pytest=tests")
    assert (ran.code, ran.verdicts, said in ran.out) == (2, {"pytest tests": "error"}, True)


def test_a_wrong_path_stops_before_anything_is_installed(cli):
    ran = cli("run", "--head=nothing==1", "--pytest=tets", "--device=cpu")
    assert (ran.code, f"There are no tests at {Path('tets').absolute()}." in ran.err) == (2, True)


def test_shards_split_the_tests_and_whoever_judges_knows_them_all_from_the_results(cli, run):
    config(LOOSE + '[[pytest]]\npath = "test_many.py"\ntolerance = "800%"\n')
    mark = "@pytest.mark.parametrize('n', range(3), ids=['1', '2', 'x' * 300])"
    write({"test_many.py": f"import pytest\n{mark}\ndef test_n(benchmark, n): benchmark(int)"})
    ones, twos = (run(f"--shard={index}/2", f"--out={index}.json").verdicts for index in (1, 2))
    assert (len(ones), list(twos), max(map(len, ones))) == (2, ["test_many.py::test_n[2]"], 200)
    Path("test_many.py").unlink()
    whole = cli("report", "1.json", "2.json", "--format=json")
    assert whole.verdicts == ones | twos

    settings, half = load_config(None), [load_results(Path("1.json"))]
    judged = judge(half, expected_cases(settings, "cpu", half), settings)
    assert [case.name for case in judged.cases if case.verdict == "error"] == list(twos)
    assert {case.step_time.tolerance for case in judged.cases if case.step_time} == {8}
    # Results that name no test cannot pass for want of cases.
    half[0].collected, half[0].cases = {"test_many.py": []}, []
    assert judge(half, expected_cases(settings, "cpu", half), settings).verdict == "fail"


def test_case_picks_among_the_tests(cli, run):
    write({"test_a.py": ONE + ONE.replace("one", "two")})
    assert list(run("--pytest=.", "--case=*two").verdicts) == ["test_a.py::test_two"]
    assert list(cli("report", "speed-stats.json", "--format=json").verdicts) == ["test_a.py::test_two"]
    ran = run("--pytest=.", "--case=three")
    assert (ran.code, "The cases are: test_a.py::test_one, test_a.py::test_two." in ran.err) == (2, True)


def test_a_slower_test_fails_and_its_profile_leaves_the_set_up_out(run, monkeypatch):
    monkeypatch.setattr("bot.measure.profiling.SECONDS", {"trace": 0.1, "operators": 0.1})
    code = "import time\ndef slow(): time.sleep({0})\ndef make(): time.sleep({0})\ndef work(): slow()"
    write({"test_a.py": "import toy\ndef test_a(benchmark): benchmark.pedantic(toy.work, setup=toy.make)"})
    config("")
    head, base = build("head", code.format(0.01)), build("base", code.format(0.0001))
    ran = run("--pytest=.", "--budget=1min", head=head, base=base)
    assert (ran.code, ran.verdicts) == (1, {"test_a.py::test_a": "fail"})
    profile = json.dumps(ran.json["cases"][0])
    assert ("toy.slow" in profile, "toy.make" in profile) == (True, False)


def test_only_tests_come_from_the_checkout_whatever_the_builds_modules_are_called(cli, run):
    source = "from toy import core, hyperframe\nassert core.BUILT and hyperframe.BUILT\n" + ONE
    own = ["toy/core.py", "toy/hyperframe/__init__.py"]
    write(dict.fromkeys([*own, "toy/__init__.py", "toy/hyperframe/test_it.py"], "") | {"b/core.py": source})
    head = build("head", **dict.fromkeys(own, "BUILT = 1"))
    ran = cli("run", f"--head={head}", "--pytest=b/core.py", "--list", "--device=cpu")
    assert (ran.code, "b/core.py::test_one" in ran.out) == (0, True)


def test_paths_may_overlap_and_the_narrowest_gives_the_limits(run):
    paths = {"tests": 7, "tests/test_a.py": 6, "tests/test_a.py::test_one": 5}
    config("".join(f'[[pytest]]\npath = "{path}"\ntolerance = "{n}00%"\n' for path, n in paths.items()))
    write({"tests/test_a.py": ONE + ONE.replace("one", "one_more")})
    assert run().code == 0
    settings, results = load_config(None), [load_results(Path("speed-stats.json"))]
    judged = judge(results, expected_cases(settings, "cpu", results), settings)
    assert {case.name.partition("::")[2]: case.step_time.tolerance for case in judged.cases} == {
        "test_one": 5,
        "test_one_more": 6,
    }


@pytest.mark.parametrize(
    ("path", "tolerances"),
    [
        (".", {"test_one": 5, "test_more": 7, "test_other": 9}),
        ("tests/", {"test_one": 5, "test_more": 7}),
        ("tests/test_a.py", {"test_one": 5, "test_more": 7}),
        ("tests/test_a.py::test_more", {"test_more": 7}),
        ("tests_too", {"test_other": 9}),
    ],
)
def test_a_test_keeps_its_limits_whichever_path_is_asked_for(run, cli, monkeypatch, path, tolerances):
    paths = {"tests": 7, "tests/test_a.py::test_one": 5}
    config(LOOSE, *(f'[[pytest]]\npath = "{path}"\ntolerance = "{n}00%"' for path, n in paths.items()))
    write({"tests/test_a.py": ONE + ONE.replace("one", "more")})
    write({"tests_too/test_b.py": ONE.replace("one", "other")})
    assert run(f"--pytest={path}").code == 0
    shown = []
    monkeypatch.setattr("bot.cli.reporting.show", lambda judged, *_: shown.extend(judged.cases) or 0)
    cli("report", "speed-stats.json")
    assert {case.name.partition("::")[2]: case.step_time.tolerance for case in shown} == tolerances


def test_a_path_may_lie_outside_the_folder_of_pytests_config(run):
    write({"one/pytest.ini": "[pytest]", "one/test_a.py": ONE, "two/test_b.py": ONE})
    ran = run("--pytest=one", "--pytest=two")
    assert (ran.code, timed()) == (0, ["test_a.py::test_one", "../two/test_b.py::test_one"])


def test_a_test_that_cannot_be_timed_says_why_and_logs_are_not_kept(run, monkeypatch):
    monkeypatch.setattr("bot.measure.accidents.TRIES", 1)
    write(
        {
            "test_odd.py": """
                import logging, os, pytest
                def test_once(benchmark): benchmark.pedantic([1].pop, rounds=1)
                def test_exits(benchmark): pytest.exit("bye")
                def test_late(benchmark): benchmark(pytest.skip, "no")
                @pytest.mark.parametrize("pid", [os.getpid()])
                def test_id(benchmark, pid): benchmark(int)
                def test_logs(benchmark, caplog):
                    benchmark(logging.getLogger("toy").warning, "hello")
                    assert caplog.messages == ["hello"]
            """
        }
    )
    run("--pytest=.")
    causes = {name[18:].partition("[")[0]: case.failures.get("head") for name, case in measured().items()}
    assert causes.pop("logs") is None
    said = {"once": "pass `setup`", "exits": "pytest.exit: bye", "late": "too late: no", "id": "fixed `ids`"}
    assert {name: failure.cause[-len(said[name]) :] for name, failure in causes.items()} == said


class TestInstalled:
    pytestmark = REAL

    @pytest.mark.parametrize("old", [False, True])
    def test_pytest_is_installed_beside_a_wheel(self, run, old):
        python = oldest_python() if old else "{}.{}".format(*sys.version_info)
        tag = "cp" + python.replace(".", "")
        name = f"toy-1-{tag}-{tag}{'m' * (python == '3.7')}-linux_x86_64.whl"
        head, base = (wheel(f"../{side}", name, {"toy/__init__.py": f"SIDE = {side!r}"}) for side in "hb")
        write({"tests/__init__.py": "", "tests/test_a.py": ONE, "toy/__init__.py": "raise SystemError"})
        ran = run("--pytest=tests", head=head, base=base)
        assert (ran.code, timed()) == (0, ["tests/test_a.py::test_one"])
        assert set(load_results(Path("speed-stats.json")).sides) == {"head", "base"}

    def test_the_checkout_never_stands_in_for_a_package_that_one_wheel_lacks(self, run):
        has = wheel("../has", "dist-1-py3-none-any.whl", {"toy/__init__.py": "SIDE = ''"})
        lacks = wheel("../lacks", "dist-1-py3-none-any.whl")
        write({"test_a.py": ONE, "toy/__init__.py": "SIDE = ''"})
        assert run("--pytest=.", head=has, base=lacks).verdicts == {"test_a.py::test_one": "new"}
        lost = run("--pytest=.", head=lacks, base=has)
        assert (lost.code, "this build has no module 'toy'" in lost.out) == (2, True)
