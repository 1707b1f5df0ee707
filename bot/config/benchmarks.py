"""Puts the tests that were collected in place of the case that stood for them."""

import os
import shlex
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from bot.config.schema import Case, Config, PytestConfig
from bot.config.tolerances import OwnTolerances
from bot.model.fields import MAX_CASES, Collected
from bot.model.results import Results


def with_paths(config: Config, paths: Iterable[str]) -> Config:
    """For `--pytest`. Unless the config has them all, these paths replace its suite. Its tolerances stay."""
    own = {case.uncollected: case for case in config.cases if case.uncollected}
    if (wanted := dict.fromkeys(paths)).keys() <= own.keys():
        return config

    def case_for(path: str) -> Case:
        around = max((each for each in own if lies_in(path, [each])), key=len, default=None)
        kept = own[around].model_dump(include=set(OwnTolerances.model_fields)) if around else {}
        return PytestConfig(path=path).model_copy(update=kept).as_case(Path())

    inside = {path: case for path, case in own.items() if lies_in(path, wanted)}
    cases = {path: case_for(path) for path in wanted} | inside
    return config.model_copy(update={"cases": list(cases.values())})


def lies_in(path: str, others: Iterable[str]) -> bool:
    """Whether these tests are among those of any of the other paths."""
    return any(
        each in (path, ".") or path.startswith((f"{each}/", f"{each}::", f"{each}[")) for each in others
    )


def with_tests(config: Config, collected: Collected) -> Config:
    """A test belongs to the narrowest path that holds it.

    A path for which no test is named keeps its case, which can only be an error.
    """
    paths = {
        case.uncollected: collected.get(case.uncollected, ()) for case in config.cases if case.uncollected
    }
    widest_first = sorted(paths, key=lambda path: (-len(paths[path]), len(path)))
    owners = {name: path for path in widest_first for name in paths[path]}
    own = {case.name for case in config.cases}
    cases, taken = [], set(own)
    for case in config.cases:
        held = dict.fromkeys(paths.get(case.uncollected or "", ()))
        names = [name for name in held if owners[name] == case.uncollected and name not in taken]
        taken.update(names)
        tests = [case.model_copy(update={"name": name, "params": {"test": name}}) for name in names]
        cases += tests if held.keys() - own else [case]
    return config.model_copy(update={"cases": cases})


def with_files_of(config: Config, collected: Collected, names: Iterable[str]) -> Config:
    """Collects only the files of these tests, so that a build need not be able to import the others."""
    config, wanted = config.model_copy(deep=True), set(names)
    paths = [case for case in config.cases if case.uncollected]
    config.cases = [case for case in config.cases if not case.uncollected]
    for case in paths:
        tests = wanted.intersection(collected.get(str(case.uncollected), ()))
        if not (files := sorted({name.partition("::")[0] for name in tests})):
            continue
        if root := _root_of(files[0], Path(case.own_tests().partition("::")[0])):
            # Names start at pytest's root folder, which it would otherwise choose anew from the paths.
            options = config.run.env.get("PYTEST_ADDOPTS", "")
            config.run.env["PYTEST_ADDOPTS"] = f"{options} --rootdir={shlex.quote(str(root))}"
        config.cases.append(case.limited_to(str(root / os.path.commonpath(files))) if root else case)
    return config


def _root_of(file: str, place: Path) -> Path | None:
    """The folder from which this path leads to a file in `place`."""
    fitting = (each for each in (place, *place.parents) if (each / file).is_relative_to(place))
    return next((each for each in fitting if (each / file).is_file()), None)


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
