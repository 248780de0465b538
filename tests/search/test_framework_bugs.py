"""Two bugs in released frameworks are caught, and the releases that fixed them pass."""

import os

import pytest

from tests.support import EXAMPLES, PATH
from tests.support.installed import python_with


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("file", "release", "broken"),
    [
        ("crew.yaml", "crewai==0.177.0", ["at_most_once"]),
        ("crew.yaml", "crewai==0.186.1", []),
        ("graph.yaml", "langgraph==0.6.6", ["at_most_once"]),
        ("graph.yaml", "langgraph==1.3.6", []),
    ],
)
def test_only_the_buggy_release_fails(project, file, release, broken):
    folder = python_with(release.replace("==", "-"), release, "openai")
    env = {"PATH": os.pathsep.join([str(folder), PATH])}
    assert list(project.run(EXAMPLES / "framework-bugs" / file, "--strict", env=env, network=False).broken) == broken
