"""A range of real commits, built and run. The workload reports a number, so that no timing decides."""

from pathlib import Path

import pytest

from benchmarks.bisecting import Plan, package

WORKLOAD = """
import tally

def build(framework, params):
    def step():
        framework.report("hits", 80 if tally.REVISION >= 5 else 100, better="higher")
    return step
"""


@pytest.mark.frameworks
def test_it_names_the_commit_beyond_one_that_crashes_and_one_that_does_not_build(cli):
    arguments, culprit = package(Plan(builds=7, slowdown=0, culprit=5, crashes=3, unbuildable=1), Path.cwd())
    Path("workload.py").write_text(WORKLOAD)
    with Path("config.toml").open("a") as config:
        config.write('tolerance = "100%"\n')
    ran = cli("bisect", *arguments)
    assert (ran.code, ran.out.splitlines()[-1]) == (0, f"The first slow build is {culprit}")
    assert "the workload's hits in total is worse by 25.0%" in ran.out
    assert ("Cannot measure build 4 of 7" in ran.err, "Cannot measure build 2 of 7" in ran.err) == (
        True,
        True,
    )
