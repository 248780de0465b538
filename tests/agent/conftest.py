from functools import partial

import pytest

from scrimmage.agent import Agent
from tests.support.chat_server import ChatServer


@pytest.fixture
def model():
    with ChatServer() as server:
        yield server


@pytest.fixture
def make(model, monkeypatch):
    """Makes agents that talk to `model`."""
    monkeypatch.setattr("scrimmage.agent.model.FIRST_PAUSE_SECONDS", 0)
    return partial(Agent, "m", base_url=model.url, api_key="dummy")
