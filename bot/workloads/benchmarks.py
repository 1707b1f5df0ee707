"""Tests that use the `benchmark` fixture of pytest-benchmark or pytest-codspeed.

One case stands for all the tests under a path, until a build has collected them. Then each is a case.
"""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from bot.errors import InputError
from bot.model.fields import Model, Name
from bot.workloads.kind import WorkloadKind

WORKLOAD = "pytest"


class BenchmarksParams(Model):
    path: Name = Field(description="A folder, a file or FILE::TEST, as pytest takes it.")


class Benchmarks(WorkloadKind):
    module = "benchmarks"
    params = BenchmarksParams
    names = (WORKLOAD,)
    # Tests import the fixture's type from either plugin.
    tools = ("pytest>=7,<10", "pytest-benchmark>=4,<6", "pytest-codspeed")
    built_in = False
    collected = True
    times_set_up = True
    imports_its_package = True
    named_by_case = True

    def uncollected(self, params: Mapping[str, Any]) -> str | None:
        return params.get("path")

    def mode(self, params: Mapping[str, Any]) -> Hashable:
        """The test's function, whatever its parameters."""
        return str(params.get("test")).partition("[")[0]


def locate_tests(path: str, config_folder: Path) -> str:
    """The path from the root of the file system, with any `::TEST` that it ends in."""
    file, colons, test = path.partition("::")
    folders = Path(), config_folder
    places = dict.fromkeys(os.path.abspath(folder / os.path.expanduser(file)) for folder in folders)  # noqa: PTH100, PTH111
    for place in places:
        if os.path.exists(place):  # noqa: PTH110
            return place + colons + test
    raise InputError(
        f"There are no tests at {' or '.join(places)}. "
        "Give their folder or file, from the current folder or from the config's."
    )
