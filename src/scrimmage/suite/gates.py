"""Whether a suite as a whole is good enough."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from scrimmage.history import Result, RunFolder
from scrimmage.report.summary import GateReport, Summary, TestReport
from scrimmage.scenario.config import Bounds, QualityGates
from scrimmage.spec import read
from scrimmage.text.words import counted, listing

_COMFORTABLE_RATE = 0.95
_RELEASE_RATE = 0.98
"""Of high-priority tests. Falling short only warns, unless `priorities` asks for it."""


def apply_gates(summary: Summary) -> Summary:
    """The summary judged by its `quality_gates`. A shard, or a suite with tests left unrun, stays as it is."""
    if not isinstance(summary.quality_gates, dict) or summary.shard or not summary.complete:
        return summary
    reports = judge_gates(read(QualityGates, summary.quality_gates), summary.tests, bool(summary.strict))
    known = {report.gate for report in summary.gates}
    return with_gates(replace(summary, passed=True), [report for report in reports if report.gate not in known])


def with_gates(summary: Summary, reports: Sequence[GateReport]) -> Summary:
    gates = [*summary.gates, *reports]
    return replace(summary, gates=gates, passed=summary.passed and all(gate.outcome != "fail" for gate in gates))


def judge_gates(gates: QualityGates, tests: Sequence[TestReport], strict: bool = False) -> Iterator[GateReport]:
    yield _overall_rate(gates.minimum_pass_rate, tests, strict)
    by_priority = {name: [t for t in tests if t.priority == name] for name in ("critical", "high", "medium", "low")}
    if gates.critical_tests_required and by_priority["critical"]:
        yield _group_rate("critical_tests_required", by_priority["critical"], "critical test", 1, strict)
    for name, floor in gates.priorities.items():
        yield _group_rate(f"priorities.{name}", by_priority[name], f"{name}-priority test", floor, strict)
    high = [test for test in by_priority["high"] if not _excused(test)]
    if "high" not in gates.priorities and any(test.status != "PASS" for test in high):
        yield _rate("priorities.high", high, "high-priority test", 0, _RELEASE_RATE)
    categories = [pair for entry in gates.coverage_categories for pair in entry.items()]
    for category, floor in categories:
        members = [test for test in tests if (test.category or "").casefold() == category.casefold()]
        yield _group_rate(f"coverage_categories.{category}", members, f"{category} test", floor, strict)
    if gates.max_flaky_tests is not None:
        flaky = sum(test.flaky for test in tests)
        message = f"{counted(flaky, 'flaky test')}; the limit is {gates.max_flaky_tests}"
        yield GateReport("max_flaky_tests", "fail" if flaky > gates.max_flaky_tests else "pass", message)
    if gates.metrics:
        results = (Result.load(RunFolder(run.dir)) for test in tests for run in test.final_runs)
        figures = [(result and result.metrics) or {} for result in results]
        for metric, bounds in gates.metrics.items():
            yield _metric(metric, bounds, figures, strict)


def _excused(test: TestReport) -> bool:
    """Whether it was skipped on purpose, and not because another test failed."""
    return test.status == "SKIP" and not test.blocked_by


def _overall_rate(floor: float, tests: Sequence[TestReport], strict: bool) -> GateReport:
    """One failure counts once here, however many tests it blocks."""
    ran = [test for test in tests if test.status != "SKIP"]
    report = _rate("minimum_pass_rate", ran, "test", floor, _COMFORTABLE_RATE)
    blocked = [test for test in tests if test.blocked_by]
    if blocked:
        due = _rate(report.gate, [*ran, *blocked], "test", floor)
        return _noting(report, _blocked(blocked), decisive=due.outcome == "fail", strict=strict)
    if not ran:
        return _noting(report, "all were skipped", decisive=True, strict=strict)
    return report


def _group_rate(gate: str, tests: Sequence[TestReport], noun: str, floor: float, strict: bool) -> GateReport:
    """A test that a failure blocked has not passed."""
    report = _rate(gate, [test for test in tests if not _excused(test)], noun, floor)
    blocked = [test for test in tests if test.blocked_by]
    if blocked:
        report = replace(report, message=f"{report.message}; {_blocked(blocked)}")
    excused = [test.test_id for test in tests if _excused(test)]
    if excused:
        whole = _rate(gate, tests, noun, floor)
        return _noting(report, f"skipped: {listing(excused)}", decisive=whole.outcome == "fail", strict=strict)
    return report


def _blocked(tests: Sequence[TestReport]) -> str:
    causes = sorted({str(test.blocked_by) for test in tests})
    return f"{counted(len(tests), 'test')} did not run, since {listing(causes)} failed"


def _noting(report: GateReport, note: str, decisive: bool, strict: bool) -> GateReport:
    """The report with a note on the tests that it leaves out. They are `decisive` if they could have failed it."""
    report = replace(report, message=f"{report.message}; {note}")
    if report.outcome == "fail" or not decisive:
        return report
    return replace(report, outcome="fail" if strict else "warn")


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


def _metric(name: str, bounds: Bounds, figures: list[dict[str, Any]], strict: bool) -> GateReport:
    gate = f"metrics.{name}"
    values = [run[name] for run in figures if run.get(name) is not None]
    if not values:
        if not bounds.min and _is_unseen_use(name, figures):  # The team may well have spent nothing.
            message = "could not tell: with models: direct, no model call was seen"
            return GateReport(gate, "fail" if strict else "warn", message)
        return GateReport(gate, "fail", "could not tell: no run has a value for it")
    mean = sum(values) / len(values)
    message = f"the mean of {counted(len(values), 'run')} is {mean:g}"
    if len(values) < len(figures):
        message += f" (of {len(figures):,} runs, the others have no value)"
    if bounds.min is not None and mean < bounds.min:
        return GateReport(gate, "fail", f"{message}, under the minimum of {bounds.min:g}")
    if bounds.max is not None and mean > bounds.max:
        return GateReport(gate, "fail", f"{message}, over the maximum of {bounds.max:g}")
    return GateReport(gate, "pass", message)


def _is_unseen_use(name: str, figures: list[dict[str, Any]]) -> bool:
    from scrimmage.metrics.resources import ModelUse

    return name in ModelUse.__annotations__ and any(run and run.get("model_calls") is None for run in figures)
