"""Fixtures to import from a conftest.py."""

import pytest

from . import Hub


@pytest.fixture
def hub():
    with Hub() as hub:
        yield hub


@pytest.fixture
def pr(hub):
    return hub.add_pull(number=7, labels=["automerge"])
