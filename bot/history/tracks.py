"""Reads the steps, the standing and the drift of one metric off its fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bot.history.builds import Builds
from bot.history.evidence import Evidence
from bot.history.fit import Fit
from bot.history.grouping import Recorded
from bot.history.noise import UNKNOWN
from bot.history.series import Change, Signal
from bot.stats.launches import Floats

# Drift is counted from the best of this many latest commits.
WINDOW = 100
# In errors: how far from zero it must be. Its steps are proven already, but they may cancel.
SURE = 3.0


@dataclass(frozen=True)
class Findings:
    standing: list[float | None]
    steps: list[Change]
    drift: Change | None


@dataclass(frozen=True)
class Course:
    """What all metrics of a series share."""

    runs: list[Recorded]
    builds: Builds
    accepted: int  # Losses count only after this run, or from the start if it is -1.

    def find(
        self, evidence: dict[Signal, Evidence], tolerance: float, shown: Callable[[Floats], Floats]
    ) -> Findings:
        """`shown` turns a fitted figure into a change, in the terms of the tolerance."""
        known = {signal: each.variance < UNKNOWN for signal, each in evidence.items()}
        if not any(flags.any() for signal, flags in known.items() if signal != "time"):
            return Findings([None] * len(self.runs), [], None)
        fit, of_run = Fit(list(evidence.values())), self.builds.of_run

        def change(first: int, last: int, size: float, error: float, newest: int | None = None) -> Change:
            start, end = np.searchsorted(of_run, [first, last]).tolist()
            # A build with no run has no figures: the levels on both sides of it tell.
            seen = (
                signal
                for signal, flags in known.items()
                if (flags[first : last + 1] if signal == "base" else flags).any()
            )
            low, middle, high = shown(np.array([size - error, size, size + error])).tolist()
            return Change(
                index=start,
                commit=self.runs[start].entry.commit,
                previous=self.runs[start - 1].entry.commit if start else self.runs[0].entry.base_commit,
                last=self.runs[end].entry.commit,
                commits=(newest or end) - start + 1,
                change=middle,
                error=(high - low) / 2,
                signal=next(seen, "time"),
            )

        steps = [change(at.start, at.start + at.width - 1, size, error) for at, size, error in fit.changes]
        standing = fit.standing()
        oldest = max(self.accepted, len(self.runs) - 1 - WINDOW)
        first = int(of_run[oldest]) if oldest >= 0 else -1
        recent = np.r_[0, standing][first + 1 :]
        # The latest of the best builds, so that a loss which was reverted is not named.
        best = first + int(np.flatnonzero(recent <= recent.min() + 1e-9)[-1])
        lost, error = fit.since(best)
        drift = None
        if lost > SURE * error and shown(np.array(lost)) > tolerance:
            reached = best + 1 + int(np.argmax(standing[best + 1 :] >= standing[-1] - 1e-9))
            drift = change(best + 1, reached, lost, error, len(self.runs) - 1)
        return Findings(shown(standing[of_run]).tolist(), steps, drift)
