"""Puts the tests that were collected in place of the case that stood for them."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from bot.config.schema import Case, Config, PytestConfig
from bot.model.fields import MAX_CASES, Collected
from bot.model.results import Results


def with_paths(config: Config, paths: Iterable[str]) -> Config:
    """For `--pytest`. Unless the config has them all, these paths replace its suite."""
    own = {case.uncollected: case for case in config.cases}
    if (wanted := dict.fromkeys(paths)).keys() <= own.keys():
        return config
    cases = [own.get(path) or PytestConfig(path=path).as_case(Path()) for path in wanted]
    return config.model_copy(update={"cases": cases})


def with_tests(config: Config, collected: Collected) -> Config:
    """A path for which no test is named keeps its case, which can only be an error."""
    cases, taken = [], {case.name for case in config.cases}
    for case in config.cases:
        names = [
            name for name in dict.fromkeys(collected.get(case.uncollected or "", ())) if name not in taken
        ]
        taken.update(names)
        tests = [case.model_copy(update={"name": name, "params": {"test": name}}) for name in names]
        cases += tests or [case]
    return config.model_copy(update={"cases": cases})


def collected_in(sources: Sequence[Results]) -> Collected:
    paths = dict.fromkeys(path for results in sources for path in results.collected)
    return {
        path: list(
            islice(
                dict.fromkeys(name for each in sources for name in each.collected.get(path, ())), MAX_CASES
            )
        )
        for path in paths
    }


def case_named(config: Config, name: str) -> Case | None:
    """For when no results say which tests were collected: a test's name starts with its path."""
    exact = [case for case in config.cases if case.name == name]
    paths = [
        case for case in config.cases if (path := case.uncollected) and (path == "." or name.startswith(path))
    ]
    return max(exact or paths, key=lambda case: len(case.name), default=None)
