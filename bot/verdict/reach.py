"""Finds settings under which the gate could not fail."""

from bot.config.schema import Case, Config
from bot.config.suite import suite_size
from bot.metrics.table import METRICS
from bot.stats.answer import MIN_LAUNCHES, chance_of_another_metric, launches_to_fail
from bot.verdict.thresholds import CHANCE


def launches_to_fail_any(size: int) -> int:
    """The fewest in which every metric can fail, in a suite of this size. The first launches are not long."""
    return MIN_LAUNCHES + launches_to_fail(chance_of_another_metric(size, len(METRICS)))


def too_few_launches(config: Config, cases: list[Case], with_base: bool) -> str | None:
    """What is wrong with `max_launches`, if anything is."""
    size = suite_size(config, [case.name for case in cases])
    most, least = config.run.max_launches, 0
    if with_base:
        least = launches_to_fail_any(size)
    elif most > 1 and any(case.max_time or case.min_relative_speed for case in cases):
        least = launches_to_fail(CHANCE)
    if most >= least:
        return None
    return (
        f"{config.file}: run.max_launches: {most} is too few, because a failure can take {least} launches"
        f"{' beside a base' * with_base}. Write {least} or more, or remove the key. "
        "To shorten a run, lower run.budget."
    )
