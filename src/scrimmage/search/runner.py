"""Explores the tests of a suite, one after the other."""

import shlex
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledgers
from scrimmage.history import Failure, Result
from scrimmage.report.summary import Summary, TestReport
from scrimmage.scenario.load import Test
from scrimmage.search.account import account, cautions
from scrimmage.search.exploration import Exploration
from scrimmage.search.fault_table import table_lines
from scrimmage.search.investigation import Finding
from scrimmage.search.progress import Progress
from scrimmage.search.reach import Reach
from scrimmage.search.regression import write_regression
from scrimmage.search.stored import stored_failures
from scrimmage.search.trials import Trials
from scrimmage.suite.harness import Harness
from scrimmage.suite.outcomes import report_of, skip_reason, skipped
from scrimmage.suite.pool import interrupts_deferred
from scrimmage.suite.store import file_name
from scrimmage.suite.suite import Suite
from scrimmage.text.terminal import one_line


def refuse_recording(suite: Suite) -> None:
    """Each explored run would ask the provider, and overwrite the cassette."""
    for test in suite.selected:
        if test.scenario.models.mode == "record":
            raise UsageError(f"{test.scenario.name} records a cassette; run it once, then explore with --models replay")


def explore_suite(
    suite: Suite, harness: Harness, reach: Reach, save: str | None, earlier: Sequence[Path] = ()
) -> Summary:
    """Every shard has every test, since shards split the orders.

    `save` is the folder for regression tests. Those that are there, or in the `earlier` folders, are run first.
    """
    explorer = _Explorer(harness, reach, Path(save or harness.store.path), earlier)
    with harness.running():
        for test in suite.selected:
            explorer.explore(test)
    unexplored = [skipped(test, "interrupted") for test in suite.selected[len(explorer.reports) :]]
    summary = replace(harness.summary(explorer.reports + unexplored), exploration=explorer.accounts)
    if suite.shard:
        summary = replace(summary, shard=suite.shard, versions=suite.versions())
    return summary


class _Explorer:
    def __init__(self, harness: Harness, reach: Reach, save: Path, earlier: Sequence[Path]) -> None:
        self._harness = harness
        self._console = harness.console
        self._reach = reach
        self._save = save
        self._earlier = dict.fromkeys([save, *earlier])
        self._ledgers = Ledgers()
        self._progress = Progress(harness.console)
        self._began = time.monotonic()
        self.reports: list[TestReport] = []
        self.accounts: dict[str, Any] = {}

    def explore(self, test: Test) -> None:
        if reason := skip_reason(test.scenario):
            self._report(skipped(test, reason))
            return
        self._began = time.monotonic()
        harness = self._harness
        trials = Trials(
            harness.job(test.scenario, ""), harness.executor, harness.store, partial(self._progress.tell, test)
        )
        pattern = f"{file_name(test.scenario.id)}.regression*.yaml"
        files = [file for folder in self._earlier for file in folder.glob(pattern)]
        exploration = Exploration(trials, self._reach, stored_failures(test.scenario, files, self._reach))
        try:
            exploration.run()
        except KeyboardInterrupt:
            with interrupts_deferred():
                if exploration.has_failed:
                    self._conclude(test, exploration)
                else:
                    self._report(skipped(test, "interrupted", trials.results))
            raise
        with interrupts_deferred():
            self._conclude(test, exploration)

    def _conclude(self, test: Test, exploration: Exploration) -> None:
        decisive = exploration.settle(self._ledgers.of(test))
        results = exploration.trials.results
        if decisive.status != "PASS":
            results = sorted(results, key=lambda result: result is decisive)  # It goes last.
        findings = [investigation.finding for investigation in exploration.investigations]
        results = [result if result is decisive else _without_idle_remarks(result) for result in results]
        report = report_of(test, results, decisive, shlex.join(["scrimmage", "replay", decisive.dir]))
        failures = [*report.failures, *map(_elsewhere, findings[1:])]
        warnings = [*report.warnings, *cautions(exploration, findings, self._reach)]
        duration_ms = round((time.monotonic() - self._began) * 1000)  # Its runs overlap, so their sum says little.
        self._report(replace(report, failures=failures, warnings=warnings, duration_ms=duration_ms))
        files = {self._regression_file(test, finding): finding for finding in findings}
        self.accounts[test.scenario.id] = account(exploration, files, self._reach, passed=decisive.status == "PASS")
        self._show(self.accounts[test.scenario.id])

    def _regression_file(self, test: Test, finding: Finding) -> Path:
        if finding.stored and finding.stored.parent == self._save:
            return finding.stored  # It still fails, so a copy would add nothing.
        stem = self._save / f"{file_name(test.scenario.id)}.regression"
        return write_regression(finding, stem, with_the_runs=self._save == Path(self._harness.store.path))

    def _report(self, report: TestReport) -> None:
        self.reports.append(report)
        self._console.test(report)

    def _show(self, account: dict[str, Any]) -> None:
        detail = self._console.detail
        style = self._console.style
        for finding in account.get("findings", ()):
            detail(style(one_line(finding["found"]), "dim"))
            for line in finding["story"]:
                detail(f"  {one_line(line, 400)}")
            detail(f"{style('regression test:', 'dim')} {one_line(shlex.quote(finding['regression']))}")
        told = {finding["found"] for finding in account.get("findings", ())}
        for sentence in account["covered"]:
            if sentence not in told:
                detail(style(one_line(sentence, 400), "dim"))
        for line in table_lines(account.get("fault_table", [])):
            detail(f"  {line}")


def _without_idle_remarks(result: Result) -> Result:
    """That a check met nothing in a run which was cut short says nothing about the test."""
    if result.evidence.whole:
        return result
    return replace(result, warnings=[text for text in result.warnings if text.partition(": ")[0] not in result.checks])


def _elsewhere(finding: Finding) -> Failure:
    """A report cites the events of one run only."""
    failure = finding.failure
    return Failure(failure.check, f"{failure.message} (in {finding.result.dir})", failure_type=failure.failure_type)
