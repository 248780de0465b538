import pytest

from tests.support import Project
from tests.support.table import puppet_scenarios


@pytest.fixture(scope="module")
def outcome(request, tmp_path_factory):
    """The module's CASES, each as a scenario of its own, so that none vouches for another."""
    project = Project(tmp_path_factory.mktemp("evidence"))
    yield project.run(puppet_scenarios({name: case.yaml for name, case in request.module.CASES.items()}))
    project.close()
