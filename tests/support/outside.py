"""Scenarios whose team makes given calls, and what it got."""

import json

from tests.support import ROOT

SUPPORT = ROOT / "tests" / "support"


def calling(*calls, env=None, **keys):
    """The keys of a scenario for `caller.py`."""
    env = {"CALLS": json.dumps(calls), **(env or {})}
    return {"run": ["python", "-S", str(SUPPORT / "caller.py")], "env": env, **keys}


def run_cases(project, cases, *arguments, shared=None, **options):
    scenario = {"name": "t", "timeout": 120, "expected": {"exit_code": 0}, **(shared or {}), "cases": cases}
    return project.run(project.write("t.yaml", json.dumps(scenario)), *arguments, **options)


def got(outcome, case):
    """What the team printed, a value for each line."""
    return [json.loads(line) for line in (outcome.dir(case) / "main.stdout.log").read_text().splitlines()]


def texts(outcome, case):
    return [one.get("error") or one["text"] for one in got(outcome, case)]


def broken(outcome, case):
    return [f"{failure['check']}: {failure['message']}" for failure in outcome.tests[case]["failures"]]


def stored_bytes(*folders):
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())
