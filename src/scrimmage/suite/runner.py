"""Runs tests on an executor until each is decided."""

import math
import os
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from scrimmage.evidence.ledger import CHECK
from scrimmage.history import Result
from scrimmage.report.style import elapsed
from scrimmage.report.summary import Summary, TestReport
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.load import Test, gates_for
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.suite.blind_gates import blind_gates
from scrimmage.suite.gates import apply_gates, with_gates
from scrimmage.suite.harness import Harness
from scrimmage.suite.journal import Journal
from scrimmage.suite.other_files import OtherFiles
from scrimmage.suite.outcomes import report_of, skipped
from scrimmage.suite.schedule import Attempt, Ended, Schedule
from scrimmage.suite.suite import Suite
from scrimmage.suite.unsettled import Unsettled
from scrimmage.suite.unused_defaults import unused_defaults

_TICK_SECONDS = 0.1


def run_suite(suite: Suite, harness: Harness) -> Summary:
    """Runs the suite, or its shard, and applies the project's gates."""
    gates = gates_for(suite.found)
    others = OtherFiles(suite.found)
    blind = list(blind_gates(suite.found, others))
    summary = run_tests(suite.own_tests(), harness)
    summary = with_gates(summary, [*blind, *unused_defaults(suite, summary, others)])
    if gates:
        summary = replace(summary, quality_gates=dump(gates), strict=suite.strict)
    if suite.shard:
        selection = [test.scenario.id for test in suite.selected]
        summary = replace(summary, shard=suite.shard, selection=selection, versions=suite.versions())
    return apply_gates(summary)


def run_tests(tests: Sequence[Test], harness: Harness) -> Summary:
    with closing(Journal(harness.store.path, harness.settings.resume)) as journal:
        return _Runner(tests, harness, journal).run()


class _Runner:
    def __init__(self, tests: Sequence[Test], harness: Harness, journal: Journal) -> None:
        self.tests = tests
        self.harness = harness
        self.settings = harness.settings
        self.journal = journal
        self.schedule = Schedule(tests, self.settings.time_scale)
        self.unsettled = Unsettled(tests)
        self.reports: dict[int, TestReport] = {}
        self.blockers: dict[str, str] = {}
        """For a test's id, the failed test that blocks its dependants."""
        self.going: dict[str, Attempt] = {}
        self.carried: dict[Attempt, str] = {}
        """The workspace that an attempt inherits."""
        self.quiet = False
        self.updater = None
        if self.settings.update:
            from scrimmage.suite.updating import Updater

            self.updater = Updater(harness.console)

    def run(self) -> Summary:
        with self.harness.running():
            self.schedule.begin()
            self.report_ended()
            while self.step():
                pass
        self.quiet = True  # A line for each test that never ran would bury the failure.
        reason = "interrupted" if self.harness.interrupted else "--fail-fast stopped the suite"
        abandoned = self.schedule.abandon(reason)
        self.report_ended()
        reports = [self.reports[index] for index in sorted(self.reports)]
        return self.harness.summary(reports, complete=not abandoned)

    def step(self) -> bool:
        """Starts what may start, and waits for one run. Whether there is more to do."""
        while self.may_start:
            due = self.schedule.take(time.monotonic())
            if due is None:
                break
            self.start(due)
        next_retry = self.schedule.next_retry if self.may_start else None
        if self.going or next_retry is not None:
            self.wait(next_retry)
            return True
        awaited = self.unsettled.first_awaited()
        if awaited is None or not self.may_start:
            return False
        # A verdict waits for a case that itself depends on that verdict. One of the two must go first.
        self.schedule.start_early(awaited)
        return True

    @property
    def may_start(self) -> bool:
        slots = self.harness.executor.slots
        if self.settings.fail_fast:
            return len(self.going) < slots and not self.schedule.failed
        # A few runs wait in the executor, so that no worker idles while a result is handled.
        return len(self.going) < 2 * slots

    def wait(self, next_retry: float | None) -> None:
        """Until a run ends, a retry is due, or the line of progress needs drawing again."""
        limits = []
        if next_retry is not None:
            limits.append(max(0, next_retry - time.monotonic()))
        if self.harness.console.live:
            self.harness.console.status(self.progress())
            limits.append(_TICK_SECONDS)
        if not self.going:
            time.sleep(min(limits))
        elif done := self.harness.executor.collect(min(limits, default=None)):
            job, result = done
            self.record(self.going.pop(job.folder), result, time.monotonic())

    def start(self, run: Attempt) -> None:
        scenario = self.tests[run.test].scenario
        seed = self.settings.seed + run.repeat - 1
        if result := self.journal.finished(scenario, seed, run.repeat, run.attempt):
            self.record(run, result, -math.inf)  # Its back-off is long over.
            return
        name = [scenario.id]
        if scenario.repeat > 1:
            name.append(f"repeat-{run.repeat}")
        if run.attempt > 1:
            name.append(f"attempt-{run.attempt}")
        job = replace(
            self.harness.job(scenario, self.harness.store.folder(*name)),
            seed=seed,
            repeat=run.repeat,
            attempt=run.attempt,
            keep=self.settings.keep or _carries_workspace(scenario),
            carry=self.carried.get(run),
            confirm=True,
        )
        self.journal.started(job.folder)
        self.going[job.folder] = run
        self.harness.executor.submit(job)

    def record(self, run: Attempt, result: Result, now: float) -> None:
        again = self.schedule.record(run, result, now)
        self.report_ended()
        if _carries_workspace(self.tests[run.test].scenario):
            self.pass_on_workspace(run, result, again)

    def pass_on_workspace(self, run: Attempt, result: Result, again: bool) -> None:
        workspace = os.path.abspath(os.path.join(result.dir, "workspace"))
        spent = []
        if run in self.carried:
            spent.append(self.carried.pop(run))
        if not again:
            spent.append(workspace)
        elif os.path.isdir(workspace):
            self.carried[run.retry] = workspace
        if not self.settings.keep:
            for folder in spent:
                remove_folder(Path(folder))

    def report_ended(self) -> None:
        """A verdict may end further tests, by skipping the dependants of one that failed."""
        while self.schedule.ended:
            ended = self.schedule.ended.popleft()
            self.take_in(ended)
            for index, settlement in self.unsettled.take_ready(ended.test).items():
                self.decide(index, settlement.settle_and_save())

    def take_in(self, ended: Ended) -> None:
        test = self.tests[ended.test]
        if ended.skip_reason:
            self.unsettled.skip(ended.test)
            report = skipped(test, ended.skip_reason, ended.results)
            self.report(ended.test, replace(report, blocked_by=self.blocker(test)))
            return
        settlement = self.unsettled.add(ended.test, ended.results)
        if ended.test in self.schedule.failed:
            self.blockers[test.scenario.id] = test.scenario.id
        elif not settlement.can_fail:
            self.schedule.confirm(ended.test)

    def decide(self, index: int, results: list[Result]) -> None:
        test = self.tests[index]
        if self.updater:
            results = self.updater.update(test.scenario, results)
        report = report_of(test, results)
        if report.failed:
            report = replace(report, rerun=self.rerun(test, report) or UNSET)
            self.schedule.fail(index)
        else:
            self.schedule.confirm(index)
        self.report(index, report)

    def rerun(self, test: Test, report: TestReport) -> str:
        """What a file's cases share is judged only when they all run, so that failure needs the whole file."""
        if all(failure.check == CHECK for failure in report.failures):
            test = replace(test, alone=True)
        return self.settings.rerun(test)

    def report(self, index: int, report: TestReport) -> None:
        self.reports[index] = report
        if report.failed or report.blocked_by:
            self.blockers[report.test_id] = report.blocked_by or report.test_id
        if not self.quiet or report.failed:
            self.harness.console.test(report)

    def blocker(self, test: Test) -> str | UnsetType:
        """The failed test that this one depends on, directly or not."""
        return next((self.blockers[id] for id in test.scenario.dependencies if id in self.blockers), UNSET)

    def progress(self) -> str:
        running = list(self.going.values())[: self.harness.executor.slots]
        names = ", ".join(dict.fromkeys(self.tests[run.test].scenario.name for run in running))
        doing = f"running {names}" if names else "waiting to retry"
        clock = elapsed(max(1000, self.harness.elapsed_ms))
        return f"[{len(self.reports)}/{len(self.tests)}] {clock} {doing}"


def _carries_workspace(scenario: Scenario) -> bool:
    """Whether a retry starts from the files that the attempt before it left."""
    return scenario.retry is not None and not scenario.retry.reset_state
