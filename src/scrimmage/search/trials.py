"""Carries out the runs of one test's exploration."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from scrimmage.checks.hunt.baseline import Baseline
from scrimmage.exchange.choices import REPLY, Choice
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Search
from scrimmage.history import History, Result
from scrimmage.run.baselines import is_plain
from scrimmage.run.job import Job
from scrimmage.search.trail import Trail
from scrimmage.search.trial import Trial
from scrimmage.search.untimed import untimed
from scrimmage.suite.executor import Executor
from scrimmage.suite.store import Store


class Trials:
    def __init__(self, pattern: Job, executor: Executor, store: Store, tell: Callable[[str], None]) -> None:
        """`tell` shows progress."""
        self.pattern = replace(pattern, scenario=replace(untimed(pattern.scenario), order=None))
        self._executor = executor
        self._store = store
        self.tell = tell
        self.slots = executor.slots
        self.results: list[Result] = []
        """The runs that count as the test's."""
        self._going: set[str] = set()
        self._ended: dict[str, tuple[Job, Result]] = {}
        self._names: Counter[str] = Counter()
        self._baselines: dict[object, Baseline] = {}
        """Of the plain runs so far, so that no worker need make one again."""

    @property
    def own_faults(self) -> list[Fault]:
        return self.pattern.scenario.faults

    def change(self, **keys: Any) -> None:
        """Sets these keys of the scenario for all later runs."""
        self.pattern = replace(self.pattern, scenario=replace(self.pattern.scenario, **keys))

    def numbered(self, name: str) -> str:
        self._names[name] += 1
        return f"{name}-{self._names[name]}"

    def job(self, name: str, faults: Sequence[Fault], search: Search | None, seed: int) -> Job:
        scenario = replace(self.pattern.scenario, faults=list(faults))
        folder = self._store.folder(scenario.id, name)
        job = replace(self.pattern, scenario=scenario, folder=folder, search=search, seed=seed)
        if search is None or is_plain(job):
            return job
        return replace(job, baseline=self._baselines.get(_key(job, search.choices)))

    def start(self, job: Job) -> None:
        self._going.add(job.folder)
        self._executor.submit(job)

    def finish(self, job: Job) -> Trial:
        while job.folder in self._going:
            self._collect()
        job, result = self._ended.pop(job.folder)
        self.results.append(result)
        history = History([]) if result.status == "ERROR" else History.load(result.dir)
        trial = Trial(job, result, history, Trail.of(history))
        if job.search and self.pattern.scenario.needs_baseline and is_plain(job) and result.status != "ERROR":
            self._baselines[_key(job, trial.replies)] = Baseline.of(history)
        return trial

    def run(self, job: Job) -> Trial:
        """With no other run beside it."""
        while self._going:
            self._collect()
        self.start(job)
        return self.finish(job)

    def rerun(self, trial: Trial) -> Trial:
        """As the scenario is now."""
        job = trial.job
        return self.run(self.job(self.numbered("again"), job.scenario.faults, job.search, job.seed))

    def run_plain(self, trial: Trial) -> Trial:
        """With the trial's replies, but with no fault and in order of arrival."""
        search = Search(max_hold=trial.max_hold, choices=trial.replies, spins=trial.trail.spins)
        return self.run(self.job(self.numbered("plain"), [], search, trial.job.seed))

    def discard(self, results: Iterable[Result]) -> None:
        """They stay in their folders, and count for nothing."""
        folders = {result.dir for result in results}
        self.results = [result for result in self.results if result.dir not in folders]

    def _collect(self) -> None:
        if done := self._executor.collect():
            folder = done[0].folder
            self._going.remove(folder)
            self._ended[folder] = done


def _key(job: Job, choices: Iterable[Choice]) -> object:
    replies = frozenset((choice.site, choice.value) for choice in choices if choice.kind == REPLY)
    return job.seed, tuple(job.scenario.env), replies
