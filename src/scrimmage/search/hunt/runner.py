"""Hunts each test, and reports its findings and what was covered."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.checks.rules.hunt import HUNT_CHECKS
from scrimmage.report.findings import FindingReport, distinct
from scrimmage.report.summary import Summary, TestReport
from scrimmage.scenario.load import Test
from scrimmage.search.failures.regression import write_regression
from scrimmage.search.hunt.account import cautions, coverage, covered, finding_report
from scrimmage.search.hunt.hunt import Hunt, Sighting
from scrimmage.search.hunt.stuck import BLOCKED, stuck
from scrimmage.search.program.preparation import Terms, prepared
from scrimmage.search.scope import Scope
from scrimmage.search.searcher import Searcher
from scrimmage.suite.harness import Harness
from scrimmage.suite.outcomes import report_of
from scrimmage.suite.store import file_name
from scrimmage.suite.suite import Suite
from scrimmage.text.terminal import one_line, printable
from scrimmage.text.words import listing

Accepted = Callable[[Test], Collection[str]]
"""The ids of the findings that do not fail a test."""


class Hunter(Searcher[Hunt]):
    def __init__(self, harness: Harness, scope: Scope, terms: Terms, accepted: Accepted, save: str | None) -> None:
        super().__init__(harness, save)
        self._scope = scope
        self._terms = terms
        self._accepted = accepted
        self._findings: list[FindingReport] = []
        self._coverage: dict[str, Any] = {}

    def search(self, suite: Suite) -> Summary:
        summary = super().search(suite)
        accepted = {id for test in suite.selected for id in self._accepted(test)}
        unmet = accepted - {finding.id for finding in self._findings}
        if unmet and not (suite.shard or summary.interrupted):
            self._console.detail(one_line(f"Accepted, and not met this time: {listing(sorted(unmet))}."))
        return replace(summary, findings=distinct(self._findings), coverage=self._coverage)

    def _prepare(self, test: Test) -> Hunt:
        trials = self._trials(test, prepared(test.scenario, self._terms))
        return Hunt(trials, test.scenario, self._scope, self._announce)

    def _announce(self, sighting: Sighting) -> None:
        suspect = sighting.suspect
        seen = f"run {sighting.number} broke {suspect.symptom.check} ({suspect.severity}): {suspect.cause}"
        self._console.detail(self._console.style(one_line(seen, 110), "dim"))

    def _conclude(self, test: Test, hunt: Hunt, interrupted: bool) -> None:
        findings = []
        for sighting in sorted(hunt.sightings.values(), key=Sighting.rank):
            investigation = hunt.investigation_of(sighting)
            finding = investigation.finding
            id = sighting.suspect.id
            stem = self._save / f"{file_name(test.scenario.id)}.{id}"
            regression = write_regression(finding, stem, "hunt", id, self._saves_with_the_runs)
            findings.append(finding_report(hunt, investigation, finding, regression, id in self._accepted(test)))
        self._findings += findings
        self._report(self._test_report(test, hunt, findings, interrupted))
        if hunt.first_run:
            told = coverage(hunt)
            sentences = covered(hunt, told)
            self._coverage[test.scenario.id] = told
            account = {"runs": told["runs"], "exhausted": told["exhausted"], "covered": sentences}
            self._accounts[test.scenario.id] = account
            for sentence in sentences:
                self._console.detail(printable(sentence))

    def _test_report(self, test: Test, hunt: Hunt, findings: list[FindingReport], interrupted: bool) -> TestReport:
        """Most runs are meant to go wrong, so what a single one fails or warns of is not the test's."""
        trials = hunt.trials
        if hunt.error:
            return report_of(test, trials.results, hunt.error)
        assert hunt.first_run
        failures = [finding.as_failure() for finding in findings if finding.fails]
        if hunt.good or interrupted:
            decisive = replace(hunt.good or hunt.first_run.result, failures=[])
        elif any(finding.severity == "bug" and 1 in hunt.seen_in[finding.id] for finding in findings):
            decisive = replace(hunt.first_run.result, failures=[BLOCKED])
        else:
            hunted = trials.pattern.scenario
            file = Path(self._harness.store.path, f"{file_name(test.scenario.id)}.stuck.yaml")
            failure = stuck(hunt.first_run, replace(test.scenario, env=hunted.env, pass_env=hunted.pass_env), file)
            decisive = replace(hunt.first_run.result, failures=[failure])
        report = report_of(test, trials.results, decisive)
        failures += report.failures
        checks = dict.fromkeys(HUNT_CHECKS, "pass") | {finding.check: finding.standing for finding in findings}
        checks |= {failure.check: "fail" for failure in failures}
        return replace(
            report,
            status="FAIL" if failures else "SKIP" if interrupted else "PASS",
            skip_reason="interrupted" if interrupted and not failures else UNSET,
            failures=failures,
            failure_type="assertion" if failures else UNSET,
            checks=checks,
            warnings=[*test.warnings, *cautions(hunt, decisive)],
            unexercised="",
            hunted=True,
            dir=next((finding.dir for finding in findings if finding.fails and hunt.good), report.dir),
            file=report.file if test.file.name else "",  # A bare command has none.
            duration_ms=self._elapsed_ms,
        )
