"""Makes the runs that a campaign asks for. `explore` and `hunt` differ in the campaign, and in what counts as found."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from scrimmage.history import Result
from scrimmage.run.job import Job
from scrimmage.search.failures.excuses import Excuses
from scrimmage.search.failures.timeouts import HangUp
from scrimmage.search.planning.campaign import Attempt
from scrimmage.search.savings import Savings
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials


class Planner(Protocol):
    def next(self) -> Attempt | None:
        """None if there is nothing to try until a further result is in."""

    def hurry(self, attempt: Attempt, max_hold: float, runs: int) -> None:
        """A client timed out, and it took so many more runs to show that it bears `max_hold`."""


class Started(NamedTuple):
    number: int
    attempt: Attempt
    job: Job


class Loop:
    def __init__(self, trials: Trials, planner: Planner, overlap: bool, progress: Callable[[], str]) -> None:
        """`progress` says what there is to show so far."""
        self._trials = trials
        self._planner = planner
        self._progress = progress
        self._lucky = trials.pattern.scenario.has_chance
        self.savings = Savings(trials, overlap)
        self.excuses = Excuses(trials)
        self.searched = 0
        self.time_outs: list[tuple[HangUp, Result]] = []
        """The runs that failed only because a reply was held."""

    def runs(self, is_over: Callable[[], bool], queued: int = 0) -> Iterator[tuple[Started, Trial]]:
        """Results come at fixed points, so what is tried depends on the seed and not on which run ends first.

        So many runs may be `queued` for a slot, to keep the slots busy while a slow run's result is awaited.
        """
        going: list[Started] = []
        while True:
            is_due = bool(going) and self.searched - going[0].number >= self.savings.most_out + queued - 1
            attempt = None if is_due or is_over() else self._planner.next()
            if attempt:
                going.append(self._start(attempt))
                continue
            if not going:
                return
            # The campaign waits for a result, and a stall's is long in coming.
            started = going[0] if is_due else min(going, key=lambda started: started.attempt.stalls)
            going.remove(started)
            yield started, self._trials.finish(started.job)

    def fair(self, attempt: Attempt, trial: Trial) -> Trial:
        """The run that counts in the trial's place, if another run or a held reply was in its way."""
        trial = self.savings.undisturbed(trial)
        if trial.result.status == "ERROR":
            return trial
        checks = self.excuses.runs
        hang_up, unhurried = self.excuses.without_time_outs(trial)
        if hang_up:
            self.time_outs.append((hang_up, trial.result))
            self._planner.hurry(attempt, unhurried.max_hold, self.excuses.runs - checks)
            self._trials.discard([trial.result])
            self._trials.results.append(unhurried.result)
        return unhurried

    def _start(self, attempt: Attempt) -> Started:
        trials = self._trials
        self.searched += 1
        trials.tell(f"run {self.searched}, {self._progress()}")
        seed = trials.pattern.seed + (attempt.search.seed % 10**6 if self._lucky else 0)
        job = trials.job(f"run-{self.searched}", [*trials.own_faults, *attempt.plan], attempt.search, seed)
        trials.start(replace(job, overlaps=self.savings.overlap_pays))
        return Started(self.searched, attempt, job)
