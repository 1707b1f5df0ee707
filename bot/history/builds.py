"""Lays a series' runs out along the builds that they compare."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.history.grouping import Recorded
from bot.stats.launches import Flags, Floats


@dataclass(frozen=True)
class Builds:
    """An unchanged build is the one before it. A base that was not recorded is a build with no run."""

    of_run: NDArray[np.int_]
    timed: Flags  # For each run. The others are for each build.
    shared: Flags  # Whether its base is that of the build before.
    blind: Flags  # Whether its base is an older build, so that the change says nothing of this one alone.

    def spread(self, figures: Floats) -> Floats:
        """From a figure for each run to one for each build."""
        spread = np.full(len(self.shared), np.nan)
        spread[self.of_run[self.timed]] = figures[self.timed]
        return spread

    def alike(self, settings: list[object]) -> Flags:
        """Whether each build was measured as the one before. A setting of None is not known."""
        alike, last = np.arange(len(self.shared)) > 0, None
        for build, setting in zip(self.of_run.tolist(), settings, strict=True):
            if setting is not None and setting != last:
                alike[build], last = False, setting
        return alike


def lay_out(runs: list[Recorded]) -> Builds:
    built: dict[str, int] = {}
    kinds: list[str] = []
    last_base = None
    for entry, figures in runs:
        base, kind = entry.base_commit, "next"
        if figures.seconds and not figures.changes:
            base, kind = last_base, "shared"
        elif base and kinds and built.get(base) != len(kinds) - 1:
            if base == last_base:
                kind = "shared"
            elif base in built:
                kind = "blind"
            else:
                kinds.append("unrecorded")
        if figures.seconds or not kinds:
            kinds.append(kind)
            last_base = base
        built[entry.commit] = len(kinds) - 1
    timed = np.array([bool(figures.seconds) for _, figures in runs])
    return Builds(
        np.array(list(built.values())), timed, np.array(kinds) == "shared", np.array(kinds) == "blind"
    )
