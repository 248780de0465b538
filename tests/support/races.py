"""Small teams for the tests of faults and orders. They use the kit of the races benchmark, which starts quickly."""

import json
import textwrap

from tests.support import ROOT

RACES = ROOT / "bench" / "races"


def team(project, name, code):
    project.write(f"{name}.py", "from kit import *\n" + textwrap.dedent(code))


def scenario(project, cases, **keys):
    """A file in which each case runs the team that it names under `team`, or else the one of its own name."""
    cases = {name: dict(case) for name, case in cases.items()}
    for name, case in cases.items():
        case.setdefault("run", ["python", "-S", "-B", f"${{SCENARIO_DIR}}/{case.pop('team', name)}.py"])
    shared = {"name": "t", "env": {"PYTHONPATH": str(RACES)}, "timeout": 120, "script": {"*": "fine"}}
    return project.write("t.yaml", json.dumps(shared | {"expected": {"exit_code": 0}, "cases": cases} | keys))


def replies(history):
    """Who was answered, in order."""
    return [event.agent for event in history.of("model.replied")]
