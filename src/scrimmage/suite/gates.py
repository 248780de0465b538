"""Whether a suite as a whole is good enough."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from scrimmage.history import Result, RunFolder
from scrimmage.history.words import counted
from scrimmage.report.summary import GateReport, Summary, TestReport
from scrimmage.scenario.config import Bounds, QualityGates
from scrimmage.spec import read

_COMFORTABLE_RATE = 0.95
_RELEASE_RATE = 0.98
"""Of high-priority tests. Falling short only warns, unless `priorities` asks for it."""


def apply_gates(summary: Summary) -> Summary:
    """The summary judged by its `quality_gates`. Without any, or with tests left unrun, it stays as it is."""
    if not isinstance(summary.quality_gates, dict) or not summary.complete:
        return summary
    tests = [test for test in summary.tests if test.status != "SKIP"]
    reports = list(judge_gates(read(QualityGates, summary.quality_gates), tests))
    return replace(summary, gates=reports, passed=all(report.outcome != "fail" for report in reports))


def judge_gates(gates: QualityGates, tests: Sequence[TestReport]) -> Iterator[GateReport]:
    yield _rate("minimum_pass_rate", tests, "test", gates.minimum_pass_rate, _COMFORTABLE_RATE)
    by_priority = {name: [t for t in tests if t.priority == name] for name in ("critical", "high", "medium", "low")}
    if gates.critical_tests_required and by_priority["critical"]:
        yield _rate("critical_tests_required", by_priority["critical"], "critical test", 1)
    for name, floor in gates.priorities.items():
        yield _rate(f"priorities.{name}", by_priority[name], f"{name}-priority test", floor)
    if "high" not in gates.priorities and any(test.failed for test in by_priority["high"]):
        yield _rate("priorities.high", by_priority["high"], "high-priority test", 0, _RELEASE_RATE)
    for category, floor in (pair for entry in gates.coverage_categories for pair in entry.items()):
        members = [test for test in tests if (test.category or "").casefold() == category.casefold()]
        yield _rate(f"coverage_categories.{category}", members, f"{category} test", floor)
    if gates.max_flaky_tests is not None:
        flaky = sum(test.flaky for test in tests)
        message = f"{counted(flaky, 'flaky test')}; the limit is {gates.max_flaky_tests}"
        yield GateReport("max_flaky_tests", "fail" if flaky > gates.max_flaky_tests else "pass", message)
    if gates.metrics:
        results = (Result.load(RunFolder(run.dir)) for test in tests for run in test.final_runs)
        figures = [result.metrics or {} for result in results if result]
        for metric, bounds in gates.metrics.items():
            yield _metric(metric, bounds, figures)


def _rate(gate: str, tests: Sequence[TestReport], noun: str, floor: float, wanted: float = 0) -> GateReport:
    if not tests:
        return GateReport(gate, "warn", f"no {noun} was run")
    passed = sum(test.status == "PASS" for test in tests)
    rate = passed / len(tests)
    message = f"{passed} of {counted(len(tests), noun)} passed ({_percent(rate)})"
    # 57% is read as 0.57, and 57 of 100 must not miss it by the last bit.
    if rate < floor - 1e-12:
        return GateReport(gate, "fail", f"{message}, and {_percent(floor)} must")
    if rate < wanted:
        return GateReport(gate, "warn", f"{message}, which is under {_percent(wanted)}")
    return GateReport(gate, "pass", message)


def _percent(rate: float) -> str:
    return f"{round(rate * 100, 2):g}%"


def _metric(name: str, bounds: Bounds, figures: list[dict[str, Any]]) -> GateReport:
    gate, values = f"metrics.{name}", [run[name] for run in figures if run.get(name) is not None]
    if not values:
        return GateReport(gate, "fail", "could not tell: no run has a value for it")
    mean = sum(values) / len(values)
    message = f"the mean of {counted(len(values), 'run')} is {mean:g}"
    if bounds.min is not None and mean < bounds.min:
        return GateReport(gate, "fail", f"{message}, under the minimum of {bounds.min:g}")
    if bounds.max is not None and mean > bounds.max:
        return GateReport(gate, "fail", f"{message}, over the maximum of {bounds.max:g}")
    return GateReport(gate, "pass", message)
