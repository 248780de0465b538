import pytest

from tests.support import Project


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One project for the runs that a module's tests share."""
    project = Project(tmp_path_factory.mktemp("chaos"))
    yield project
    project.close()
