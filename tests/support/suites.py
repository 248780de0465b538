"""Tests, results and scenario files for the tests of suites."""

from pathlib import Path

from scrimmage.history import Failure, Result
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario
from scrimmage.spec import read

TIMEOUT = Failure("timeout", "", failure_type="timeout")
SETUP = Failure("setup", "", failure_type="setup")
SCENARIO = """
    name: t
    run: "true"
    expected: {exit_code: 0}
    cases:
"""


def made(id, **keys):
    return Test(read(Scenario, {"id": id, "name": id, "run": "true", "rules": "tasks_completed", **keys}), Path("x"))


def ended(*failures, attempt=1, checks=None):
    checks = checks or {failure.check: "fail" for failure in failures}
    status = "FAIL" if failures else "PASS"
    return Result(
        test_id="t", name="t", status=status, attempt=attempt, failures=list(failures), checks=checks, dir="/-"
    )


def suite(*cases):
    return SCENARIO + "".join(f"      {case}\n" for case in cases)


def gates_of(outcome):
    return {gate["gate"]: (gate["outcome"], gate["message"]) for gate in outcome.json["gates"]}
