import pytest

from scrimmage.history import Failure
from scrimmage.scenario.policy import Backoff
from scrimmage.suite.retries import wait_before_retry
from tests.support.suites import SETUP, TIMEOUT, ended, made


@pytest.mark.parametrize(("type", "waits"), [("fixed", [3, 3, 3]), ("linear", [3, 6, 9]), ("exponential", [3, 9, 20])])
def test_backoffs(type, waits):
    assert [Backoff(type, 3, 20).wait(attempt) for attempt in (1, 2, 3)] == waits
    assert Backoff("exponential", 3, 20).wait(10_000) == 20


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
