from datetime import datetime

import pytest

from scrimmage.proposals import Proposals, flags, similar


@pytest.fixture
def runs(tmp_path):
    (tmp_path / "runs").mkdir()
    return tmp_path / "runs"


@pytest.fixture
def store(tmp_path):
    return Proposals(tmp_path / "proposals.db")


@pytest.fixture
def analyze(store, runs):
    """Analyses `runs` with no embedding model, and returns the proposals."""

    def analyze():
        store.analyze(runs, link=False)
        return store.list()

    return analyze


@pytest.fixture
def set_clock(monkeypatch):
    return lambda time: monkeypatch.setattr(flags, "now", lambda: datetime.fromisoformat(time))


@pytest.fixture
def word_model(monkeypatch):
    """Stands in for the embedding model, which is a download: texts are alike when they share words."""
    import numpy

    places = {}

    def embed(text):
        vector = numpy.zeros(200)
        for word in text.lower().replace(":", "").split():
            vector[places.setdefault(word, len(places))] += 1
        return vector / numpy.linalg.norm(vector)

    monkeypatch.setattr(similar, "load_model", lambda: embed)
