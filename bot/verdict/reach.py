"""Finds settings under which the gate could not fail."""

from bot.config.schema import Case, Config
from bot.config.suite import suite_size
from bot.metrics.table import METRICS
from bot.stats.answer import MIN_LAUNCHES, chance_of_another_metric, launches_to_fail
from bot.verdict.thresholds import CHANCE


def too_few_launches(config: Config, cases: list[Case], with_base: bool) -> str | None:
    """What is wrong with `max_launches`, if anything is."""
    size = suite_size(config, [case.name for case in cases])
    most, least = config.run.max_launches, 0
    if with_base:
        # A case has its first launches before any long one.
        least = MIN_LAUNCHES + launches_to_fail(chance_of_another_metric(size, len(METRICS)))
    elif most > 1 and any(case.max_time or case.min_relative_speed for case in cases):
        least = launches_to_fail(CHANCE)
    if most >= least:
        return None
    return (
        f"{config.file}: run.max_launches: {most} is too few, because a failure can take {least} launches"
        f"{' beside a base' * with_base}. Write {least} or more, or remove the key. "
        "To shorten a run, lower run.budget."
    )
