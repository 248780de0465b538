"""Follows the tutorial as a reader would: every command is run, every edit made, and all that it shows is compared."""

import shutil
import subprocess

import pytest
import yaml

from scrimmage.sandbox.availability import sandbox_problem
from tests.support import EXAMPLES, PATIENCE, ROOT
from tests.support.manual import code_blocks, missing_lines

BLOCKS = code_blocks(ROOT / "docs/tutorial.md")


class Reader:
    def __init__(self, project):
        self.env = project.env
        self.folder = shutil.copytree(EXAMPLES / "tutorial", project.path / "tutorial")
        self.program = self.folder / "support.py"
        self.commands = []

    def follow(self, language, text):
        if language == "py":
            assert text in self.program.read_text()
        elif language == "diff":
            self.edit(text.splitlines(keepends=True))
        elif language == "console":
            command, _, shown = text.removeprefix("$ ").partition("\n")
            done = self.run(command)
            assert missing_lines(shown, done.stdout) == [], done.stdout
            assert done.returncode == int(shown.startswith("FAIL")), done.stdout

    def edit(self, lines):
        before = "".join(line[1:] for line in lines if line[0] != "+")
        after = "".join(line[1:] for line in lines if line[0] != "-")
        code = self.program.read_text()
        assert code.count(before) == 1
        self.program.write_text(code.replace(before, after))

    def run(self, command):
        self.commands.append(command)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, shell=True, cwd=self.folder, env=self.env, timeout=PATIENCE * 3, **pipes)


@pytest.fixture(scope="module")
def reader(shared):
    """One who has got to the end."""
    if why := sandbox_problem():
        pytest.skip(why)
    reader = Reader(shared)
    for language, text in BLOCKS:
        reader.follow(language, text)
    return reader


def test_the_tutorial_leaves_two_tests_and_pays_nobody(reader):
    assert {"hunt", "show", "run", "init"} <= {command.split()[1] for command in reader.commands}
    assert len(list(reader.folder.glob("tests/*.yaml"))) == 2
    assert not (reader.folder / "payments.txt").exists()


@pytest.mark.slow
def test_its_workflow_passes_on_the_mended_team(reader):
    [workflow] = [yaml.safe_load(text) for language, text in BLOCKS if "runs-on" in text]
    commands = [
        step["run"] for step in workflow["jobs"]["test"]["steps"] if step.get("run", "").startswith("scrimmage")
    ]
    assert len(commands) == 2
    for command in commands:
        done = reader.run(command)
        assert done.returncode == 0, done.stdout


def test_output_that_differs_from_a_page_is_noticed():
    output = "PASS    team  31ms\n  one two three\nstored in 20261231-120000"
    assert missing_lines("PASS team 2.4s\none …\nstored in 20300131-093540", output) == []
    assert missing_lines("FAIL team 2.4s\none two", output) == ["FAIL team 2.4s", "one two"]
    assert missing_lines("one …\nPASS team 2.4s", output) == ["PASS team 2.4s"]
