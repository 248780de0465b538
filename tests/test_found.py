"""The defects that docs/project/found.md lists are there, in the releases that it names.

A folder of fixtures has a small team, its scenario and pins.json. That file gives the packages, the `check` that fails,
and a part of what it `says`. A scenario has the cases `defect` and `control`. The control differs only in what sets the
defect off, and passes, which shows that the team itself is sound. A program that is on no registry has a `source`
in place of packages, and is not run here.
"""

import hashlib
import json
import os
import re
import shutil

import pytest

from tests.support import PATH, ROOT
from tests.support.installed import node_modules_for, python_with

FOUND = ROOT / "tests" / "fixtures" / "found"
PINS = {file.parent.name: json.loads(file.read_text()) for file in sorted(FOUND.glob("*/pins.json"))}
ON_A_REGISTRY = [name for name, pins in PINS.items() if "source" not in pins]


def install(name, folder, pins):
    """Returns the PATH on which the team's packages are found."""
    if (folder / "package.json").exists():
        (folder / "node_modules").symlink_to(node_modules_for(FOUND / name / "package.json"))
        return PATH
    # Teams with the same packages share an environment.
    digest = hashlib.sha256(" ".join(pins["packages"]).encode()).hexdigest()[:8]
    programs = python_with(f"found-{digest}", *pins["packages"], exclude_newer=pins["exclude_newer"])
    return os.pathsep.join([str(programs), PATH])


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", ON_A_REGISTRY)
def test_the_defect_shows_and_its_control_passes(project, name):
    pins = PINS[name]
    shutil.copytree(FOUND / name, project.path, dirs_exist_ok=True)
    path = install(name, project.path, pins)
    outcome = project.run(project.path / "scenario.yaml", env={"PATH": path}, network=False)
    failures = {failure["check"]: failure["message"] for failure in outcome.tests["defect"]["failures"]}
    assert pins["says"] in failures.get(pins["check"], ""), failures
    assert outcome.tests["control"]["status"] == "PASS", outcome.tests["control"]["failures"]


def test_the_page_lists_each_reproduction():
    linked = re.findall(r"\(\.\./\.\./tests/fixtures/found/([\w-]+)\)", (ROOT / "docs/project/found.md").read_text())
    assert sorted(linked) == sorted(PINS)
