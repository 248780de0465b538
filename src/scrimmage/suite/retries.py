"""Whether a run that did not pass gets another attempt."""

from scrimmage.checks.registry import always_on
from scrimmage.errors import UsageError
from scrimmage.history import History, Result
from scrimmage.history.payloads.models import ModelFailed
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.policy import Condition

_EX_TEMPFAIL = 75
_ABOUT_ABSENCE = ("script", "faults_fired", "eventually", "reaches", "sequence")
_MISMATCHES: dict[str, Condition] = {
    "exit_code": "exit_code_mismatch",
    "stdout": "output_mismatch",
    "stderr": "output_mismatch",
    "state": "state_mismatch",
    "events": "state_mismatch",
    "verification": "state_mismatch",
}


def wait_before_retry(scenario: Scenario, result: Result) -> float | None:
    """Seconds until the next attempt; None if there is to be none."""
    retry = scenario.retry
    if retry is None or result.status == "PASS" or result.attempt >= retry.max_attempts:
        return None
    if _broke_a_rule(scenario, result) or not conditions_of(result) & set(retry.conditions):
        return None
    return retry.backoff.wait(result.attempt)


def _broke_a_rule(scenario: Scenario, result: Result) -> bool:
    """What a run that was cut short merely never got to do, such as to ask a model or to meet a fault, breaks none."""
    rules = {rule.check for rule in scenario.rules} | set(always_on())
    broken = [f for f in result.failures if f.check in rules and result.checks.get(f.check) == "fail"]
    kinds = {failure.failure_type for failure in result.failures}
    if "setup" in kinds:
        broken = [failure for failure in broken if failure.check != "tasks_completed"]
    if kinds & {"setup", "timeout"}:
        broken = [failure for failure in broken if failure.events or failure.check not in _ABOUT_ABSENCE]
    return bool(broken)


def conditions_of(result: Result) -> set[Condition]:
    """In which ways the run failed. In one that was cut short, the other mismatches are only consequences."""
    kinds = {failure.failure_type for failure in result.failures}
    if "usage" in kinds:
        return set()
    if "setup" in kinds:
        return {"setup_failure"}
    found: set[Condition] = {"transient_error"} if _was_transient(result) else set()
    if "timeout" in kinds:
        return found | {"timeout"}
    checks = {failure.check.partition(".")[0] for failure in result.failures}
    return found | {_MISMATCHES[check] for check in checks if check in _MISMATCHES}


def _was_transient(result: Result) -> bool:
    if result.status == "ERROR" or any(f.check == "exit_code" and f.actual == _EX_TEMPFAIL for f in result.failures):
        return True
    try:
        return any(map(_provider_faltered, ModelFailed.all(History.load(result.dir))))
    except UsageError:
        return False


def _provider_faltered(failed: ModelFailed) -> bool:
    if failed.fault is not None or failed.status is None:
        return False
    return failed.status in (408, 429) or failed.status >= 500
