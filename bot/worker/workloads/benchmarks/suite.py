"""A pytest session that stays open, and runs its benchmarks one at a time as they are asked for."""

from __future__ import annotations

import gc
import hashlib
import os
import sys
import unicodedata
from pathlib import Path
from typing import Any, Callable, Iterator

import pytest
from _pytest.skipping import xfailed_key

from ...messages import MAX_NAME, NOT_COLLECTED, Relayed, Skipped, cause_of
from ...step import Step
from .fixture import hand_over_to
from .imports import InstalledFirst
from .settings import configured

# What pytest-codspeed's mark takes and pytest-benchmark's refuses.
_ONLY_CODSPEED = "max_rounds"


class Suite:
    """It is also the session's plugin."""

    def __init__(self, paths: list[str], files: list[str] | None, built: list[str], scratch: str) -> None:
        """Collects `files`, or else all that is under `paths`."""
        self._paths = paths
        # Why a file or a folder that may hold benchmarks could not be collected.
        self.unreadable: dict[str, str] = {}
        self._skips: dict[str, str] = {}
        self._problem: Exception | None = None
        self._importer = InstalledFirst(built, paths)
        self._importer.go_first()
        sys.path.append(str(Path.cwd()))  # As under `python -m pytest`.
        config = configured(paths, scratch, self)
        self._session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=self._session)
        try:
            self._session.perform_collect([str(config.rootpath / file) for file in files or paths])
        except pytest.UsageError:
            if not (self.unreadable or self._skips):
                raise
        self._items = {name_of(_id_of(item)): item for item in self._session.items if _is_benchmark(item)}
        # Or each test's garbage collections would go through all of pytest, and all the other tests.
        gc.collect()
        gc.freeze()

    def by_path(self) -> dict[str, list[str]]:
        """Paths may overlap."""
        return {
            path: [name for name, item in self._items.items() if _holds(path, item)] for path in self._paths
        }

    def run(self, name: str, use: Callable[[Step], None]) -> None:
        if name not in self._items:
            raise Skipped(self._why_absent(name))
        item, uses = self._items[name], [use]

        def time_once(step: Step) -> None:
            """Not again if a plugin runs the test again, and not at all if it is expected to fail."""
            if uses and not _is_expected_to_fail(item):
                uses.pop()(step)

        hand_over_to(time_once)
        self._problem = None
        # Which test comes next is known only now, so the last one left its module's fixtures standing.
        self._session._setupstate.teardown_exact(item)
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        except pytest.exit.Exception as stop:
            raise Relayed(f"it called pytest.exit: {stop.msg}") from None
        if self._problem:
            raise self._problem
        if uses and _is_expected_to_fail(item):
            raise Skipped("it is expected to fail.")
        if uses:
            raise Skipped("it never calls its benchmark fixture")

    def close(self) -> None:
        self._session.config.hook.pytest_sessionfinish(session=self._session, exitstatus=0)
        self._session.config._ensure_unconfigure()

    def _why_absent(self, name: str) -> str:
        places = {**self._skips, **self.unreadable}
        reasons = (why for place, why in places.items() if _lies_in(name, place))
        return next(reasons, NOT_COLLECTED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        self._importer.test_files += early_config.getini("python_files")
        self._importer.go_first()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        for mark in item.iter_markers("benchmark"):
            mark.kwargs.pop(_ONLY_CODSPEED, None)  # type: ignore[attr-defined]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._skips[report.nodeid] = _skip_reason(report)

    def pytest_exception_interact(self, node: Any, call: pytest.CallInfo[Any], report: Any) -> None:
        assert call.excinfo is not None
        if isinstance(node, pytest.Collector) and _may_hold_benchmarks(node.path):
            print(report.longreprtext)
            error = call.excinfo.value
            # pytest wraps an ImportError in one of its own.
            self.unreadable[node.nodeid] = cause_of(error.__cause__ or error)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[Any]) -> Iterator[None]:
        report = (yield).get_result()  # type: ignore[attr-defined]
        if report.failed:
            print(report.longreprtext)
            self._problem = self._problem or Relayed(_failure(call, report))
        elif report.skipped:
            self._problem = self._problem or Skipped(_skip_reason(report))

    @pytest.fixture
    def codspeed_benchmark(self, benchmark: Any) -> Any:
        return benchmark


def name_of(node_id: str) -> str:
    """The id, unless it is too long for a case's name."""
    name = unicodedata.normalize("NFC", node_id)
    if len(name) <= MAX_NAME:
        return name
    return f"{name[: MAX_NAME - 9]}~{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _id_of(item: pytest.Item) -> str:
    """Outside its root folder, pytest's own ids depend on the path that it was given, and may clash."""
    if item.config.rootpath in item.path.parents:
        return item.nodeid
    return f"{os.path.relpath(item.path, item.config.rootpath)}::{item.nodeid.partition('::')[2]}"


def _is_benchmark(item: pytest.Item) -> bool:
    return "benchmark" in getattr(item, "fixturenames", ())


def _is_expected_to_fail(item: pytest.Item) -> bool:
    return item.stash.get(xfailed_key, None) is not None


def _holds(path: str, item: pytest.Item) -> bool:
    file, _, test = path.partition("::")
    own = item.nodeid.partition("::")[2]
    is_named = not test or own == test or own.startswith((test + "::", test + "["))
    return is_named and Path(file) in (item.path, *item.path.parents)


def _lies_in(test: str, place: str) -> bool:
    """Whether a test's name starts with that of a folder, a file or a class."""
    return place in ("", ".") or test.startswith((place + "/", place + "::"))


def _may_hold_benchmarks(place: Path) -> bool:
    files = place.rglob("*.py") if place.is_dir() else [place]
    return any(b"benchmark" in file.read_bytes() for file in files)


def _failure(call: pytest.CallInfo[Any], report: pytest.TestReport) -> str:
    if call.excinfo is None:
        return report.longreprtext[:1000]
    if isinstance(call.excinfo.value, pytest.FixtureLookupError):
        return f"there is no fixture {call.excinfo.value.argname!r}; add its plugin to run.requirements"
    return cause_of(call.excinfo.value)


def _skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"it is expected to fail. {report.wasxfail}".strip()
    return str(report.longrepr[2]).replace("Skipped: ", "", 1)
