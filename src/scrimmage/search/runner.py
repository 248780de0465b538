"""Explores the tests of a suite, one after the other."""

import shlex
import time
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledgers
from scrimmage.report.summary import Summary, TestReport
from scrimmage.scenario.load import Test
from scrimmage.search.account import account, cautions
from scrimmage.search.campaign import Reach
from scrimmage.search.exploration import Exploration
from scrimmage.search.regression import write_regression
from scrimmage.suite.harness import Harness
from scrimmage.suite.outcomes import report_of, skip_reason, skipped
from scrimmage.suite.pool import interrupts_deferred
from scrimmage.suite.suite import Suite
from scrimmage.text.terminal import one_line

_LOG_SECONDS = 10
"""Between two lines of progress where there is no terminal, as in CI."""


def refuse_recording(suite: Suite) -> None:
    """Each explored run would ask the provider, and overwrite the cassette."""
    for test in suite.selected:
        if test.scenario.models.mode == "record":
            raise UsageError(f"{test.scenario.name} records a cassette; run it once, then explore with --models replay")


def explore_suite(suite: Suite, harness: Harness, reach: Reach, save: str | None) -> Summary:
    """Every shard has every test, since shards split the orders. `save` is the folder for regression tests."""
    explorer = _Explorer(harness, reach, Path(save or harness.store.path))
    with harness.running():
        for test in suite.selected:
            explorer.explore(test)
    unexplored = [skipped(test, "interrupted") for test in suite.selected[len(explorer.reports) :]]
    summary = replace(harness.summary(explorer.reports + unexplored), exploration=explorer.accounts)
    if suite.shard:
        summary = replace(summary, shard=suite.shard, versions=suite.versions())
    return summary


class _Explorer:
    def __init__(self, harness: Harness, reach: Reach, save: Path) -> None:
        self._harness = harness
        self._console = harness.console
        self._reach = reach
        self._save = save
        self._ledgers = Ledgers()
        self._logged = time.monotonic()
        self.reports: list[TestReport] = []
        self.accounts: dict[str, Any] = {}

    def explore(self, test: Test) -> None:
        if reason := skip_reason(test.scenario):
            self._report(skipped(test, reason))
            return
        harness = self._harness
        pattern = harness.job(test.scenario, folder="")
        exploration = Exploration(pattern, self._reach, harness.executor, harness.store, partial(self._progress, test))
        try:
            exploration.run()
        except KeyboardInterrupt:
            with interrupts_deferred():
                if exploration.decisive and exploration.decisive.status != "PASS":
                    self._conclude(test, exploration)
                else:
                    self._report(skipped(test, "interrupted", exploration.results))
            raise
        with interrupts_deferred():
            self._conclude(test, exploration)

    def _conclude(self, test: Test, exploration: Exploration) -> None:
        exploration.settle(self._ledgers.of(test))
        decisive = exploration.decisive
        assert decisive
        results = exploration.results
        if decisive.status != "PASS":
            results = sorted(results, key=lambda result: result is decisive)  # It goes last.
        report = report_of(test, results, decisive, shlex.join(["scrimmage", "replay", decisive.dir]))
        self._report(replace(report, warnings=[*report.warnings, *cautions(exploration, self._reach)]))
        regression = None
        if exploration.finding:
            name = Path(decisive.dir).name.partition(".")[0]
            regression = write_regression(exploration.finding, self._save / f"{name}.regression")
        self.accounts[test.scenario.id] = account(exploration, self._reach, regression)
        self._show(self.accounts[test.scenario.id])

    def _report(self, report: TestReport) -> None:
        self.reports.append(report)
        self._console.test(report)

    def _progress(self, test: Test, text: str) -> None:
        if self._console.live:
            self._console.status(f"{test.scenario.name}: {text}")
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self._console.detail(f"{one_line(test.scenario.name)}: {text}")
            self._logged = time.monotonic()

    def _show(self, account: dict[str, Any]) -> None:
        style = self._console.style
        for sentence in account["covered"]:
            self._console.detail(style(one_line(sentence), "dim"))
        for line in account.get("story", ()):
            self._console.detail(f"  {one_line(line, 400)}")
        if "regression" in account:
            self._console.detail(f"{style('regression test:', 'dim')} {one_line(shlex.quote(account['regression']))}")
