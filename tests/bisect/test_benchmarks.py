"""`bisect --pytest`, with the real pytest."""

import sys
from pathlib import Path

from bot.bisect.line import line_of
from bot.bisect.search import Gap
from bot.cli.arguments import build_parser
from bot.cli.bisect import Comparer
from bot.config.benchmarks import with_files_of
from bot.config.schema import load_config
from bot.render.reproduce import Reproducer
from testbed.planting import with_startup_code
from tests.support.files import config

TEST = """
import pytest, toy

@pytest.mark.parametrize("size", [1])
def test_old(benchmark, size):
    benchmark(len, toy.__name__)
"""


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_another_file_that_only_the_newest_build_can_import_hides_nothing(monkeypatch):
    monkeypatch.setattr("bot.measure.pace.TURN_SECONDS", 0.001)
    monkeypatch.setattr("bot.measure.pace.SAMPLE_SECONDS", 0.001)
    config('[gate]\ntolerance = "900%"')
    # Given this folder alone, pytest would take it for its root, and name the test otherwise.
    write("benchmarks/old one/pytest.ini")
    write("benchmarks/old one/test_old.py", TEST)
    write("benchmarks/test_new.py", "from toy import new\ndef test_new(benchmark): benchmark(new)\n")
    builds = [with_startup_code(Path(sys.executable), "", Path.cwd()) for _ in range(3)]
    for python, code in zip(builds, ["", "", "new = int"], strict=True):
        write(python.parent / "toy.py", code)
    arguments = build_parser().parse_args(
        ["bisect", *map(str, builds), "--device=cpu", "--pytest=benchmarks"]
    )
    comparer = Comparer(arguments, load_config(None), line_of(arguments.builds))
    name = "benchmarks/old one/test_old.py::test_old[1]"
    comparer.follow([name], comparer.run(Gap(0, 2), launches=3).sources[0].collected)
    run = comparer.run(Gap(0, 1), launches=3)
    (case,) = run.cases
    assert (case.name, len(case.result.shared("head", "base")) >= 3) == (name, True)
    assert "--pytest=benchmarks" in Reproducer(run).of(case).run.split()


def test_the_files_of_all_the_tests_that_are_followed_are_kept_with_their_tolerance():
    config('[[pytest]]\npath = "a"\ntolerance = "7%"\n[[pytest]]\npath = "b"')
    tests = ["a/in/test_1.py::test", "a/in/test_2.py::test", "a/test_3.py::test", "b/test_4.py::test"]
    for test in tests:
        write(test.partition("::")[0])
    (case,) = with_files_of(load_config(None), {"a": tests[:3], "b": tests[3:]}, tests[:2]).cases
    assert (case.uncollected, case.own_tests(), case.tolerance) == ("a", str(Path("a/in").absolute()), 0.07)
