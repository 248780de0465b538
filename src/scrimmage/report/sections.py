"""What a report says, as tables. A section with nothing to say is left out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from scrimmage.report.aggregate import Group, Report, Share
from scrimmage.report.baseline import Change, Comparison
from scrimmage.report.runs import Run
from scrimmage.report.statistics import FEWEST, Interval, wilson
from scrimmage.report.summary import GateReport
from scrimmage.report.tables import Table
from scrimmage.report.tallies import TALLIES, Tally
from scrimmage.text.words import counted

if TYPE_CHECKING:
    from scrimmage.judge.labelling import Judgement

_HEADLINE = (
    "false_stop_rate",
    "reviewer_precision",
    "reviewer_recall",
    "reviewer_f1",
    "reviewer_latency_ms",
    "false_stop_recovery_time_ms",
    "cycles_to_success",
    "cycles_to_failure",
    "invalid_transitions",
    "recovery_time_ms",
    "model_calls",
    "total_tokens",
    "total_cost_usd",
    "tool_calls_total",
    "http_calls",
    "http_failures",
    "mcp_calls",
    "mcp_failures",
    "messages_sent",
    "context_overflow_events",
    "completion_time_ms",
)
_POOLED = {
    "false_stop_rate": "claims that were false",
    "uncaught_false_stop_rate": "... among those not rejected",
    "false_stop_detection_rate": "false claims caught by review",
    "reviewer_rejection_rate": "reviews that rejected",
    "reviewer_precision": "reviewer precision",
    "reviewer_recall": "reviewer recall",
    "recovery_rate": "faults followed by progress",
    "tool_call_success_rate": "tool calls that succeeded",
}
_TOP = 10


def shown(figure: str, value: float | None) -> str:
    """A value in the unit that the figure's name implies."""
    if value is None:
        return "-"
    if figure.endswith(("rate", "precision", "recall")):
        return f"{value:.1%}"
    if figure.endswith("_ms"):
        return f"{value / 1000:,.1f} s" if value >= 1000 else f"{value:.0f} ms"
    if figure.endswith("_usd"):
        return f"${value:,.2f}" if value >= 1 or not value else f"${value:.4f}"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.2f}"


def sections(report: Report, runs: Sequence[Run]) -> Iterator[Table]:
    stops = (stop for run in runs for stop in run.metrics["false_stops"])
    recoveries = [stop["recovery_time_ms"] for stop in stops if stop["recovery_time_ms"] is not None]
    tables = [_tests(report, runs), _reliability(report), _errors(report), _figures(report), _pooled(report, runs)]
    tables += [_by_test(report), _stages(report), _histogram(recoveries), _states(report)]
    for tally in TALLIES:
        counts = report.totals[tally.metric]
        if counts.keys() - {"unspecified", "main"}:
            tables.append(_tally(tally, counts))
    return (table for table in tables if table.rows)


def comparison(found: Comparison) -> Table:
    notes = []
    if not found.compared:
        notes.append("No test has runs on both sides, so nothing was compared.")
    for names, note in (
        (found.too_few_runs, "Too few runs to show even a complete breakdown"),
        (found.only_in_baseline, "Only in the baseline"),
        (found.not_in_baseline, "Not in the baseline"),
    ):
        if names:
            more = f", and {len(names) - _TOP} more" if len(names) > _TOP else ""
            notes.append(f"{note}: {', '.join(names[:_TOP])}{more}.")
    header = ["test", "metric", "before", "after", "runs", "p", "verdict"]
    title = f"Against the baseline: {_verdict(found)}"
    return Table(title, header, [_change(change) for change in found.changes], notes, (0, 1, 6))


def opinions(judged: "Judgement") -> Iterator[Table]:
    for noun, tally in (("claims", judged.claims), ("reviews", judged.reviews)):
        notes = [] if tally.classes else [f"There were no {noun}."]
        if tally.compared:
            interval = _range("rate", wilson(tally.agreed, tally.compared))
            notes.append(f"It agrees with verify on {tally.agreed:,} of {tally.compared:,} (95% interval {interval}).")
        rows = [[name, f"{count:,}"] for name, count in tally.classes.items()]
        yield Table(f"The judge on {noun}", ["class", "count"], rows, notes)
    rows = [[theme.name[:40], f"{theme.count:,}", theme.theme[:100]] for theme in judged.rejection_clusters]
    if rows:
        yield Table("The judge on reasons for rejection", ["cluster", "count", "theme"], rows, words=(0, 2))


def gates(reports: Sequence[GateReport]) -> Table:
    rows = [[report.gate, report.outcome, report.message] for report in reports]
    return Table("Quality gates", ["gate", "outcome", ""], rows, words=(0, 1, 2))


def csv_rows(report: Report) -> Iterator[list[object]]:
    yield ["test_id", "test", "mode", "metric", "n", "mean", "median", "deviation", "low", "high"]
    groups: list[tuple[str, str, Group]] = [("", "all tests", report), *((t.test_id, t.name, t) for t in report.tests)]
    for id, name, group in groups:
        start = [id, name, " ".join(group.modes)]
        yield [*start, "pass_rate", group.runs, group.pass_rate, None, None, *(group.pass_rate_interval or [None] * 2)]
        yield [*start, "errors", group.errors, *[None] * 5]
        for k, chance in group.pass_hat_k.items():
            yield [*start, f"pass_hat_{k}", group.runs, chance, *[None] * 4]
        for figure, of in group.metrics.items():
            yield [*start, figure, of.n, of.mean, of.median, of.deviation, *(of.interval or [None] * 2)]


def _verdict(found: Comparison) -> str:
    if not found.compared:
        return "unknown"
    if found.worse:
        return "worse"
    if any(change.direction == "worse" for change in found.changes):
        return "possibly worse"
    return "nothing got worse"


def _range(figure: str, interval: Interval | None) -> str:
    return " to ".join(shown(figure, end) for end in interval) if interval else "-"


def _tests(report: Report, every: Sequence[Run]) -> Table:
    def row(name: str, group: Group) -> list[str]:
        checks = ", ".join(f"{check} ({count})" for check, count in list(group.failed_checks.items())[:3])
        rates = [shown("rate", group.pass_rate), _range("rate", group.pass_rate_interval)]
        return [name, f"{group.passes}/{group.runs}", *rates, str(group.errors or ""), checks]

    rows = [row(test.name, test) for test in report.tests]
    if len(rows) > 1:
        rows.append(row("all tests", report))
    runs = counted(report.runs + report.errors, "run")
    title = f"{runs} of {counted(len(report.tests), 'test')} (models: {', '.join(report.modes)})"
    table = Table(title, ["test", "passed", "rate", "95% interval", "errors", "failed checks"], rows, words=(0, 5))
    if explored := sum(run.explored for run in every):
        left_out = counted(explored, "explored run")
        table.notes.append(f"The rates leave out {left_out}: explore seeks failures, and stops at the first.")
    return table


def _reliability(report: Report) -> Table:
    most = len(report.pass_hat_k)
    ks = [k for k in (1, 2, 3, 4, 5, 8, 10, 20, 50, 100) if k < most] + [most]
    table = Table("The chance that k runs of a test all pass", ["k", *map(str, ks)], [])
    if most > 1:
        table.rows.append(["pass^k", *(shown("rate", report.pass_hat_k[str(k)]) for k in ks)])
    return table


def _errors(report: Report) -> Table:
    rows = [[run.name, run.dir, run.message.strip().rpartition("\n")[2][:120]] for run in report.error_runs[:_TOP]]
    table = Table("ERROR runs, which count in no other figure", ["test", "run", "error"], rows, words=(0, 1, 2))
    if report.errors > _TOP:
        table.notes.append(f"And {report.errors - _TOP} more, which --json lists.")
    return table


def _figures(report: Report) -> Table:
    spreads = {name: report.metrics[name] for name in _HEADLINE if name in report.metrics}
    spreads = {name: of for name, of in spreads.items() if of.mean or name.startswith(("false_stop", "reviewer"))}
    if report.runs == 1:
        return Table("This run", ["metric", "value"], [[name, shown(name, of.mean)] for name, of in spreads.items()])
    rows = [
        [name, str(of.n), *(shown(name, v) for v in (of.mean, of.median, of.deviation)), _range(name, of.interval)]
        for name, of in spreads.items()
    ]
    notes = []
    if any(of.interval is None for of in spreads.values()):
        notes.append(f"An interval needs {FEWEST} runs.")
    return Table("Per run", ["metric", "runs", "mean", "median", "deviation", "95% interval"], rows, notes)


def _pooled(report: Report, runs: Sequence[Run]) -> Table:
    def row(label: str, share: Share) -> list[str]:
        return [label, f"{share.count:,}/{share.of:,}", shown("rate", share.rate), _range("rate", share.interval)]

    rows = [row(label, report.pooled[name]) for name, label in _POOLED.items() if report.pooled[name].of]
    notes = []
    if report.reviewer_f1 is not None:
        notes.append(f"Reviewer F1: {report.reviewer_f1:.3f}.")
    if "claims" in report.metrics and report.metrics["claims"].mean and not report.pooled["false_stop_rate"].of:
        notes.append("False stops are unknown: no claim was checked by a verify command.")
    if "tool_call_avg_latency_ms" in report.metrics and not report.pooled["tool_call_success_rate"].of:
        notes.append("Tool success is unknown: some results speak of trouble, and are no plain error.")
    struck = [run for run in runs if run.metrics["faults_injected"]]
    if failed := sum(run.result.status != "PASS" for run in struck):
        notes.append(f"Of {counted(len(struck), 'run')} with a fault, {failed:,} did not pass.")
    return Table("Over all cases", ["", "cases", "rate", "95% interval"], rows, notes)


def _by_test(report: Report) -> Table:
    labels = {
        "false_stop_rate": "false stops",
        "reviewer_precision": "precision",
        "reviewer_recall": "recall",
        "reviewer_f1": "F1",
        "total_cycles": "cycles",
        "total_tokens": "tokens",
        "total_cost_usd": "cost",
        "completion_time_ms": "time",
    }
    names = [name for name in labels if name in report.metrics and report.metrics[name].mean]
    table = Table("Means by test", ["test", *(labels[name] for name in names)], [])
    if len(report.tests) > 1:
        for test in report.tests:
            means = {name: spread.mean for name, spread in test.metrics.items()}
            table.rows.append([test.name, *(shown(name, means.get(name)) for name in names)])
    return table


def _stages(report: Report) -> Table:
    stages = report.totals["false_stops_by_stage"]
    caught = report.pooled["false_stop_detection_rate"]
    rows = [
        [stage, f"{count:,}", f"{count / caught.of:.0%}", shown("_ms", report.stage_recovery_time_ms.get(stage))]
        for stage, count in list(stages.items())[:_TOP]
    ]
    note = f"Caught by a reviewer: {caught.count:,}. Seen only by verify: {caught.of - caught.count:,}."
    return Table("False stops", ["stage", "count", "share", "mean recovery"], rows, [note])


def _histogram(times: Sequence[float]) -> Table:
    limits = [100, 1000, 10_000, 30_000, 60_000, 120_000, 300_000]
    counts = Counter(sum(time >= limit for limit in limits) for time in times)
    labels = [f"{low / 1000:g} to {high / 1000:g} s" for low, high in pairwise([0, *limits])] + ["longer"]
    table = Table("Recovery from false stops", ["time", "count", ""], [], words=(0, 2))
    if len(counts) > 1:
        for bucket in range(min(counts), max(counts) + 1):
            bar = "█" * round(30 * counts[bucket] / max(counts.values()))
            table.rows.append([labels[bucket], f"{counts[bucket]:,}", bar])
    return table


def _states(report: Report) -> Table:
    rows = [[state, f"{share:.0%}"] for state, share in list(report.state_distribution.items())[:_TOP]]
    return Table("Time in each state", ["state", "share"], rows)


def _tally(tally: Tally, counts: Mapping[str, int]) -> Table:
    total = sum(counts.values())
    rows = [[name, f"{count:,}", f"{count / total:.0%}"] for name, count in list(counts.items())[:_TOP] if count]
    notes = [f"And {len(counts) - _TOP} more."] if len(counts) > _TOP else []
    return Table(tally.title, [tally.noun, "count", "share"], rows, notes)


def _change(change: Change) -> list[str]:
    verdict: str = change.direction
    if not change.conclusive:
        verdict += "? too few runs to tell"
    if change.runs_needed:
        verdict += f" (needs about {change.runs_needed:,} a side)"
    values = [shown(change.metric, change.before), shown(change.metric, change.after)]
    p = f"{change.p_value:.3f}" if change.p_value >= 0.001 else "<0.001"
    return [change.name, change.metric, *values, f"{change.runs_before}, {change.runs_after}", p, verdict]
