import pytest

from tests.support.warm import Team


@pytest.fixture
def team(project):
    return Team(project)
