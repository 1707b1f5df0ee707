"""Configures pytest as the project does, less what would select, watch or report on the tests."""

from __future__ import annotations

import argparse
from typing import Any

import pytest
from _pytest.config import _prepareconfig

# Plugins that would end a frozen test, slow it, shuffle it, or bring a `benchmark` fixture of their own.
_UNWANTED = ("timeout", "faulthandler", "warnings", "pytest_cov", "xdist", "randomly", "codspeed")
# The project's other plugins may not be installed.
_LENIENT = ("required_plugins=", "strict_markers=false", "strict_config=false")
# The options of the project's `addopts` that are kept, since they say how its tests are found and imported.
_KEPT = ("-p", "-o", "--override-ini", "--import-mode", "--ignore", "--ignore-glob", "--deselect")


def configured(paths: list[str], scratch: str, plugin: object) -> pytest.Config:
    """All that pytest writes goes to `scratch`."""
    real_getini = pytest.Config.getini

    def getini(config: pytest.Config, name: str) -> Any:
        return _kept(real_getini(config, name)) if name == "addopts" else real_getini(config, name)

    pytest.Config.getini = getini  # type: ignore[method-assign,assignment]
    arguments = [
        *("--capture=no", "--tb=short", "--color=no", "-qq"),
        *(f"--basetemp={scratch}/pytest", f"--benchmark-storage=file://{scratch}/benchmarks"),
        *(word for name in _UNWANTED for word in ("-p", f"no:{name}")),
        *(f"--override-ini={each}" for each in (*_LENIENT, "log_file=", f"cache_dir={scratch}/cache")),
    ]
    config = _prepareconfig([*arguments, *paths], [plugin])
    config._do_configure()
    return config


def _kept(addopts: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in _KEPT:
        parser.add_argument(option, dest=option, action="append", default=[])
    given = vars(parser.parse_known_args(addopts)[0])
    given["-p"] = [name for name in given["-p"] if not any(each in name for each in _UNWANTED)]
    switches = [word for word in addopts if word == "--benchmark-disable-gc"]
    return switches + [word for option in _KEPT for value in given[option] for word in (option, value)]
