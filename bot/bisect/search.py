"""Searches numbered builds for the first slow one. It decides what to measure, and measures nothing itself.

A build's level is how much worse it is than the oldest. The search splits the gap between two measured builds
over which the level rises most, until no build is left in that gap. Levels take few launches and only steer:
a build is named only once it has failed against the one before it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, variance
from typing import NamedTuple, Protocol

from bot.stats.answer import MIN_LAUNCHES, Verdict

# A level in doubt gets more launches, until it has this many.
ENOUGH_LAUNCHES = 12
# A rise is known to within this many standard errors.
ERRORS = 2
# How often two neighbours are compared, if their levels keep saying that they differ.
COMPARISONS = 2


class Gap(NamedTuple):
    """Two builds, with no measured one between them."""

    before: int
    after: int

    @property
    def inside(self) -> range:
        return range(self.before + 1, self.after)


class Unmeasurable(Exception):
    """A build crashes or does not build. `why` may be the build's own words."""

    def __init__(self, build: int, why: str) -> None:
        self.build, self.why = build, why


class Trials(Protocol):
    """What the search asks for. Both may raise Unmeasurable."""

    def place(self, build: int, launches: int) -> Sequence[float]:
        """How much worse than the oldest it is, in each of about this many launches."""

    def confirm(self, gap: Gap) -> Verdict:
        """The gate's verdict on the later build against the earlier."""


@dataclass(frozen=True)
class Confirmed:
    """Any build inside the gap is unmeasurable. `later` are other slowdowns that were proven on the way."""

    gap: Gap
    later: list[Gap]


@dataclass(frozen=True)
class Unproven:
    """The level rises here, but the two builds did not fail against each other."""

    gap: Gap


@dataclass(frozen=True)
class Spread:
    """No build adds more than the tolerance. The level passes it for good at the end of this gap."""

    gap: Gap


@dataclass(frozen=True)
class Vanished:
    """Measured again, the newest build is not slower."""


Conclusion = Confirmed | Unproven | Spread | Vanished


class Search:
    def __init__(self, count: int, ends: Sequence[float], tolerance: float) -> None:
        """`ends` are the launches in which the newest of `count` builds failed against the oldest."""
        self.skipped: set[int] = set()
        self._whole = Gap(0, count - 1)
        self._launches = {0: [0.0], count - 1: list(ends)}
        self._size, self._variance, self._tolerance = fmean(ends), _variance(ends), tolerance
        # Where most of the slowdown comes in is always looked at, however close to the tolerance that is.
        self._bar = min(tolerance, self._size / 2)
        self._verdicts: dict[Gap, Verdict] = {}
        self._compared: Counter[Gap] = Counter()

    def run(self, trials: Trials) -> Conclusion:
        """Raises Unmeasurable only for the oldest or the newest build."""
        while True:
            try:
                if not any(self._look_into(gap, trials) for gap in self._gaps()):
                    return self._conclusion()
            except Unmeasurable as error:
                if error.build in self._whole:
                    raise
                self.skipped.add(error.build)
                self._launches.pop(error.build, None)

    @property
    def likeliest(self) -> Gap:
        """Where the slowdown is, as far as is known."""
        return (self.proven or self._gaps())[0]

    @property
    def proven(self) -> list[Gap]:
        return sorted(gap for gap, verdict in self._verdicts.items() if verdict == "fail")

    def _gaps(self) -> list[Gap]:
        """Those before any proven slowdown, the steepest first."""
        gaps = (Gap(*pair) for pair in pairwise(sorted(self._launches)))
        end = self.proven[0].before if self.proven else self._whole.after
        return sorted((gap for gap in gaps if gap.after <= end), key=self._rise, reverse=True)

    def _look_into(self, gap: Gap, trials: Trials) -> bool:
        """Measures what this gap needs next. Returns whether it needed anything."""
        rise, doubt = self._rise(gap), self._doubt(gap)
        if self.proven and rise <= max(self._bar, doubt):
            return False  # Only a rise that stands out is worth a second search.
        if gap in self._verdicts and not (self._too_steep(gap) and self._compared[gap] < COMPARISONS):
            return False
        thin = [build for build in gap if build and len(self._launches[build]) < ENOUGH_LAUNCHES]
        if thin and abs(rise - self._bar) < doubt:
            launches = self._launches[build := min(thin, key=lambda each: len(self._launches[each]))]
            launches += trials.place(build, max(len(launches), MIN_LAUNCHES))
        elif rise <= self._bar:
            return False
        elif (middle := self._middle(gap)) is not None:
            self._place(middle, trials)
        else:
            self._confirm(gap, trials)
        return True

    def _middle(self, gap: Gap) -> int | None:
        """Broken builds come in rows, so it is the build that is farthest from any that was tried."""
        tried = [gap.before, *sorted(self.skipped.intersection(gap.inside)), gap.after]
        first, last = max(pairwise(tried), key=lambda pair: pair[1] - pair[0])
        return (first + last) // 2 if last - first > 1 else None

    def _place(self, build: int, trials: Trials) -> None:
        self._launches[build] = list(trials.place(build, MIN_LAUNCHES))

    def _confirm(self, gap: Gap, trials: Trials) -> None:
        verdict = self._verdicts[gap] = "fail" if gap == self._whole else trials.confirm(gap)
        self._compared[gap] += 1
        # If they do not differ after all, one of their levels led the search astray.
        for build in gap:
            if build and verdict != "fail":
                self._place(build, trials)

    def _conclusion(self) -> Conclusion:
        if self.proven:
            return Confirmed(self.proven[0], self.proven[1:])
        for gap in self._gaps():
            if self._verdicts.get(gap) == "unsure" or self._too_steep(gap):
                return Unproven(gap)
        total, steepest = self._level(self._whole.after), self.likeliest
        if total <= self._size / 2:
            return Vanished()
        if steepest in self._verdicts and self._rise(steepest) + self._doubt(steepest) >= total:
            return Unproven(
                steepest
            )  # It may hold all of a slowdown that is about as large as the tolerance.
        return Spread(max(gap for gap in self._gaps() if self._level(gap.before) <= self._tolerance))

    def _level(self, build: int) -> float:
        return fmean(self._launches[build])

    def _rise(self, gap: Gap) -> float:
        return self._level(gap.after) - self._level(gap.before)

    def _doubt(self, gap: Gap) -> float:
        """A few launches can agree by luck, so they count as at least as noisy as those of the ends."""
        sides = [self._launches[build] for build in gap if build]
        return ERRORS * math.sqrt(sum(max(_variance(each), self._variance) / len(each) for each in sides))

    def _too_steep(self, gap: Gap) -> bool:
        return self._rise(gap) - self._doubt(gap) > self._tolerance


def _variance(launches: Sequence[float]) -> float:
    return variance(launches) if len(launches) > 1 else 0
