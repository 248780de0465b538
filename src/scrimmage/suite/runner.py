"""Runs tests on an executor until each is decided."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from scrimmage.evidence.ledger import CHECK
from scrimmage.history import Result
from scrimmage.report.console import Console
from scrimmage.report.style import elapsed
from scrimmage.report.summary import Summary, TestReport
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.load import Test
from scrimmage.suite.executor import Executor
from scrimmage.suite.journal import Journal
from scrimmage.suite.judging import Judging
from scrimmage.suite.outcomes import report_of, skipped
from scrimmage.suite.schedule import Attempt, Schedule
from scrimmage.suite.store import Store

_TICK_SECONDS = 0.1


class Settings(Struct, frozen=True):
    seed: int = 1
    """Of the first repeat. Each further one counts up from it."""
    keep: bool = False
    tmux: bool = False
    time_scale: float = 1.0
    fail_fast: bool = False
    resume: bool = False
    rerun: Callable[[Test], str] = lambda test: ""
    """The command that runs a test again."""


def run_suite(tests: Sequence[Test], executor: Executor, store: Store, console: Console, settings: Settings) -> Summary:
    """Enters and leaves the executor. After Ctrl-C the summary says `interrupted`. No gate is applied here."""
    with closing(Journal(store.path, settings.resume)) as journal:
        return _Runner(tests, executor, store, console, settings, journal).run()


class _Runner:
    def __init__(
        self,
        tests: Sequence[Test],
        executor: Executor,
        store: Store,
        console: Console,
        settings: Settings,
        journal: Journal,
    ) -> None:
        self.tests, self.executor, self.store, self.console = tests, executor, store, console
        self.settings, self.journal = settings, journal
        self.schedule = Schedule(tests, self.decided, settings.time_scale)
        self.judging = Judging(tests)
        self.reports: dict[int, TestReport] = {}
        self.blockers: dict[str, str] = {}
        """For a test's id, the failed test that blocks its dependants."""
        self.going: dict[str, Attempt] = {}
        self.carried: dict[Attempt, str] = {}
        """The workspace that an attempt inherits."""
        self.began = time.monotonic()
        self.quiet = False

    def run(self) -> Summary:
        interrupted = False
        try:
            with self.executor:
                self.schedule.begin()
                while self.step():
                    pass
        except KeyboardInterrupt:
            interrupted = True
        self.quiet = True  # A line for each test that never ran would bury the failure.
        abandoned = self.schedule.abandon("interrupted" if interrupted else "--fail-fast stopped the suite")
        reports = [self.reports[index] for index in sorted(self.reports)]
        return Summary(
            passed=not (interrupted or any(report.failed for report in reports)),
            tests=reports,
            dir=self.store.path,
            duration_ms=round((time.monotonic() - self.began) * 1000),
            interrupted=interrupted,
            complete=not (abandoned or interrupted),
        )

    def step(self) -> bool:
        """Starts what may start, and waits for one run. Whether there is more to do."""
        # A few runs wait in the executor, so that no worker idles while a result is handled.
        room = self.executor.slots * (1 if self.settings.fail_fast else 2)
        while len(self.going) < room and not self.stopping and (due := self.schedule.take(time.monotonic())):
            self.start(due)
        retry = None if self.stopping or len(self.going) >= room else self.schedule.next_retry
        if not self.going and retry is None:
            return False
        wait = None if retry is None else max(0, retry - time.monotonic())
        if self.console.live:
            self.console.status(self.progress())
            wait = min(wait or _TICK_SECONDS, _TICK_SECONDS)
        if not self.going:
            time.sleep(wait or 0)
        elif done := self.executor.collect(wait):
            self.ended(self.going.pop(done[0].folder), done[1], time.monotonic())
        return True

    @property
    def stopping(self) -> bool:
        return self.settings.fail_fast and self.schedule.any_failed

    def start(self, run: Attempt) -> None:
        scenario, settings = self.tests[run.test].scenario, self.settings
        seed = settings.seed + run.repeat - 1
        if result := self.journal.finished(scenario, seed, run.repeat, run.attempt):
            self.ended(run, result, -float("inf"))  # Its back-off is long over.
            return
        parts = [f"repeat-{run.repeat}"] * (scenario.repeat > 1) + [f"attempt-{run.attempt}"] * (run.attempt > 1)
        job = Job(
            scenario,
            self.store.folder(scenario.id, *parts),
            seed=seed,
            repeat=run.repeat,
            attempt=run.attempt,
            keep=settings.keep or bool(scenario.retry and not scenario.retry.reset_state),
            out=self.store.path,
            time_scale=settings.time_scale,
            tmux=settings.tmux,
            carry=self.carried.get(run),
        )
        self.journal.started(job.folder)
        self.going[job.folder] = run
        self.executor.submit(job)

    def ended(self, run: Attempt, result: Result, now: float) -> None:
        again = self.schedule.record(run, result, now)
        retry = self.tests[run.test].scenario.retry
        if retry and not retry.reset_state:
            workspace = os.path.abspath(os.path.join(result.dir, "workspace"))
            spent = [self.carried.pop(run, None), None if again else workspace]
            if again and os.path.isdir(workspace):
                self.carried[run._replace(attempt=run.attempt + 1)] = workspace
            for folder in [] if self.settings.keep else filter(None, spent):
                remove_folder(Path(folder))

    def decided(self, index: int, results: list[Result], skip_reason: str | None) -> None:
        if skip_reason:
            test = self.tests[index]
            self.tell(index, replace(skipped(test, skip_reason, results), blocked_by=self.blocker(test)))
        for place, settled in self.judging.add(index, None if skip_reason else results):
            test = self.tests[place]
            report = report_of(test, settled)
            if report.failed:
                report = replace(report, rerun=self.rerun(test, report) or UNSET)
                self.schedule.fail(place)
            self.tell(place, report)

    def rerun(self, test: Test, report: TestReport) -> str:
        """What a file's cases share is judged only when they all run, so that failure needs the whole file."""
        if all(failure.check == CHECK for failure in report.failures):
            test = replace(test, alone=True)
        return self.settings.rerun(test)

    def tell(self, index: int, report: TestReport) -> None:
        self.reports[index] = report
        if report.failed or report.blocked_by:
            self.blockers[report.test_id] = report.blocked_by or report.test_id
        if not self.quiet or report.failed:
            self.console.test(report)

    def blocker(self, test: Test) -> str | UnsetType:
        """The failed test that this one depends on, directly or not."""
        return next((self.blockers[id] for id in test.scenario.dependencies if id in self.blockers), UNSET)

    def progress(self) -> str:
        running = list(self.going.values())[: self.executor.slots]
        names = ", ".join(dict.fromkeys(self.tests[run.test].scenario.name for run in running))
        clock = elapsed(max(1000, (time.monotonic() - self.began) * 1000))
        return f"[{len(self.reports)}/{len(self.tests)}] {clock} {f'running {names}' if names else 'waiting to retry'}"
