"""What the author of a plain package is told who leaves out --head."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def project(isolated):
    Path("pyproject.toml").write_text('[project]\nname = "tidy"')
    Path("benchmarks").mkdir()


def test_oneflow_is_not_installed_for_its_tests(cli):
    ran = cli("run", "--pytest=benchmarks", "--device=cpu", "--cache=cache")
    assert (ran.code, "add --head ." in ran.err, list(Path("cache").glob("*"))) == (2, True, [])


def test_the_list_says_how_to_see_the_tests(cli):
    ran = cli("run", "--pytest=benchmarks", "--device=cpu", "--list")
    assert (ran.code, "--head ." in ran.err) == (0, True)
    assert "--head" not in cli("run", "--device=cpu", "--list").err
