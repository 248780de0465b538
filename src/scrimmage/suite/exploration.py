"""Searches one test's orders and faults for a failure, shrinks it, and checks that it happens again."""

import time
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.chaos.campaign import Campaign, Reach
from scrimmage.chaos.faults import Fault
from scrimmage.chaos.order import Order, Search
from scrimmage.chaos.retrace import faults_as_fired
from scrimmage.chaos.shrinking import Cause, simpler, size
from scrimmage.chaos.story import story
from scrimmage.chaos.trail import Trail
from scrimmage.history import Failure, History, Result
from scrimmage.history.words import counted
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.suite.executor import Executor
from scrimmage.suite.store import Store

SHRINK_SECONDS = 300
"""No further run is started for shrinking after this long, since a failure may cost a whole timeout each time."""
_SYMPTOMS = ("exit_code", "stdout", "stderr")


class Trial(Struct, frozen=True):
    job: Job
    result: Result
    history: History
    trail: Trail

    @property
    def faults(self) -> list[Fault]:
        return faults_as_fired(self.job.scenario.faults, self.history)

    def failure(self, like: "Trial") -> Failure | None:
        """Its failure of the check that `like` broke. A rule says more than an exit code does."""
        check = min(like.result.failures, key=lambda failure: failure.check in _SYMPTOMS).check
        same = self.result.checks.get(check) == like.result.checks.get(check)
        return next((failure for failure in self.result.failures if same and failure.check == check), None)


class Finding(Struct, frozen=True):
    run: int
    """The number of the first run that failed."""
    story: list[str]
    scenario: Scenario
    """The test with the shrunk faults and order in it."""
    seed: int
    reproduced: bool
    """Whether that scenario broke the same check."""
    minimal: bool
    """Whether shrinking ran out of ideas, and not of its budget."""


class Exploration:
    """After `run`, or an interruption of it, `results` has every run. The one that decides the test is last."""

    def __init__(
        self, job: Job, reach: Reach, executor: Executor, store: Store, progress: Callable[[str], None]
    ) -> None:
        """`job` is the pattern for every run."""
        self._job = replace(job, scenario=replace(job.scenario, order=None))
        self._reach, self._executor, self._store, self._progress = reach, executor, store, progress
        self._lucky = any(fault.chance for fault in job.scenario.faults)
        self.campaign = Campaign(reach, self._lucky)
        self.results: list[Result] = []
        self.searched = 0
        self.finding: Finding | None = None

    def run(self) -> None:
        failed = self._search()
        if failed is None:
            return
        first = self.results.index(failed.result) + 1
        try:
            if failed.result.status != "ERROR":
                failed, minimal = self._shrink(failed)
                failed = self._confirm(failed, first, minimal)
        finally:
            self.results.sort(key=lambda result: result is failed.result)

    def _search(self) -> Trial | None:
        campaign, base = self.campaign, self._job
        # Runs go in waves, so that what is tried depends on the seed and not on which run ends first.
        while attempts := list(islice(iter(campaign.next, None), self._executor.slots if self.searched else 1)):
            self._progress(f"run {self.searched + 1}, {counted(campaign.orders, 'distinct order')} so far")
            jobs = [
                self._varied(
                    f"run-{self.searched + place}",
                    [*base.scenario.faults, *filter(None, [attempt.fault])],
                    attempt.search,
                    base.seed + (attempt.search.seed % 10**6 if self._lucky else 0),
                )
                for place, attempt in enumerate(attempts, 1)
            ]
            trials = self._try(jobs)
            self.searched += len(trials)
            for attempt, trial in zip(attempts, trials, strict=True):
                campaign.learn(attempt, trial.trail, trial.history)
            if failed := [trial for trial in trials if trial.result.status != "PASS"]:
                return failed[0]
        return None

    def _shrink(self, failed: Trial) -> tuple[Trial, bool]:
        best, deadline = failed, time.monotonic() + SHRINK_SECONDS
        tried: list[Cause] = []
        kept: list[Fault] = []
        while True:
            faults = best.faults
            current = Cause(faults, best.trail.stalls, best.trail.delays)
            cause = next((c for c in simpler(faults, best.trail, kept) if c != current and c not in tried), None)
            if cause is None or len(tried) >= self._reach.shrink or time.monotonic() > deadline:
                return best, cause is None
            tried.append(cause)
            self._progress(f"shrinking {counted(len(faults), 'fault')}, {counted(len(current.delays), 'reordering')}")
            spins = any(step.spins for step in best.trail.steps)
            search = Search(max_hold=self._reach.max_hold, delays=cause.delays, stalls=cause.stalls, spins=spins)
            [trial] = self._try([self._varied(f"shrink-{len(tried)}", cause.faults, search, failed.job.seed)])
            if not trial.failure(like=failed):
                continue
            if cause == Cause() and (own := faults_as_fired(self._job.scenario.faults, best.history)):
                # The test may expect what only its own faults bring about, and then fails for the lack of them.
                kept = own
            elif size(trial.faults, trial.trail) < size(faults, best.trail):
                best = trial

    def _confirm(self, best: Trial, first: int, minimal: bool) -> Trial:
        """Runs the very scenario that is offered as a regression test."""
        self._progress("running the shrunk failure again")
        turns = best.trail.telling_turns()
        order = Order(turns, max(Order().max_hold, self._reach.max_hold * 1.5)) if turns else None
        job = self._varied("shrunk", best.faults, None, best.job.seed)
        job = replace(job, scenario=replace(job.scenario, order=order))
        [again] = self._try([job])
        reproduced = again.failure(like=best) is not None
        last = again if reproduced else best
        failure = last.failure(like=best)
        assert failure
        told = story(best.history, best.trail, f"{failure.check} failed: {failure.message}")
        self.finding = Finding(first, told, job.scenario, job.seed, reproduced, minimal)
        return last

    def _varied(self, name: str, faults: list[Fault], search: Search | None, seed: int) -> Job:
        scenario = replace(self._job.scenario, faults=faults)
        folder = self._store.folder(scenario.id, name)
        return replace(self._job, scenario=scenario, folder=folder, search=search, seed=seed)

    def _try(self, jobs: Iterable[Job]) -> list[Trial]:
        going = {job.folder: job for job in jobs}
        for job in going.values():
            self._executor.submit(job)
        results: dict[str, Result] = {}
        while len(results) < len(going):
            if done := self._executor.collect():
                results[done[0].folder] = done[1]
        trials = []
        for folder, job in going.items():
            result = results[folder]
            self.results.append(result)
            history = History([]) if result.status == "ERROR" else History.load(result.dir)
            trials.append(Trial(job, result, history, Trail.of(history)))
        return trials
