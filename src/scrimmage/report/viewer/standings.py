"""How each test stands: the latest command that ran it decides, and earlier runs are only its past."""

import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from scrimmage.errors import UsageError
from scrimmage.history import History, Result, RunFolder
from scrimmage.history.views import run_info
from scrimmage.report.summary import Summary, TestReport
from scrimmage.report.viewer.work import Work, work

_WORST_FIRST = ("FAIL", "TIMEOUT", "ERROR", "PASS", "SKIP")


class Shown(NamedTuple):
    """A run in the page."""

    id: str
    result: Result
    started: float
    """As a Unix time, in whole seconds if the run itself said so."""
    written: float
    """When its file was. That orders the runs of one second."""
    work: Work | None

    @classmethod
    def of(cls, id: str, result: Result, history: History) -> "Shown":
        written = RunFolder(result.dir).history.stat().st_mtime
        started = _unix_time(run_info(history).started_at or "")
        return cls(id, result, started or written, written, work(history, result))


class Batch(NamedTuple):
    """The runs that one command made of one test."""

    runs: list[Shown]
    summary: Summary | None = None
    report: TestReport | None = None

    @property
    def is_a_search(self) -> bool:
        return bool(self.summary and self.report and self.report.test_id in (self.summary.exploration or ()))

    @property
    def recency(self) -> tuple[float, bool, float]:
        """A summary is later than the runs that its command made and set aside."""
        ended = self.report and _unix_time(self.report.timestamp)
        latest = max(run.started for run in self.runs)
        return ended or latest, self.report is not None, max(run.written for run in self.runs)

    def run_in(self, folder: str | None) -> Shown | None:
        """By its name alone, since the suite may have been moved."""
        name = os.path.basename(folder or "")
        return next((run for run in self.runs if os.path.basename(run.result.dir) == name), None)

    def verdict(self) -> tuple[str, Shown]:
        """The status, and the run that shows it. Most runs of a search are meant to fail, so its report decides."""
        if self.report and self.is_a_search and (decisive := self.run_in(self.report.dir)):
            return self.report.status, decisive
        attempts = {(run.result.repeat, run.result.attempt) for run in self.runs}
        final = [run for run in self.runs if (run.result.repeat, run.result.attempt + 1) not in attempts]
        worst = min(reversed(final), key=lambda run: _WORST_FIRST.index(run.result.status))
        return worst.result.status, worst


def batches_by_test(runs: list[Shown]) -> dict[str, list[Batch]]:
    """The oldest first."""
    suites: dict[Path, dict[str, list[Shown]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: (run.started, run.written)):
        suites[Path(os.path.normpath(os.path.join(run.result.dir, "..")))][run.result.test_id].append(run)
    batches: dict[str, list[Batch]] = defaultdict(list)
    for folder, tests in suites.items():
        summary = _summary_in(folder)
        reports = {report.test_id: report for report in summary.tests} if summary else {}
        for test_id, own in tests.items():
            batches[test_id] += _batches(own, summary, reports.get(test_id))
    return {test_id: sorted(own, key=lambda batch: batch.recency) for test_id, own in batches.items()}


def latest_of(batches: list[Batch]) -> list[Batch]:
    """The last one or, if that is a shard, the last of each shard."""
    last = _shard(batches[-1])
    if last is None:
        return batches[-1:]
    shards = {shard: batch for batch in batches if (shard := _shard(batch)) and shard[1] == last[1]}
    return list(shards.values())


def standing(batches: list[Batch]) -> dict[str, Any]:
    """Of one test, for the page."""
    latest = latest_of(batches)
    status, decisive = min((batch.verdict() for batch in latest), key=lambda verdict: _WORST_FIRST.index(verdict[0]))
    return {
        "status": status,
        "decisive": decisive.id,
        "runs": [run.id for batch in batches for run in batch.runs],
        "latest": [run.id for batch in latest for run in batch.runs],
        "searched": latest[-1].is_a_search,
        "ended": latest[-1].recency[0],
    }


def _batches(runs: list[Shown], summary: Summary | None, report: TestReport | None) -> Iterator[Batch]:
    """Of the runs that no summary lists, one that repeats another's place begins a new batch."""
    unlisted = {os.path.basename(run.result.dir): run for run in runs}
    names = [os.path.basename(run.dir) for run in report.runs] if report else []
    if listed := [unlisted.pop(name) for name in names if name in unlisted]:
        yield Batch(listed, summary, report)
    places: dict[tuple[int, int], Shown] = {}
    for run in unlisted.values():
        place = run.result.repeat, run.result.attempt
        if place in places:
            yield Batch(list(places.values()))
            places = {}
        places[place] = run
    if places:
        yield Batch(list(places.values()))


def _shard(batch: Batch) -> tuple[int, int] | None:
    return (batch.summary.shard or None) if batch.summary else None


def _summary_in(folder: Path) -> Summary | None:
    try:
        return Summary.load(folder)
    except UsageError:  # A run may have been copied anywhere.
        return None


def _unix_time(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return None
