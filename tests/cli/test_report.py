import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot.cli import exit_code
from tests.support.files import case, case_table, config, results


def verdicts(ran):
    return {each["name"]: each["verdict"] for each in json.loads(ran.out)["cases"]}


@pytest.mark.parametrize(
    ("asked_for", "errors"),
    [([["a"]], ""), ([["a"], ["b"]], ""), ([["a", "b"]], "b"), ([[]], "bc"), ([["a"], []], "c")],
    ids=["one case", "two runs", "a shard is missing", "the whole suite", "one run was of the whole suite"],
)
def test_report_expects_the_cases_that_were_asked_for(cli, asked_for, errors):
    config(*map(case_table, "abc"))
    files = [
        results(case(name), file=f"{name}.json", asked_for=asked)
        for name, asked in zip("ab", asked_for, strict=False)
    ]
    found = verdicts(cli("report", *files, "--format=json"))
    assert [name for name, verdict in found.items() if verdict == "error"] == list(errors)


def test_run_records_what_was_asked_for(cli):
    config(*map(case_table, "abc"))
    sides = ["--head=oneflow==0.9.0", "--reference=none", "--device=cpu"]
    # This shard is empty, so nothing is installed.
    cli("run", *sides, "--case=b", "--shard=2/2", "--out=out.json")
    assert json.loads(Path("out.json").read_text())["asked_for"] == ["b"]


@pytest.mark.parametrize(
    ("data", "tool"),
    [
        ({"machine_info": {}, "benchmarks": [], "version": "4.0.0"}, "pytest-benchmark"),
        ({"context": {}, "benchmarks": []}, "Google Benchmark"),
        ({"version": "1.0", "benchmarks": []}, "pyperf"),
        ({"results": []}, "hyperfine"),
        ([{"name": "a", "unit": "ms", "value": 1}], "github-action-benchmark"),
        ({"name": "a", "version": "1"}, "another tool"),
    ],
)
def test_another_tools_json_is_named(cli, data, tool):
    Path("other.json").write_text(json.dumps(data))
    ran = cli("report", "other.json")
    assert ran.code == 2
    assert f"other.json: this looks like the JSON of {tool};" in ran.err


@pytest.mark.parametrize("form", ["markdown", "table", "html"])
def test_a_closed_pipe_ends_quietly(cli, form):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "bot", "report", results(), "--format", form]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (141, b"")


def test_another_broken_pipe_is_an_error():
    def command():
        raise BrokenPipeError("to a worker")

    assert exit_code(command) == 2
