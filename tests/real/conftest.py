"""Fixtures for the tests that install and run the real OneFlow and PyTorch."""

import os
import platform
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from bot.config import Run
from bot.measure.builds import parse_build
from bot.measure.environments import Environments
from bot.measure.images import image_folder

CACHE = user_cache_path("speed-stats-tests") / "cache"


def pytest_collection_modifyitems(items):
    no_wheel = (sys.platform, platform.machine()) != ("linux", "x86_64")
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.frameworks)
            item.add_marker(pytest.mark.skipif(no_wheel, reason="OneFlow has wheels for x86-64 Linux only"))


@pytest.fixture(autouse=True)
def shared_cache(monkeypatch):
    monkeypatch.setenv("SPEED_STATS_CACHE", os.fspath(CACHE))


@pytest.fixture(scope="session")
def environment():
    """Gives the environment of a build, which stays safe from pruning until the tests end."""
    with ExitStack() as stack:
        yield cache(
            lambda text: stack.enter_context(Environments(CACHE, Run()).open("head", parse_build(text)))
        )


@pytest.fixture(scope="session")
def images():
    with image_folder(None, CACHE) as folder:
        yield folder
