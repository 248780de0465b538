"""What the commands that run tests have in common, whichever runs they choose to make."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from scrimmage.report.console import Console
from scrimmage.report.summary import Summary, TestReport
from scrimmage.run.job import Job
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario
from scrimmage.suite.executor import Executor
from scrimmage.suite.store import Store


class Settings(Struct, frozen=True):
    seed: int = 1
    """Of the first run. Each further repeat counts up from it."""
    keep: bool = False
    update: bool = False
    tmux: bool = False
    record_outside: bool = False
    time_scale: float = 1.0
    fail_fast: bool = False
    resume: bool = False
    rerun: Callable[[Test], str] = lambda test: ""
    """The command that runs a test again."""


class Harness:
    """Where runs are carried out, stored and shown. It serves one command."""

    def __init__(self, executor: Executor, store: Store, console: Console, settings: Settings) -> None:
        self.executor = executor
        self.store = store
        self.console = console
        self.settings = settings
        self.interrupted = False
        self._began = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Jobs are submitted within this. Ctrl-C ends the block and every run, and sets `interrupted`."""
        try:
            with self.executor:
                yield
        except KeyboardInterrupt:
            self.interrupted = True

    def job(self, scenario: Scenario, folder: str) -> Job:
        """A first run of the scenario, as the settings ask."""
        return Job(
            scenario,
            folder,
            seed=self.settings.seed,
            keep=self.settings.keep,
            out=self.store.path,
            time_scale=self.settings.time_scale,
            update=self.settings.update,
            tmux=self.settings.tmux,
            record_outside=self.settings.record_outside,
        )

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def summary(self, reports: list[TestReport], complete: bool = True) -> Summary:
        """No gate is applied here."""
        return Summary(
            passed=not (self.interrupted or any(report.failed for report in reports)),
            tests=reports,
            dir=self.store.path,
            duration_ms=self.elapsed_ms,
            interrupted=self.interrupted,
            complete=complete and not self.interrupted,
        )
