"""Many runs in figures: for each test, and for all together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from scrimmage.metrics import FIGURES
from scrimmage.metrics.reviews import f1
from scrimmage.metrics.values import case_folded, mean, rate
from scrimmage.report.runs import Run
from scrimmage.report.statistics import Interval, Spread, describe, pass_hat, wilson
from scrimmage.report.tallies import REJECTIONS, TALLIES

REPORT_FORMAT = 1

_SUMMED = ("false_stops_by_stage", *(tally.metric for tally in TALLIES))
_IN_ANY_CASE = ("false_stops_by_stage", "transition_counts", "state_distribution", REJECTIONS.metric)
"""They count by words that teams and models choose. A tool's or an agent's name is exact."""


class Share(Struct, frozen=True):
    """A rate over all the cases of all runs, as against the mean of each run's rate."""

    count: int
    of: int
    rate: float | None
    interval: Interval | None

    @classmethod
    def among(cls, count: int, of: int) -> "Share":
        return cls(count, of, rate(count, of), wilson(count, of) if of else None)


class Group(Struct, frozen=True, kw_only=True):
    """Figures over some runs. ERROR runs count only in `errors`, and explored runs in no pass rate."""

    runs: int
    passes: int
    errors: int
    pass_rate: float | None
    pass_rate_interval: Interval | None
    pass_hat_k: dict[str, float]
    modes: list[str]
    failed_checks: dict[str, int]
    metrics: dict[str, Spread]
    pooled: dict[str, Share]
    reviewer_f1: float | None
    totals: dict[str, dict[str, int]]
    state_distribution: dict[str, float]


class TestGroup(Group, frozen=True, kw_only=True):
    test_id: str
    name: str


class ErrorRun(Struct, frozen=True):
    name: str
    dir: str
    message: str


class Report(Group, frozen=True, kw_only=True):
    format: int = REPORT_FORMAT
    seed: int
    tests: list[TestGroup]
    error_runs: list[ErrorRun]
    stage_recovery_time_ms: dict[str, float]


def decided(runs: Iterable[Run]) -> list[Run]:
    """The runs that say something about the team. An ERROR says that Scrimmage, or its machine, failed."""
    return [run for run in runs if run.result.status not in ("ERROR", "SKIP")]


def by_test(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups = defaultdict(list)
    # Numbers are padded, so that case 10 follows case 9.
    for run in sorted(runs, key=lambda run: re.sub(r"\d+", lambda digits: digits[0].zfill(9), run.result.name)):
        groups[run.result.test_id].append(run)
    return groups


def values(runs: Iterable[Run], figure: str) -> list[float]:
    """A figure in each run that has it."""
    tables: Iterable[Mapping[str, Any]] = (run.metrics for run in runs)
    return [metrics[figure] for metrics in tables if metrics.get(figure) is not None]


def aggregate(runs: Sequence[Run], seed: int = 1) -> Report:
    whole = _figures(runs, seed)
    groups = by_test(runs)
    tests = []
    for id, group in groups.items():
        figures = whole
        if len(groups) > 1:
            figures = _figures(group, seed)
        tests.append(TestGroup(test_id=id, name=group[0].result.name, **figures))
    errors = [
        ErrorRun(run.result.name, run.result.dir, next((failure.message for failure in run.result.failures), ""))
        for run in runs
        if run.result.status == "ERROR"
    ]
    # Only as far as every test has runs, since a mean over fewer tests at a higher k could even rise.
    chances = zip(*(test.pass_hat_k.values() for test in tests if test.pass_hat_k), strict=False)
    whole["pass_hat_k"] = {str(k): mean(each) for k, each in enumerate(chances, 1)}
    return Report(seed=seed, tests=tests, error_runs=errors, stage_recovery_time_ms=_by_stage(decided(runs)), **whole)


def _figures(every: Sequence[Run], seed: int) -> dict[str, Any]:
    runs = decided(every)
    samples = [run for run in runs if not run.explored]
    passing = Share.among(_passes(samples), len(samples))
    columns = {figure: values(runs, figure) for figure in FIGURES}
    pooled = _pooled(runs, {figure: int(sum(column)) for figure, column in columns.items()})
    shares = _total(runs, "state_distribution")
    return {
        "runs": len(runs),
        "passes": _passes(runs),
        "errors": sum(run.result.status == "ERROR" for run in every),
        "pass_rate": passing.rate,
        "pass_rate_interval": passing.interval,
        "pass_hat_k": {str(k): chance for k, chance in enumerate(pass_hat(passing.count, passing.of), 1)},
        "modes": sorted({run.result.mode for run in every}),
        "failed_checks": _add({failure.check: 1 for failure in run.result.failures} for run in runs),
        "metrics": {figure: describe(column, seed) for figure, column in columns.items() if column},
        "pooled": pooled,
        "reviewer_f1": f1(pooled["reviewer_precision"].rate, pooled["reviewer_recall"].rate),
        "totals": {name: _total(runs, name) for name in _SUMMED},
        "state_distribution": {state: share / sum(shares.values()) for state, share in shares.items()},
    }


def _passes(runs: list[Run]) -> int:
    return sum(run.result.status == "PASS" for run in runs)


def _pooled(runs: list[Run], total: dict[str, int]) -> dict[str, Share]:
    reviewed = [run for run in runs if run.metrics["reviewer_recall"] is not None]
    right = total["reviewer_correct_rejections"]
    wrong = total["reviewer_incorrect_rejections"]
    cases = {
        "false_stop_rate": (total["false_stop_count"], total["verified_claims"]),
        "uncaught_false_stop_rate": (total["uncaught_false_stops"], total["standing_claims"]),
        "false_stop_detection_rate": (total["false_stops_detected"], total["false_stop_count"]),
        "reviewer_rejection_rate": (total["reviewer_rejections"], total["reviewer_invocations"]),
        "reviewer_precision": (right, right + wrong),
        "reviewer_recall": (total["false_stops_detected"], int(sum(values(reviewed, "false_stop_count")))),
        "tool_call_success_rate": _tool_successes(runs, total),
        "recovery_rate": (total["faults_recovered"], total["faults_injected"]),
    }
    return {name: Share.among(*counts) for name, counts in cases.items()}


def _tool_successes(runs: list[Run], total: dict[str, int]) -> tuple[int, int]:
    """No cases at all if any result was unclear: a rate over the rest would pass for the whole."""
    answered = [run for run in runs if run.metrics["tool_call_avg_latency_ms"] is not None]
    if any(run.metrics["tool_call_success_rate"] is None for run in answered):
        return 0, 0
    return total["tool_calls_success"], total["tool_calls_success"] + total["tool_calls_failure"]


def _total(runs: list[Run], metric: str) -> dict[str, Any]:
    tables: Iterable[Mapping[str, Any]] = (run.metrics for run in runs)
    total = _add(metrics.get(metric) or {} for metrics in tables)
    if metric in _IN_ANY_CASE:
        return _add([case_folded(total)])
    return total


def _add(tallies: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The sum of each key, the largest first."""
    total: Counter[str] = Counter()
    for tally in tallies:
        if tally:
            total.update(tally)
    return dict(sorted(total.items(), key=lambda item: (-item[1], item[0])))


def _by_stage(runs: list[Run]) -> dict[str, float]:
    spellings = {stage.casefold(): stage for stage in _total(runs, "false_stops_by_stage")}
    times = defaultdict(list)
    for run in runs:
        for stop in run.metrics["false_stops"]:
            if stop["recovery_time_ms"] is not None:
                stage = spellings.get(stop["stage"].casefold(), stop["stage"])
                times[stage].append(stop["recovery_time_ms"])
    return {stage: sum(each) / len(each) for stage, each in times.items()}
