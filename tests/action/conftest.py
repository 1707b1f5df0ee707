import json
import re
from dataclasses import dataclass

import pytest

from bot.action.__main__ import main
from tests.action.engine import running_engine


@dataclass
class Step:
    code: int
    log: str
    outputs: dict
    summary: str


class Runner:
    """What the Actions runner gives the step that runs the bot, and what it reads back."""

    def __init__(self, hub, folder):
        self.hub = hub
        self.temp = folder / "runner"
        self.temp.mkdir()

    def variables(self, event_name, payload, inputs, **more):
        files = {"GITHUB_OUTPUT": self.temp / "output", "GITHUB_STEP_SUMMARY": self.temp / "summary"}
        for file in files.values():
            file.write_text("")
        given = json.dumps({name.replace("_", "-"): str(value) for name, value in inputs.items()})
        ours = {"GITHUB_ACTIONS": "true", "RUNNER_TEMP": self.temp, "SPEED_STATS_INPUTS": given}
        return self.hub.env(event_name, payload, self.temp, **files, **ours, **more)

    def step(self, code, log):
        written = re.findall(r"^(\S+)<<(\w+)\n(.*?)\n\2$", (self.temp / "output").read_text(), re.M | re.S)
        outputs = {name: value for name, _, value in written}
        return Step(code, log, outputs, (self.temp / "summary").read_text())


@pytest.fixture
def runner(hub, tmp_path):
    return Runner(hub, tmp_path)


@pytest.fixture
def action(runner, waits, monkeypatch, capsys):
    """Runs the action's own step, in this process."""

    def run(event_name, payload, variables=None, **inputs):
        with monkeypatch.context() as patch:
            for name, value in runner.variables(event_name, payload, inputs, **variables or {}).items():
                patch.setenv(name, value)
            code = main()
        return runner.step(code, "".join(capsys.readouterr()))

    return run


@pytest.fixture(scope="session")
def engine():
    with running_engine() as engine:
        yield engine
