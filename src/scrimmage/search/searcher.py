"""Searches the tests of a suite, one after the other. `explore` and `hunt` each say how, and what to report."""

import time
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from msgspec.structs import replace

from scrimmage.report.summary import Summary, TestReport
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario
from scrimmage.search.progress import Progress
from scrimmage.search.trials import Trials
from scrimmage.suite.harness import Harness
from scrimmage.suite.outcomes import skip_reason, skipped
from scrimmage.suite.pool import interrupts_deferred
from scrimmage.suite.suite import Suite


class OneSearch(Protocol):
    """That of one test."""

    trials: Trials

    @property
    def has_failed(self) -> bool:
        """Whether there is something to report, even if `run` is interrupted now."""

    def run(self) -> None: ...


S = TypeVar("S", bound=OneSearch)


class Searcher(ABC, Generic[S]):
    def __init__(self, harness: Harness, save: str | None) -> None:
        """`save` is the folder for regression tests."""
        self._harness = harness
        self._console = harness.console
        self._save = Path(save or harness.store.path)
        self._saves_with_the_runs = self._save == Path(harness.store.path)
        self._progress = Progress(harness.console)
        self._began = time.monotonic()
        self._reports: list[TestReport] = []
        self._accounts: dict[str, Any] = {}
        """By the id of the test."""

    def search(self, suite: Suite) -> Summary:
        """Every shard has every test, since shards split the runs of each."""
        with self._harness.running():
            for test in suite.selected:
                self._search(test)
        unreached = [skipped(test, "interrupted") for test in suite.selected[len(self._reports) :]]
        summary = replace(self._harness.summary(self._reports + unreached), exploration=self._accounts)
        if suite.shard:
            summary = replace(summary, shard=suite.shard, versions=suite.versions())
        return summary

    @abstractmethod
    def _prepare(self, test: Test) -> S: ...

    @abstractmethod
    def _conclude(self, test: Test, search: S, interrupted: bool) -> None:
        """Reports the test, and writes its regression tests."""

    def _search(self, test: Test) -> None:
        if reason := skip_reason(test.scenario):
            self._report(skipped(test, reason))
            return
        self._began = time.monotonic()
        search = self._prepare(test)
        try:
            search.run()
        except KeyboardInterrupt:
            with interrupts_deferred():
                if search.has_failed:
                    self._conclude(test, search, interrupted=True)
                else:
                    self._report(skipped(test, "interrupted", search.trials.results))
            raise
        with interrupts_deferred():
            self._conclude(test, search, interrupted=False)

    def _trials(self, test: Test, scenario: Scenario) -> Trials:
        harness = self._harness
        return Trials(harness.job(scenario, ""), harness.executor, harness.store, partial(self._progress.tell, test))

    @property
    def _elapsed_ms(self) -> int:
        """Since the test began. Its runs overlap, so their sum says little."""
        return round((time.monotonic() - self._began) * 1000)

    def _report(self, report: TestReport) -> None:
        self._reports.append(report)
        self._console.test(report)
