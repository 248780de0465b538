"""What `hunt` and `explore` found and covered, in one shape for the page."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.report.findings import FindingReport
from scrimmage.report.summary import SUMMARY_FILE, Summary, TestReport
from scrimmage.report.viewer.standings import Batch, latest_of
from scrimmage.report.viewer.work import together

_NOT_AGAIN = "it did not fail again with the same order and faults, so it depends on something else as well"
_NOT_MINIMAL = "shrinking ended early, so the story may have bystanders"
_TRIED = {"replies": "kinds of reply", "faults": "faults", "stalls": "long holds"}
_CALLED = {"tools": "tools", "handoffs": "hand-offs"}


class _Explored(Struct):
    """One of `explore`'s findings."""

    check: str
    message: str
    story: list[str]
    regression: str
    dir: str
    story_events: list[list[int]] = []
    found: str = ""
    runs: int = 1
    first_failure: int = 0
    reproduced: bool | None = True
    minimal: bool = True


def searches(tests: dict[str, list[Batch]]) -> list[dict[str, Any]]:
    """The newest suite first, and its tests in their order."""
    found = []
    last_runs = _last_by_file(tests)
    for batches in tests.values():
        searched = [batch for batch in batches if batch.is_a_search]  # A plain run disproves no finding.
        for batch in searched:
            summary = batch.summary
            if summary and batch.report:
                is_latest = any(batch is one for one in latest_of(searched))
                place = summary.tests[0].timestamp, summary.dir, -summary.tests.index(batch.report)
                try:
                    search = _search(batch, summary, batch.report, last_runs)
                except (LookupError, TypeError, ValueError, AttributeError) as error:  # These parts have no schema.
                    file = os.path.join(summary.dir, SUMMARY_FILE)
                    raise UsageError(f"{file}: the account of {batch.report.name} is damaged: {error}") from None
                found.append((place, search | {"latest": is_latest}))
    return [search for _, search in sorted(found, key=lambda pair: pair[0], reverse=True)]


def _last_by_file(tests: dict[str, list[Batch]]) -> dict[str, Batch]:
    """By the name alone of the scenario's file, since a regression test is moved to where it is committed."""
    batches = sorted((batch for own in tests.values() for batch in own), key=lambda batch: batch.recency)
    return {os.path.basename(batch.report.file): batch for batch in batches if batch.report and batch.report.file}


def _search(batch: Batch, summary: Summary, report: TestReport, last_runs: dict[str, Batch]) -> dict[str, Any]:
    account = (summary.exploration or {})[report.test_id]
    coverage = account | (summary.coverage or {}).get(report.test_id, {})
    is_a_hunt = isinstance(summary.findings, list)
    if is_a_hunt:
        findings = [finding for finding in summary.findings or () if finding.test_id == report.test_id]
    else:
        findings = list(_explored(account, summary, report))
    told = {finding.get("found") for finding in account.get("findings", ())}
    passed = [run for run in batch.runs if run.result.status == "PASS"]
    return {
        "command": "hunt" if is_a_hunt else "explore",
        "name": report.name,
        "ended": batch.recency[0],
        "status": report.status,
        "runs": len(batch.runs),
        "usual": passed[0].id if passed else None,
        "work": together((run.id, run.work) for run in passed),
        "findings": [_finding(finding, batch) | {"fixed": _fix(finding, batch, last_runs)} for finding in findings],
        "troubles": [failure.message for failure in report.failures if not (findings or failure.severity)],
        "warnings": report.warnings,
        "covered": [sentence for sentence in account.get("covered", ()) if sentence not in told],
        "shares": [share for share in _shares(coverage) if share[2]],
        "faults": list(_fault_cells(coverage, batch)),
    }


def _explored(account: dict[str, Any], summary: Summary, report: TestReport) -> Iterator[FindingReport]:
    entries = account.get("findings", [])
    if not entries and "story" in account and report.failures:  # The first release told of one failure only.
        failure = report.failures[0]
        entries = [account | {"check": failure.check, "message": failure.message, "dir": report.dir or "", "runs": 1}]
    for entry in msgspec.convert(entries, list[_Explored]):
        moved = os.path.join(summary.dir, os.path.basename(entry.regression))
        *causes, ending = entry.story
        yield FindingReport(
            id="",
            check=entry.check,
            severity="bug",
            agent=None,
            message=entry.message,
            story=[*causes, *ending.splitlines()],
            story_events=entry.story_events,
            regression=moved if os.path.isfile(moved) else entry.regression,
            doubt=_doubt(entry),
            test_id=report.test_id,
            runs=entry.runs,
            first_failure=entry.first_failure,
            dir=entry.dir,
        )


def _doubt(entry: _Explored) -> str | None:
    if entry.reproduced is False:
        return _NOT_AGAIN
    return None if entry.minimal else _NOT_MINIMAL


def _finding(finding: FindingReport, batch: Batch) -> dict[str, Any]:
    """Its story is parted into the steps that led up to the failure, and the failure."""
    failed = f"{finding.check} failed: "
    end = next((place for place, line in enumerate(finding.story) if failed in line), len(finding.story))
    steps = [line.removeprefix("then ") for line in finding.story[:end]]
    events = [*finding.story_events, *[[]] * len(steps)]  # An earlier release stored none.
    run = batch.run_in(finding.dir)
    return {
        "id": finding.id,
        "check": finding.check,
        "standing": finding.standing,
        "seen": finding.runs,
        "steps": [{"text": text, "events": cited} for text, cited in zip(steps, events, strict=False)],
        "ending": "\n".join(finding.story[end:]).removeprefix("then ") or finding.message,
        "doubt": finding.doubt,
        "rerun": shlex.join(["scrimmage", "run", finding.regression]),
        "run": run and run.id,
    }


def _fix(finding: FindingReport, search: Batch, last_runs: dict[str, Batch]) -> str | None:
    """The run in which its regression test passed, if that is the last word on it."""
    rerun = last_runs.get(os.path.basename(finding.regression))
    if not rerun or rerun.recency < search.recency:
        return None
    status, run = rerun.verdict()
    return run.id if status == "PASS" else None


def _shares(coverage: dict[str, Any]) -> Iterator[tuple[str, int, int]]:
    """What was reached, how many of it, and of how many."""
    if "agents" in coverage:
        met = len(coverage["agents"])
        yield "agents met", met, met + len(coverage.get("agents_never_met", ()))
    for key, noun in _CALLED.items():
        if uses := coverage.get(key):
            yield f"{noun} called", len(uses["called"]), sum(map(len, uses.values()))
    for key, noun in _TRIED.items():
        if counts := coverage.get(key):
            yield f"{noun} tried", counts["tried"], counts["of"]


def _fault_cells(coverage: dict[str, Any], batch: Batch) -> Iterator[dict[str, Any]]:
    folders = dict(enumerate(coverage.get("fault_runs", ())))
    for place, cell in enumerate(coverage.get("fault_table", ())):
        run = batch.run_in(folders.get(place))
        yield cell | {"run": run and run.id}
