"""The table of frameworks, read from `frameworks.toml`. Their adapters are in `bot.worker.frameworks`."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

PINS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
# In the config's table of requirements, the key of those that are not for one framework.
EVERY_BUILD = "all"


class FrameworkRow(NamedTuple):
    title: str
    # The compiled module by which a built source tree is known.
    extension: str
    # The rest are requirements.
    companions: Sequence[str] = ()
    from_source: Sequence[str] = ()
    vision: Sequence[str] = ()
    # What its builds link to without declaring it, and without looking for it beside themselves.
    cuda_libraries: Sequence[str] = ()
    # What a wheel would declare, for a source tree.
    tree_needs: Sequence[str] = ()
    # Environment variables: how the names of its own start, and those that workers get, always and on a CPU.
    variable_prefixes: Sequence[str] = ()
    variables: Mapping[str, str] = {}
    cpu_variables: Mapping[str, str] = {}

    def vision_for(self, release: str | None) -> Sequence[str]:
        return next((pin["vision"] for pin in PINS["reference"] if pin["release"] == release), self.vision)


FRAMEWORKS = {name: FrameworkRow(**row) for name, row in PINS["framework"].items()}
