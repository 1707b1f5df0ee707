"""The few facts of a history that `publish` needs, and where it finds them."""

from typing import Annotated, Literal

from pydantic import Field

from bot.history.series import STEP_LABEL, Series, drifted
from bot.model.fields import Model, Name
from bot.model.patterns import UNNAMED_SUITE

BRANCH = "speed-stats-history"
# The least that the action gives a case at a push. Three settle a verdict, but hide small losses in noise.
LAUNCHES = 5
_MAX_LISTED = 100


class Drifted(Model):
    case: Name
    machine: Name
    change: Annotated[float, Field(gt=0)]
    commits: Annotated[int, Field(gt=0)]
    metric: str = STEP_LABEL
    # Of the change, if that is no fraction.
    unit: str | None = None


class Summary(Model):
    format: Literal[1]
    # The worst first.
    drifted: list[Drifted]


def suite_folder(suite: str) -> str:
    return suite or UNNAMED_SUITE


def summary_path(suite: str) -> str:
    return f"{suite_folder(suite)}/summary.json"


def summarise_drift(series: list[Series]) -> Summary:
    listed = [
        Drifted(
            case=each.case,
            machine=each.machine,
            change=drift.change,
            commits=drift.commits,
            metric=track.label,
            unit=track.unit if track.absolute else None,
        )
        for each, track, drift in drifted(series)[:_MAX_LISTED]
    ]
    return Summary(format=1, drifted=listed)
