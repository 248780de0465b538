"""The suite's pure parts: back-offs, retry conditions, the schedule, selection, shards and gates."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.history import Failure, Result
from scrimmage.report.summary import TestReport
from scrimmage.scenario.config import QualityGates
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.policy import Backoff
from scrimmage.spec import read
from scrimmage.suite.gates import judge_gates
from scrimmage.suite.retries import wait_before_retry
from scrimmage.suite.schedule import Attempt, Schedule
from scrimmage.suite.selection import Selection, select
from scrimmage.suite.sharding import shard_of


def made(id, **keys):
    return Test(read(Scenario, {"id": id, "name": id, "run": "true", "rules": "tasks_completed", **keys}), Path("x"))


def ended(*failures, attempt=1, checks=None):
    checks = checks or {failure.check: "fail" for failure in failures}
    status = "FAIL" if failures else "PASS"
    return Result(
        test_id="t", name="t", status=status, attempt=attempt, failures=list(failures), checks=checks, dir="/-"
    )


@pytest.mark.parametrize(("type", "waits"), [("fixed", [3, 3, 3]), ("linear", [3, 6, 9]), ("exponential", [3, 9, 20])])
def test_backoffs(type, waits):
    assert [Backoff(type, 3, 20).wait(attempt) for attempt in (1, 2, 3)] == waits
    assert Backoff("exponential", 3, 20).wait(10_000) == 20


TIMEOUT, SETUP = Failure("timeout", "", failure_type="timeout"), Failure("setup", "", failure_type="setup")


@pytest.mark.parametrize(
    ("conditions", "result", "retried"),
    [
        (None, ended(TIMEOUT), True),
        (None, ended(SETUP), True),
        (None, ended(Failure("exit_code", "", actual=75)), True),
        (None, ended(Failure("exit_code", "", actual=1)), False),
        (None, ended(TIMEOUT, attempt=3), False),
        ([], ended(TIMEOUT), False),
        (["exit_code_mismatch"], ended(Failure("exit_code", ""), Failure("stdout", "")), True),
        (["exit_code_mismatch"], ended(TIMEOUT, Failure("exit_code", "")), False),
        (["output_mismatch"], ended(Failure("stderr", "")), True),
        (["state_mismatch"], ended(Failure("state.database", "")), True),
        (["state_mismatch"], ended(Failure("stdout", "")), False),
        (["output_mismatch"], ended(Failure("stdout", ""), Failure("tasks_completed", "")), False),
        (None, ended(TIMEOUT, Failure("no_leaks", "")), False),
        (None, ended(TIMEOUT, Failure("tasks_completed", ""), checks={"tasks_completed": "unknown"}), True),
    ],
)
def test_retry_conditions(conditions, result, retried):
    assert (wait_before_retry(made("t", retry={"on_conditions": conditions}).scenario, result) is not None) == retried


def test_a_retry_waits_its_scaled_backoff_while_other_tests_go_on():
    schedule = Schedule([made("a", retry={"backoff": 5}), made("b")], time_scale=2)
    schedule.begin()
    assert schedule.record(schedule.take(0), ended(TIMEOUT), now=100)
    assert [schedule.take(now) for now in (100, 109, 110)] == [Attempt(1), None, Attempt(0, 1, 2)]


def test_a_long_chain_is_skipped_after_its_first_failure():
    tests = [made("0"), *(made(str(n), dependencies=[str(n - 1)]) for n in range(1, 1100))]
    schedule = Schedule(tests)
    schedule.begin()
    first = schedule.take(0)
    assert schedule.take(0) is None
    schedule.record(first, ended(Failure("stdout", "")), 0)
    reasons = {test.test: test.skip_reason for test in schedule.ended}
    assert (reasons[1], reasons[1099]) == ("it depends on 0, which failed", "it depends on 1098, which was skipped")


def test_selection():
    tests = [
        made("base"),
        made("Alpha", tags=["smoke"], category="recovery", dependencies=["base"]),
        made("beta", tags=["slow"], priority="high"),
    ]

    def chosen(**fields):
        return [test.scenario.id for test in select(tests, Selection(**fields))]

    assert chosen(keywords=["ALPH"]) == chosen(categories=["Recovery"]) == ["base", "Alpha"]
    assert chosen(tags=["smoke", "slow"], priorities=["high"]) == chosen(ids=["beta"]) == ["beta"]
    assert chosen(ids=["bet"]) == []


@settings(derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.none() | st.integers(0, 20), max_size=12), st.integers(1, 5))
def test_shards_share_out_every_test_and_keep_dependants_together(needs, total):
    tests = [made(f"t{n}", dependencies=[f"t{need % n}"] if n and need else []) for n, need in enumerate(needs)]
    shards = [shard_of(tests, index, total) for index in range(1, total + 1)]
    assert sorted(test.scenario.id for shard in shards for test in shard) == sorted(test.scenario.id for test in tests)
    for index, shard in enumerate(shards, 1):
        assert {id for test in shard for id in test.scenario.dependencies} <= {test.scenario.id for test in shard}
        assert shard_of(tests[::-1], index, total) == shard[::-1]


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
