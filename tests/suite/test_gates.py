"""A suite passes its gates by what its tests did, and not for what the gates never saw."""

import pytest

from scrimmage.report.summary import TestReport
from scrimmage.scenario.config import QualityGates
from scrimmage.spec import read
from scrimmage.suite.gates import judge_gates
from tests.support.suites import gates_of, suite


def reports(passed, failed, **keys):
    return [TestReport(test_id="", name="", status=s, **keys) for s in ["PASS"] * passed + ["TIMEOUT"] * failed]


@pytest.mark.parametrize(
    ("gates", "tests", "gate", "outcome"),
    [
        ({}, reports(19, 1), "minimum_pass_rate", "pass"),
        ({}, reports(18, 2), "minimum_pass_rate", "warn"),
        ({}, reports(17, 3), "minimum_pass_rate", "fail"),
        ({"minimum_pass_rate": 0.95}, reports(18, 2), "minimum_pass_rate", "fail"),
        ({"minimum_pass_rate": "57%"}, reports(57, 43), "minimum_pass_rate", "warn"),
        ({}, reports(99, 1, priority="critical"), "critical_tests_required", "fail"),
        ({"critical_tests_required": False}, reports(99, 1, priority="critical"), "critical_tests_required", None),
        ({}, reports(19, 1, priority="high"), "priorities.high", "warn"),
        ({"priorities": {"high": 0.98}}, reports(19, 1, priority="high"), "priorities.high", "fail"),
        ({"priorities": {"high": 0.98}}, reports(49, 1, priority="high"), "priorities.high", "pass"),
        ({"max_flaky_tests": 1}, reports(1, 0, flaky=True), "max_flaky_tests", "pass"),
        ({"max_flaky_tests": 1}, reports(2, 0, flaky=True), "max_flaky_tests", "fail"),
        ({"coverage_categories": [{"a": "100%"}]}, reports(99, 1, category="a"), "coverage_categories.a", "fail"),
        ({"coverage_categories": {"a": "95%"}}, reports(99, 1, category="a"), "coverage_categories.a", "pass"),
        ({"coverage_categories": {"b": "95%"}}, reports(1, 0, category="a"), "coverage_categories.b", "warn"),
        ({"metrics": {"total_tokens": {"max": 1}}}, reports(1, 0), "metrics.total_tokens", "fail"),
    ],
)
def test_gates(gates, tests, gate, outcome):
    assert {report.gate: report.outcome for report in judge_gates(read(QualityGates, gates), tests)}.get(
        gate
    ) == outcome


def test_tests_that_a_failure_blocks_have_not_passed(project):
    gates = "{minimum_pass_rate: 50%, coverage_categories: {pay: 100%}, priorities: {low: 100%}}"
    project.write("scrimmage.yaml", f"quality_gates: {gates}")
    cases = suite(
        "sound: {category: pay, priority: low}",
        "first: {run: 'false'}",
        "second: {dependencies: [first], category: pay, priority: low}",
        "third: {dependencies: [second], priority: critical}",
    )
    outcome = project.run(cases)
    found = gates_of(outcome)
    assert (outcome.code, outcome.tests["third"]["blocked_by"]) == (1, "t-first")
    assert found["critical_tests_required"] == (
        "fail",
        "0 of 1 critical test passed (0%), and 100% must; 1 test did not run, since t-first failed",
    )
    assert [found[gate][0] for gate in ("coverage_categories.pay", "priorities.low")] == ["fail", "fail"]
    assert found["minimum_pass_rate"][0] == "warn"
    assert found["minimum_pass_rate"][1].endswith("2 tests did not run, since t-first failed")


@pytest.mark.parametrize(("strict", "code", "verdict"), [("false", 0, "warn"), ("true", 1, "fail")])
def test_a_critical_test_that_is_skipped_on_purpose_is_named(project, strict, code, verdict):
    project.write("scrimmage.yaml", f"quality_gates: {{}}\ndefaults: {{strict: {strict}}}")
    outcome = project.run(suite("a: {priority: critical}", "b: {priority: critical, skip: later}"))
    message = "1 of 1 critical test passed (100%); skipped: t-b"
    assert (outcome.code, gates_of(outcome)["critical_tests_required"]) == (code, (verdict, message))
