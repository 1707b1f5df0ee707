"""`bisect --pytest`, with the real pytest. A slow build takes more memory, so that no timing decides."""

import sys
from pathlib import Path

from bot.config.benchmarks import with_files_of
from bot.config.schema import load_config
from testbed.planting import with_startup_code
from tests.support.files import config

TEST = """
import pytest, toy

@pytest.mark.parametrize("size", [1])
def test_old(benchmark, size):
    benchmark(len, toy.HELD)
"""


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_another_file_that_only_the_newest_build_can_import_hides_nothing(cli, monkeypatch):
    monkeypatch.setattr("bot.measure.pace.TURN_SECONDS", 0.001)
    monkeypatch.setattr("bot.measure.pace.SAMPLE_SECONDS", 0.001)
    config('[gate]\ntolerance = "900%"\n[[pytest]]\npath = "benchmarks"')
    # Given this folder alone, pytest would take it for its root, and name the test otherwise.
    write("benchmarks/old one/pytest.ini")
    write("benchmarks/old one/test_old.py", TEST)
    write("benchmarks/test_new.py", "from toy import new\ndef test_new(benchmark): benchmark(new)\n")
    builds = [with_startup_code(Path(sys.executable), "", Path.cwd()) for _ in range(3)]
    for number, python in enumerate(builds):
        code = f"HELD = b'x' * {80_000_000 * (number > 0)}\n" + "new = int\n" * (number == 2)
        write(python.parent / "toy.py", code)
    ran = cli("bisect", *map(str, builds), "--device=cpu", "--case=*::test_old*")
    assert ran.out.splitlines()[-1] == f"The first slow build is {builds[1]}", ran.err
    assert "benchmarks/old one/test_old.py::test_old[1]" in ran.out


def test_the_files_of_all_the_tests_that_are_followed_are_kept_with_their_tolerance():
    config('[[pytest]]\npath = "a"\ntolerance = "7%"\n[[pytest]]\npath = "b"')
    tests = ["a/in/test_1.py::test", "a/in/test_2.py::test", "a/test_3.py::test", "b/test_4.py::test"]
    for test in tests:
        write(test.partition("::")[0])
    (case,) = with_files_of(load_config(None), {"a": tests[:3], "b": tests[3:]}, tests[:2]).cases
    assert (case.uncollected, case.own_tests(), case.tolerance) == ("a", str(Path("a/in").absolute()), 0.07)
