"""The time of a step. The rule judges it from every sample, by the typical step and by the mean."""

from bot.metrics.metric import Metric
from bot.model.results import CaseResult
from bot.stats.answer import Pair


def pairs(result: CaseResult) -> list[Pair]:
    return [(launch["head"], launch["base"]) for launch in result.shared("head", "base")]


STEP_TIME = Metric(
    key="tolerance",
    default="3%",
    description="The slowdown against base that is not worth blocking.",
    read=lambda _: [],
    long=True,
)
