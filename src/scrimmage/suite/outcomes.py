"""From the results of a test's runs to its entry in the summary."""

import time
from collections.abc import Iterable, Sequence

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.history import Result
from scrimmage.report.summary import RunReport, TestReport
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario


def in_order(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (result.repeat, result.attempt))


def last_attempts(results: Iterable[Result]) -> list[Result]:
    """One for each repeat."""
    by_repeat = {result.repeat: result for result in in_order(results)}
    return list(by_repeat.values())


def report_of(test: Test, results: Sequence[Result], decisive: Result | None = None, rerun: str = "") -> TestReport:
    """Unless said, the decisive run is the first repeat whose last attempt did not pass."""
    if decisive is None:
        results = in_order(results)
        decisive = next((result for result in last_attempts(results) if result.status != "PASS"), results[-1])
    attempts = max(result.attempt for result in results)
    report = replace(
        _described(test),
        status=decisive.status,
        attempts=attempts,
        flaky=decisive.status == "PASS" and attempts > 1,
        duration_ms=sum(result.duration_ms for result in results),
        mode=decisive.mode,
        warnings=list(dict.fromkeys([*test.warnings, *(text for result in results for text in result.warnings)])),
        unexercised=decisive.evidence.unexercised,
        checks=decisive.checks,
        runs=_runs(results),
        dir=decisive.dir,
    )
    if not decisive.failures:
        return report
    from scrimmage.report.failure_state import state_at
    from scrimmage.report.logs import located, logged_tracebacks

    tracebacks = logged_tracebacks(decisive.dir)
    failures = [located(failure, decisive.dir, tracebacks) for failure in decisive.failures]
    first = failures[0]
    expected, actual = (None if value is UNSET else value for value in (first.expected, first.actual))
    return replace(
        report,
        failures=failures,
        failure_type=first.failure_type,
        assertion={"type": first.check, "expected": expected, "actual": actual},
        log_file=first.log_file,
        tracebacks=tracebacks or UNSET,
        state_snapshot=state_at(first, decisive.dir),
        rerun=rerun or UNSET,
    )


def skip_reason(scenario: Scenario) -> str | None:
    """Why its own `skip` keeps the test from running here and now, if it does."""
    return scenario.skip.why() if scenario.skip else None


def skipped(test: Test, reason: str, results: Sequence[Result] = ()) -> TestReport:
    """`results` are those of a test that was stopped between its runs."""
    return replace(_described(test), skip_reason=reason, runs=_runs(results))


def _runs(results: Sequence[Result]) -> list[RunReport]:
    return [RunReport(run.dir, run.status, run.seed, run.repeat, run.attempt, run.duration_ms) for run in results]


def _described(test: Test) -> TestReport:
    scenario = test.scenario
    return TestReport(
        test_id=scenario.id,
        name=scenario.name,
        status="SKIP",
        attempts=0,
        mode=scenario.models.mode,
        category=scenario.category,
        priority=scenario.priority,
        tags=scenario.tags,
        file=str(test.file),
        line=test.line,
        timestamp=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    )
