"""action.yml, the code behind it, the command line, the examples and the docs say the same."""

import json
import re
import tomllib

import pytest
import yaml

from bot.action.inputs import COMMANDS, SHARED, read_inputs
from bot.cli.arguments import build_parser
from bot.config.schema import Config
from bot.errors import InputError
from testbed.hub import events
from tests.support.files import ROOT, case_table, config
from tests.support.wheels import wheel

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = {
    f"{path.parent.name}/{path.name}": yaml.safe_load(path.read_text())
    for path in ROOT.glob("examples/*/*.yml")
}
JOBS = {
    f"{file} {name}": job for file, workflow in WORKFLOWS.items() for name, job in workflow["jobs"].items()
}
VALUES = {"pr": "7", "commit": "a" * 40, "stage": "labels", "skip": "--help", "url": "--help"}


def taken_by(command):
    return {*SHARED, *(field.alias for field in COMMANDS[command].model_fields.values())}


def documented(heading):
    """The second cell of each row of that section's table, by the name in its first."""
    section = (ROOT / "docs/action.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `([\w-]+)` \| (.*?) \|", section, re.MULTILINE))


def our_steps(job):
    return [step["with"] for step in job["steps"] if step.get("uses", "").startswith("OWNER/speed-stats@")]


def test_every_input_is_declared_used_and_documented_with_its_commands():
    users = {name: [each for each in COMMANDS if name in taken_by(each)] for name in ACTION["inputs"]}
    assert set(users) == set().union(*map(taken_by, COMMANDS))
    assert documented("Inputs") == {
        name: "all" if commands == list(COMMANDS) else ", ".join(commands) for name, commands in users.items()
    }
    assert list(documented("Commands")) == list(COMMANDS)
    assert ACTION["inputs"]["command"]["description"].partition(";")[0].split(", ") == list(COMMANDS)


def test_every_output_is_set_declared_and_documented():
    source = "".join(path.read_text() for path in ROOT.glob("bot/**/*.py"))
    read = re.findall(r"steps\.bot\.outputs\.([\w-]+)", (ROOT / "action.yml").read_text())
    assert set(re.findall(r'set_output\(\s*"([\w-]+)"', source)) == set(read)
    assert list(documented("Outputs")) == list(ACTION["outputs"])
    assert all(f".{name} " in output["value"] for name, output in ACTION["outputs"].items())


@pytest.mark.parametrize("command", ["publish", "ci-failed", "docs-preview"])
def test_the_inputs_are_the_command_lines_options(command):
    given = {name: VALUES.get(name, "x") for name in taken_by(command) - set(SHARED)}
    parsed = vars(
        build_parser().parse_args(read_inputs(json.dumps(given | {"command": command})).command_line())
    )
    assert {name: str(value) for name, value in parsed.items() if name not in ("handler", "results")} == given


@pytest.mark.parametrize("name", JOBS)
def test_an_example_job_keeps_to_its_side_of_the_trust_boundary(name):
    job = JOBS[name]
    commands = [
        inputs.get("command", "follow" if "workflow" in inputs else "measure") for inputs in our_steps(job)
    ]
    for command, inputs in zip(commands, our_steps(job), strict=True):
        assert set(inputs) <= taken_by(command)
        if command == "check-config":
            assert (job["runs-on"], job["permissions"]) == ("ubuntu-latest", {"contents": "read"})
        elif "command" in inputs:
            assert job["steps"][0]["with"]["ref"] == "${{ github.event.repository.default_branch }}"
    if "measure" in commands:
        assert name.split()[1].startswith(Config().gate.job)
        assert set(job["permissions"].values()) == {"read"}
    elif "write" in job.get("permissions", {}).values():
        assert job["runs-on"] == "ubuntu-latest"
        others = [step for step in job["steps"] if not step.get("uses", "").startswith("actions/upload-")]
        assert len(others) == len(our_steps(job))


def test_history_records_the_runs_artifacts_on_the_data_branch():
    inputs = read_inputs(json.dumps({"command": "history", "suite": "a100", "dashboard": "--help"}))
    parsed = build_parser().parse_args(inputs.command_line())
    assert (parsed.remote, parsed.record, parsed.suite, str(parsed.dashboard)) == ("", [], "a100", "--help")


def test_no_concurrency_group_can_drop_a_run_of_the_history():
    workflow = WORKFLOWS["history/speed-stats.yml"]
    assert not [part for part in (workflow, *workflow["jobs"].values()) if "concurrency" in part]


def test_the_examples_watch_workflows_that_exist():
    # YAML 1.1 reads the key `on` as true.
    watched = {
        name
        for each in WORKFLOWS.values()
        for name in each[True].get("workflow_run", {}).get("workflows", [])
    }
    assert watched == {WORKFLOWS[f"workflows/{file}.yml"]["name"] for file in ("ci", "speed-stats-config")}


def test_the_config_in_oneflows_page_is_valid():
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/oneflow.md").read_text(), re.DOTALL)
    config = Config.model_validate(tomllib.loads("\n".join(blocks)))
    assert config.gate.enforce_label == "need-pass-speed-test"
    assert [suite.path for suite in config.pytest] == ["vision/benchmark"]


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"command": "run"}, "Set `command` to one of measure"),
        ({"command": "publish", "budget": "1min"}, "publish does not take budget"),
        ({"command": "resolve", "pr": "#7"}, "pr: .* write only its digits"),
        ({"suite": "results"}, "choose another"),
        ({"command": "docs-preview", "url": ""}, "url: Field required"),
        ({"command": ""}, "Nothing says what to do"),
        ({"command": "follow"}, "set workflow to"),
        ({"command": "", "workflow": "CI"}, "such as ci.yml"),
        ({"command": "", "workflow": "ci.yml", "head": "dist"}, "follow does not take head"),
        ({"head": ""}, "either head or head-artifact"),
        ({"base": "a", "base-artifact": "b"}, "not both"),
        ({"shard": "3/2"}, "no shard 3/2"),
        ({"budget": "10"}, "not a number with a unit"),
        ({"env": "A=1\nB"}, r"env\[1\]: write it like NAME=VALUE"),
        ({"container": "false", "image": "x"}, "need the container"),
    ],
)
def test_a_wrong_input_is_named(inputs, said):
    given = inputs if "command" in inputs else {"command": "measure", "head": "dist"} | inputs
    with pytest.raises(InputError, match=said):
        read_inputs(json.dumps(given))


def test_a_wrong_input_is_an_annotation(action, pr):
    step = action("pull_request", events.pull_request(pr), command="measure", shard="0/1", head="dist")
    assert step.code == 2
    assert step.log.startswith(
        "::error::speed-stats: The inputs of measure are wrong: shard: write it like 2/4"
    )


@pytest.mark.parametrize(("tolerance", "code"), [('"5%"', 0), ("5", 2)])
def test_check_config_needs_no_gpu_and_no_request(action, hub, pr, tolerance, code):
    config(f'[gate]\ntolerance = {tolerance}\n[run]\ndevice = "cuda"')
    assert action("pull_request", events.pull_request(pr), command="check-config").code == code
    assert hub.requests == []


@pytest.mark.parametrize(
    ("footer", "code"),
    [
        ("{{ reprot.rows }}", 2),
        ("{% if verdict == 'unsure' %}{{ report.sumary }}{% endif %}", 2),
        ("{% for each in report.findings if each.where %}{{ each.where.place }}{% endfor %}", 2),
        ("{{ report.findings[0].names }}", 2),
        ("{% if verdict == 'fail' %}{{ report.findings[0].names }}{% endif %}", 0),
        (
            "{{ (report.rows | selectattr('name', 'eq', 'own') | first).name if report.rows }}",
            0,
        ),
    ],
)
def test_check_config_renders_the_template(action, cli, pr, footer, code):
    template = f'{{% extends "comment.md.j2" %}}{{% block footer %}}{footer}{{% endblock %}}'
    config('[comment]\ntemplate = "own.j2"', case_table("own")).with_name("own.j2").write_text(template)
    step = action("pull_request", events.pull_request(pr), command="check-config")
    assert (step.code, "own.j2" in step.log) == (code, bool(code))
    assert cli("run", "--list", "--format=json").code == code


def test_run_goes_on_with_the_built_in_template(cli):
    config('[comment]\ntemplate = "own.j2"', case_table()).with_name("own.j2").write_text("{{ reprot }}")
    ran = cli("run", "--head", wheel(), "--base", wheel(), "--reference=none", "--device=cpu")
    assert (ran.code, "unchanged" in ran.out, "reprot" in ran.err) == (0, True, True)
