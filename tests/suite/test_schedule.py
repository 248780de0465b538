from scrimmage.history import Failure
from scrimmage.suite.schedule import Attempt, Schedule
from tests.support.suites import TIMEOUT, ended, made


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
