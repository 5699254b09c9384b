import os

import pytest

from nonobatch.batch.execute import warm_up


@pytest.fixture(scope="session")
def warm():
    warm_up()


@pytest.fixture
def no_flushing(monkeypatch):
    """For tests that kill a writer at every step. Only a power cut would lose what is not flushed."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(autouse=True)
def _no_broker(monkeypatch):
    monkeypatch.delenv("NONOBATCH_BROKER", raising=False)
