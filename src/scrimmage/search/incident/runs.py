"""The runs that it takes to draft a scenario."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from scrimmage.errors import InternalError
from scrimmage.evidence.ledger import Ledger
from scrimmage.history import History, Result
from scrimmage.history.views import run_info
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.search.incident.recording import Recording
from scrimmage.suite.executor import Executor
from scrimmage.suite.settlement import Settlement
from scrimmage.suite.store import Store

_SLACK_SECONDS = 60
_SLACK_FACTOR = 3


class IncidentRuns:
    def __init__(self, executor: Executor, store: Store, recording: Recording, tell: Callable[[str], None]) -> None:
        self._executor = executor
        self._store = store
        self._recording = recording
        self._tell = tell
        self._results: list[Result] = []

    @property
    def latest(self) -> Result:
        return self._results[-1]

    def play(self, scenario: Scenario) -> Recording:
        """The model gives the recorded replies."""
        return self._make(replace(self._job(replace(scenario, warm=True)), recorded=self._recording.calls))

    def run(self, file: Path, model: Recording) -> Recording:
        """As `scrimmage run` would, but it is given up long after the `model` run was over."""
        [test] = load([file])
        timeout = min(test.scenario.timeout, _SLACK_SECONDS + _SLACK_FACTOR * model.history.events[-1].t)
        made = self._make(self._job(replace(test.scenario, timeout=timeout)))
        self._results[-1:] = Settlement(Ledger(test), test.scenario, [self.latest]).settle_and_save()
        return made

    def discard_all_but_the_latest(self) -> None:
        for result in self._results[:-1]:
            remove_folder(Path(result.dir))

    def _job(self, scenario: Scenario) -> Job:
        info = run_info(self._recording.history)
        seed = 1 if info.seed is None else info.seed
        return Job(scenario, self._store.folder("trial"), seed, out=self._store.path, time_scale=info.time_scale or 1)

    def _make(self, job: Job) -> Recording:
        self._tell(f"run {len(self._results) + 1} of the program")
        self._executor.submit(job)
        done = self._executor.collect()
        assert done
        self._results.append(done[1])
        if self.latest.status == "ERROR":
            raise InternalError(self.latest.failures[0].message)
        return Recording(History.load(self.latest.dir))
