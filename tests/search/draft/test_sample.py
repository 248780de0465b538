"""The sample teams, as `demo` and a bare `init` show them."""

import re
import shlex

import pytest

from scrimmage.search.draft.sample import SAMPLE
from tests.support import ROOT
from tests.support.manual import code_blocks, missing_lines


def command_after(label, outcome):
    return shlex.split(re.search(rf"{label}\s+scrimmage (.*)", outcome.stdout)[1])


def test_the_demo_finds_what_the_readme_shows_and_its_commands_work(project):
    outcome = project.scrimmage("demo")
    assert outcome.code == 0, outcome
    (_, excerpt), (_, shown), *_ = code_blocks(ROOT / "README.md")
    assert excerpt in (SAMPLE / "desk.py").read_text()
    assert missing_lines(shown, outcome.stdout) == []
    assert "1 passed, 2 failed" in outcome.stdout
    assert "no_false_done: the team claimed to be done" in outcome.stdout

    report = project.scrimmage("report").stdout
    assert "desk" in report and "reviews itself" in report
    assert project.scrimmage(*command_after("history:", outcome)).code == 0
    rerun = command_after("rerun:", outcome)
    assert "provider_accepts" in project.scrimmage(*rerun, "--json").broken

    [desk] = project.path.glob(".scrimmage/*/desk/desk.py")
    desk.write_text(desk.read_text().replace('"shipping"\n            break', '"shipping"'))
    assert project.scrimmage(*rerun).code == 0


@pytest.mark.slow
def test_the_demo_needs_neither_a_sandbox_nor_a_python_on_the_path(project):
    bare = {"PATH": str(project.tmp)}
    outcome = project.scrimmage("demo", env=bare)
    assert outcome.code == 0 and "There is no sandbox" in outcome.stdout, outcome
    rerun = project.scrimmage(*command_after("rerun:", outcome), "--json", env=bare)
    assert "provider_accepts" in rerun.broken


def test_init_writes_a_sample_that_passes_and_overwrites_nothing(project):
    assert project.scrimmage("init").code == 0
    assert len(project.run(project.path / "team.yaml").tests) == 3
    project.write("team.yaml", "mine")
    again = project.scrimmage("init")
    assert again.code == 2 and "team.yaml already exists" in again.stderr
    assert (project.path / "team.yaml").read_text() == "mine"
