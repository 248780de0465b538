"""Explores each test, and reports what was found and covered."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledgers
from scrimmage.history import Failure, Result
from scrimmage.scenario.load import Test
from scrimmage.search.explore.account import account, cautions
from scrimmage.search.explore.exploration import Exploration
from scrimmage.search.explore.stored import stored_failures
from scrimmage.search.failures.investigation import Finding
from scrimmage.search.failures.regression import write_regression
from scrimmage.search.planning.fault_table import table_lines
from scrimmage.search.scope import Scope
from scrimmage.search.searcher import Searcher
from scrimmage.suite.harness import Harness
from scrimmage.suite.outcomes import report_of
from scrimmage.suite.store import file_name
from scrimmage.suite.suite import Suite
from scrimmage.text.terminal import one_line


def refuse_recording(suite: Suite) -> None:
    """Each explored run would ask the provider, and overwrite the cassette."""
    for test in suite.selected:
        if test.scenario.models.mode == "record":
            raise UsageError(f"{test.scenario.name} records a cassette; run it once, then explore with --models replay")


class Explorer(Searcher[Exploration]):
    def __init__(self, harness: Harness, scope: Scope, save: str | None, earlier: Sequence[Path] = ()) -> None:
        """The regression tests that are in `save`, or in the `earlier` folders, are run first."""
        super().__init__(harness, save)
        self._scope = scope
        self._earlier = dict.fromkeys([self._save, *earlier])
        self._ledgers = Ledgers()

    def _prepare(self, test: Test) -> Exploration:
        trials = self._trials(test, test.scenario)
        pattern = f"{file_name(test.scenario.id)}.regression*.yaml"
        files = [file for folder in self._earlier for file in folder.glob(pattern)]
        return Exploration(trials, self._scope, stored_failures(test.scenario, files, self._scope))

    def _conclude(self, test: Test, exploration: Exploration, interrupted: bool) -> None:
        decisive = exploration.settle(self._ledgers.of(test))
        results = exploration.trials.results
        if decisive.status != "PASS":
            results = sorted(results, key=lambda result: result is decisive)  # It goes last.
        findings = [investigation.finding for investigation in exploration.investigations]
        results = [result if result is decisive else _without_idle_remarks(result) for result in results]
        report = report_of(test, results, decisive, shlex.join(["scrimmage", "replay", decisive.dir]))
        failures = [*report.failures, *map(_elsewhere, findings[1:])]
        warnings = [*report.warnings, *cautions(exploration, findings, self._scope)]
        self._report(replace(report, failures=failures, warnings=warnings, duration_ms=self._elapsed_ms))
        files = {self._regression_file(test, finding): finding for finding in findings}
        self._accounts[test.scenario.id] = account(exploration, files, self._scope, passed=decisive.status == "PASS")
        self._show(self._accounts[test.scenario.id])

    def _regression_file(self, test: Test, finding: Finding) -> Path:
        if finding.stored and finding.stored.parent == self._save:
            return finding.stored  # It still fails, so a copy would add nothing.
        stem = self._save / f"{file_name(test.scenario.id)}.regression"
        return write_regression(finding, stem, with_the_runs=self._saves_with_the_runs)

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
