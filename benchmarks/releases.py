"""The releases that the benchmarks run, from the user's cache."""

from contextlib import AbstractContextManager

from bot.config import Run
from bot.measure.builds import parse_build
from bot.measure.cache import cache_root
from bot.measure.environments import Environment, Environments

ONEFLOW = "oneflow==0.9.0"


def environment(release: str) -> AbstractContextManager[Environment]:
    return Environments(cache_root(), Run()).open("head", parse_build(release))
