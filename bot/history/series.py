"""What following the history produces. Names and versions come from results: escape them.

A change is a fraction, and above zero is worse: 0.05 is 5% slower. An `absolute` track's is in its unit.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

# What tells a finding from a slower machine: the change against base, the relative speed, or nothing.
Signal = Literal["base", "reference", "time"]
STEP_LABEL = "Time a step"


@dataclass(frozen=True, slots=True)
class Point:
    """One case at one commit."""

    commit: str  # The full SHA.
    date: datetime  # Of the commit, in UTC.
    seconds: float | None  # Head's time a step. None where the build was unchanged, and so not timed.
    change: float | None  # As measured against this commit's base. None without one.
    chained: float | None  # The standing: all steps so far. None with neither a base nor a reference.
    relative_speed: float | None  # Reference time / head time: higher is better. None without a reference.
    reference: str | None  # As "torch 1.13.1". Relative speeds compare only while this stays the same.


@dataclass(frozen=True)
class Change:
    """A step or a drift: what some commits in a row changed together, beyond noise."""

    index: int  # Into `Series.points`.
    commit: str  # The first that has some of the change.
    previous: str | None  # The one recorded before it. For the first of a series its base, if that is known.
    last: str  # The first that has all of it.
    commits: int  # How many points that makes. For a drift, up to the newest.
    change: float
    error: float  # One standard error.
    signal: Signal


@dataclass(frozen=True)
class Track:
    """One metric of a series. The lists have a place for each of its points."""

    label: str  # As "Peak memory".
    unit: str
    absolute: bool
    values: list[float | None]
    standing: list[float | None]
    steps: list[Change]
    drift: Change | None


@dataclass(frozen=True)
class Series:
    """One case, with one set of parameters, on one kind of machine."""

    case: str  # Its newest name.
    workload: str
    params: dict[str, JsonValue]
    machine: str  # As "GeForce GTX 1080" or "CPU, 8 cores".
    points: list[Point]  # Oldest first, and never empty.
    steps: list[Change]  # Of the time a step. Oldest first.
    drift: Change | None  # The loss that stands now, if it is over the tolerance and not accepted.
    # False once the case has gone on with other parameters or on another machine, or is measured no more.
    current: bool
    metrics: list[Track] = field(default_factory=list)  # All but the time a step.
    former_names: list[str] = field(default_factory=list)  # Oldest first.
    accepted: str | None = None  # The commit up to which the config accepts its losses.

    def tracks(self) -> list[Track]:
        """The time a step, then the other metrics."""
        values, standing = [each.seconds for each in self.points], [each.chained for each in self.points]
        return [Track(STEP_LABEL, "seconds", False, values, standing, self.steps, self.drift), *self.metrics]


def drifted(series: list[Series]) -> list[tuple[Series, Track, Change]]:
    """What is worse now, the worst first."""
    found = [
        (each, track, track.drift)
        for each in series
        if each.current
        for track in each.tracks()
        if track.drift
    ]
    return sorted(found, key=lambda each: (each[1].absolute, -each[2].change))
