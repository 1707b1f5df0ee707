import json
from pathlib import Path

import pytest

from bot.doctor.examine import CHECKS


@pytest.fixture
def doctor(cli, monkeypatch):
    """Runs the command with the named checks only, and gives them from its file as `.checks`."""

    def run(head, names, *options):
        chosen = names if isinstance(names, dict) else {name: CHECKS[name] for name in names}
        monkeypatch.setattr("bot.doctor.examine.CHECKS", chosen)
        ran = cli("doctor", f"--head={head}", *options)
        ran.file = json.loads(Path("doctor.json").read_text())
        ran.checks = {check["name"]: check for check in ran.file["checks"]}
        ran.statuses = {name: check["status"] for name, check in ran.checks.items()}
        return ran

    return run
