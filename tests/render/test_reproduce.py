"""The command that a report gives, as a shell reads it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import case, config, results

CRASH = {"launches": [], "failures": {"head": {"cause": "killed"}}}
HEAD = {"builds": {"head": {"given": "dist"}}}


def command_in(comment):
    return re.search(r"^Reproduce:.*\n\n(`+)text\n((?s:.*?))\n\1$", comment, re.MULTILINE)[2]


def pasted(command, **variables):
    """Prints the arguments that speed-stats would get, each ended by a NUL."""
    script = f"speed-stats() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    return subprocess.run(["bash", "-c", script], env=os.environ | variables, capture_output=True)


@pytest.mark.parametrize(
    "name",
    [
        "--head=x",
        "t.py::test[a b-'$(echo x)';!]",
        "a\nb\x1b[31m\u202e",
        "two  spaces ##[x] \\' é\ufe0f",
        "`" * 20,
    ],
)
def test_a_name_reaches_the_command_as_it_is_from_every_form(cli, name):
    file = results(case(name, **CRASH), invocation=HEAD)
    command = command_in(cli("report", file).out)
    assert command.isprintable()
    assert pasted(command).stdout.decode().split("\0") == ["run", "--head=dist", f"--case={name}", ""]
    assert f"  {command}" in cli("report", file, "--format=table").out.splitlines()


def test_a_variable_or_a_build_that_is_not_set_stops_the_command(cli):
    file = results(case(**CRASH), invocation={"builds": {"head": {}}, "env": ["TASK"]})
    command = command_in(cli("report", file).out)
    for given, said in ({"TASK": "1"}, b"HEAD_BUILD: set it"), ({"HEAD_BUILD": "x"}, b"TASK: set it"):
        done = pasted(command, **given)
        assert (done.stdout, said in done.stderr) == (b"", True)
    assert b"--head=a b\0--env=TASK=* 1\0" in pasted(command, HEAD_BUILD="a b", TASK="* 1").stdout


def test_a_variables_name_cannot_be_shell(cli):
    assert cli("report", results(case(**CRASH), invocation={"env": ["A}$(id)"]})).code == 2


def test_run_gives_what_was_typed_and_report_repeats_it(cli, monkeypatch):
    monkeypatch.setenv("NCCL_ALGO", "hunter2")
    Path("bench.py").write_text("def case(framework, params):\n    raise ValueError\n")
    config('[[case]]\nname = "step"\nworkload = "bench.py:case"').rename("own.toml")
    Path("pictures").mkdir()
    typed = [
        *(f"--head={sys.executable}", "--reference=none", "--config=own.toml", "--images=pictures"),
        *("--cache=kept", "--device=cpu", "--budget=0.5s", "--min-launches=4", "--env=TASK=hunter2"),
    ]
    ran = cli("run", *typed)
    command = command_in(ran.out)
    assert pasted(command, TASK="hunter2").stdout.decode().split("\0") == ["run", *typed, "--case=step", ""]
    assert "NCCL_ALGO" in ran.out.partition("The run also took")[2]
    assert "hunter2" not in ran.out + Path("speed-stats.json").read_text()
    assert command_in(cli("report", "speed-stats.json").out) == command
