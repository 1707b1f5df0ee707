from pathlib import Path

import pytest

from tests.support.files import config


@pytest.fixture
def index(tmp_path_factory, monkeypatch):
    """A folder that is the only source of packages, and an empty cache."""
    folder = tmp_path_factory.mktemp("index")
    settings = tmp_path_factory.mktemp("uv") / "uv.toml"
    settings.write_text(f'no-index = true\nfind-links = ["{folder}"]\n')
    monkeypatch.setenv("UV_CONFIG_FILE", str(settings))
    monkeypatch.setenv("SPEED_STATS_CACHE", str(tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture
def own_case():
    """Writes a config with one case, whose step is `pkg.step`."""

    def write(run=""):
        Path("bench.py").write_text("import pkg\ndef case(framework, params):\n    return pkg.step\n")
        case = '[[case]]\nname = "step"\nworkload = "bench.py:case"'
        config(f"[run]\n{run}\n{case}")

    return write
