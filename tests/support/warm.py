"""A Python of the team's own, with no Scrimmage in it, into which each test installs small packages.

SCRIMMAGE_TEAM_PYTHON names another version to try.
"""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

from scrimmage.history import History
from tests.support import PATH


class Runs:
    """The stored runs of one test, in order."""

    def __init__(self, outcome, case=None):
        self.outcome = outcome
        self.test = outcome.tests[case] if case else outcome.test
        self.warnings = self.test["warnings"]
        self.folders = [outcome.folder / run["dir"] for run in self.test["runs"]]
        self.histories = [History.load(folder) for folder in self.folders]

    def __repr__(self):
        return f"{self.warnings}\n{self.printed('stdout')}\n{self.printed('stderr')}\n{self.outcome}"

    def main(self, type):
        return [next(e.data for e in history.of(type) if e.data["name"] == "main") for history in self.histories]

    @property
    def warm(self):
        return [started.get("warm", False) for started in self.main("process.started")]

    def printed(self, stream="stdout"):
        logs = [folder / f"main.{stream}.log" for folder in self.folders]
        return [log.read_text() if log.exists() else "" for log in logs]

    @property
    def reports(self):
        """The JSON that each run printed last."""
        return [json.loads(text.splitlines()[-1]) for text in self.printed()]

    @property
    def ends(self):
        """What a user sees of each."""
        codes = [exited["exit_code"] for exited in self.main("process.exited")]
        return list(zip(self.printed(), self.printed("stderr"), codes, strict=True))


class Team:
    def __init__(self, project):
        self.project = project
        self.venv = project.path.parent / "venv"
        python = os.environ.get("SCRIMMAGE_TEAM_PYTHON", sys.executable)
        subprocess.run([python, "-m", "venv", "--without-pip", self.venv], check=True)
        [self.packages] = self.venv.glob("lib/python3.*/site-packages")
        self.env = {"PATH": f"{self.venv / 'bin'}{os.pathsep}{PATH}"}

    def install(self, **modules):
        """`a__b` is the module b in the package a."""
        for name, text in modules.items():
            file = Path(self.packages, *name.split("__")).with_suffix(".py")
            file.parent.mkdir(exist_ok=True)
            file.write_text(textwrap.dedent(text))

    def write(self, program, **keys):
        self.project.write("team.py", program)
        scenario = {"run": 'python "$SCENARIO_DIR/team.py"', "expected": {"exit_code": 0}, "warm": True, "repeat": 3}
        return self.project.write("team.yaml", json.dumps(scenario | keys))

    def run(self, program, *options, **keys):
        return Runs(self.project.run(self.write(program, **keys), *options, env=self.env))

    def run_like_cold(self, program, **keys):
        """Warm runs, each of which has been shown to end as the cold run with its seed does."""
        warm = self.run(program, **keys)
        cold = self.run(program, "--no-warm", **keys)
        assert not any(cold.warm)
        assert warm.ends == cold.ends, warm
        assert not any("made again cold" in warning for warning in warm.warnings), warm
        return warm
