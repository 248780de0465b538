"""Searches one test's orders and faults for a failure, shrinks it, and checks that it happens again."""

import time
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.evidence.ledger import Ledger
from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.asks import alike, names, stored_sentences
from scrimmage.exchange.choices import Choice
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Order, Search
from scrimmage.history import Failure, History, Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.search.campaign import Attempt, Campaign, Reach
from scrimmage.search.retrace import faults_as_fired, worded
from scrimmage.search.shrinking import FAULT, simpler, size
from scrimmage.search.story import story
from scrimmage.search.timeouts import HangUp, is_refuted, suspect
from scrimmage.search.trail import Trail
from scrimmage.search.trial import Trial, as_choices
from scrimmage.search.untimed import untimed
from scrimmage.suite.executor import Executor
from scrimmage.suite.settlement import Settlement
from scrimmage.suite.store import Store
from scrimmage.text.words import counted

SHRINK_SECONDS = 300
"""No further run is started for shrinking after this long, since a failure may cost a whole timeout each time."""
_LEAST_HOLD = 0.02
"""A client that times out even so is waiting for something else than Scrimmage."""


class Finding(Struct, frozen=True):
    run: int
    """The number of the first run that failed."""
    story: list[str]
    scenario: Scenario
    """The test with the shrunk faults and order in it."""
    seed: int
    reproduced: bool | None = None
    """Whether that scenario broke the same check. None until it has been run."""
    minimal: bool = False
    """Whether shrinking ran out of ideas, and not of its budget."""


class Exploration:
    """`finding` and `decisive` are kept up to date, so that an interruption of `run` loses nothing."""

    def __init__(
        self, job: Job, reach: Reach, executor: Executor, store: Store, progress: Callable[[str], None]
    ) -> None:
        """`job` is the pattern for every run."""
        self._job = replace(job, scenario=replace(untimed(job.scenario), order=None))
        self._reach = reach
        self._executor = executor
        self._store = store
        self._progress = progress
        self._lucky = any(fault.chance for fault in job.scenario.faults)
        self.campaign = Campaign(reach, self._lucky)
        self.results: list[Result] = []
        self.decisive: Result | None = None
        """The run that decides the test."""
        self.finding: Finding | None = None
        self.searched = 0
        self.shrunk = 0
        self.hurried = 0
        """Runs in which a reply could not wait for the team to go quiet."""
        self.time_outs: list[tuple[HangUp, Result]] = []
        """The runs that failed only because a reply was held."""
        self._checks = 0
        self.unfired = dict(enumerate(job.scenario.faults))
        """The scenario's own faults that no run has reached."""

    def run(self) -> None:
        failed = self._search()
        if failed is None:
            return
        self.decisive = failed.result
        if failed.result.status != "ERROR":
            self._keep(failed, like=failed)
            self._confirm(*self._shrink(failed), like=failed)

    def settle(self, ledger: Ledger) -> None:
        """Judges what the scenario mentions and no run met. A gap that only a fault or an order opened is none."""
        assert self.decisive
        scenario = self._job.scenario
        passed = [result for result in self.results if result.status == "PASS"]
        plainest = (passed or self.results)[0]
        usual = {gap.message for gap in plainest.evidence.gaps}

        settlement = Settlement(ledger, scenario, self.results, excused=lambda gap: gap.message not in usual)
        settled = {result.dir: result for result in settlement.settle_and_save()}
        self.results = list(settled.values())
        if self.decisive.status == "PASS":
            self.decisive = plainest
        self.decisive = settled[self.decisive.dir]

    def _search(self) -> Trial | None:
        campaign = self.campaign
        base = self._job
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
                if failed := self._take_in(attempt, trial):
                    return failed
        return None

    def _take_in(self, attempt: Attempt, trial: Trial) -> Trial | None:
        """Learns from a run of the search. Returns its failure, if the team is to blame for one."""
        checks = self._checks
        hang_up, unhurried = self._without_time_outs(trial)
        if hang_up:
            self.time_outs.append((hang_up, trial.result))
            self.campaign.hurry(attempt, unhurried.max_hold, self._checks - checks)
            self.results[self.results.index(trial.result)] = unhurried.result
            trial = unhurried
        self.hurried += any(turn.hurried for turn in trial.trail.observed)
        fired = {hit.fault for hit in FaultInjected.all(trial.history)}
        self.unfired = {place: fault for place, fault in self.unfired.items() if place not in fired}
        self.campaign.learn(attempt, trial.trail, trial.history)
        if trial.result.status != "PASS":
            return trial
        self.decisive = trial.result
        return None

    def _without_time_outs(self, trial: Trial) -> tuple[HangUp | None, Trial]:
        """The time-out that caused the run's failure, if one did, and the same run with holds too short for that."""
        first = None
        again = trial
        while hang_up := self._time_out(again):
            first = first or hang_up
            max_hold = min(hang_up.seconds, again.max_hold) / 2
            again = self._check(trial, Search(max_hold=max_hold, choices=trial.trail.reorderings))
            if again.complaints == trial.complaints and not suspect(again.history, again.result):
                return None, trial
        return first, again

    def _time_out(self, trial: Trial) -> HangUp | None:
        """A crash hangs up on held replies too. But a time-out needs no other reply and no order to set it off."""
        hang_up = suspect(trial.history, trial.result)
        if hang_up is None or trial.max_hold < _LEAST_HOLD:
            return None
        frozen = self._check(trial, Search(max_hold=trial.max_hold, freeze=hang_up.freeze))
        return None if is_refuted(hang_up, frozen.history) else hang_up

    def _check(self, trial: Trial, search: Search) -> Trial:
        """An experiment with the trial's faults and seed. It is none of the test's runs."""
        self._checks += 1
        self._progress("checking whether a client timed out")
        search = replace(search, spins=trial.trail.spins)
        [again] = self._try([self._varied(f"check-{self._checks}", trial.job.scenario.faults, search, trial.job.seed)])
        self.results.pop()
        return again

    def _shrink(self, failed: Trial) -> tuple[Trial, bool]:
        """The simplest run that fails in the same way, and whether no idea for a simpler one is left."""
        best = failed
        deadline = time.monotonic() + SHRINK_SECONDS
        tried: list[list[Choice]] = []
        kept: list[Choice] = []
        while True:
            cause = next((cause for cause in simpler(best.cause, kept) if cause not in tried), None)
            if cause is None or len(tried) >= self._reach.shrink or time.monotonic() > deadline:
                return best, cause is None
            tried.append(cause)
            reorderings = counted(len(best.trail.reorderings), "reordering")
            self._progress(f"shrinking {counted(len(best.faults), 'fault')}, {reorderings}")
            trial = self._try_cause(cause, failed, best.trail.spins)
            if not trial.failure(like=failed) or self._without_time_outs(trial)[0]:
                continue
            own_faults = faults_as_fired(self._job.scenario.faults, best.history)
            if own_faults and not cause:
                # The test may expect what only its own faults bring about, and then fails for the lack of them.
                kept = as_choices(own_faults)
            elif size(trial.cause) < size(best.cause):
                best = trial
                self._keep(best, like=failed)

    def _try_cause(self, cause: list[Choice], failed: Trial, spins: bool) -> Trial:
        self.shrunk += 1
        faults = [choice.value for choice in cause if choice.kind == FAULT]
        search = Search(max_hold=failed.max_hold, choices=cause, spins=spins)
        [trial] = self._try([self._varied(f"shrink-{self.shrunk}", faults, search, failed.job.seed)])
        return trial

    def _keep(self, best: Trial, like: Trial) -> None:
        scenario = self._regression(best, names(best.history))
        first = self.results.index(like.result) + 1
        self.finding = Finding(first, _story(best, best.failure(like)), scenario, best.job.seed)
        self.decisive = best.result

    def _confirm(self, best: Trial, minimal: bool, like: Trial) -> None:
        """Runs the scenario that is offered as a regression test."""
        assert self.finding
        self.finding = replace(self.finding, minimal=minimal)
        self._progress("running the shrunk failure again")
        again = self._rerun(best, self.finding.scenario)
        asked = stored_sentences(again.history).values()
        if not all(any(alike(asks, said) for said in asked) for asks in names(best.history).values()):
            # Some of its text is new in every run, and cannot name a request.
            lasting = {sentence for said in asked for sentence in said}
            self.finding = replace(self.finding, scenario=self._regression(best, names(best.history, lasting)))
            again = self._rerun(best, self.finding.scenario)
        failure = again.failure(like)
        self.finding = replace(self.finding, reproduced=failure is not None)
        if failure:
            self.decisive = again.result
            self.finding = replace(self.finding, story=_story(best, failure, self._needs_overlap(best)))

    def _needs_overlap(self, best: Trial) -> bool:
        """Whether a failure in order of arrival goes away when no reply is held at all."""
        if best.cause or not best.trail.first_choice:
            return False
        [plain] = self._try([self._varied("plain", [], None, best.job.seed)])
        return plain.failure(like=best) is None

    def _regression(self, best: Trial, asks: dict[Key, str]) -> Scenario:
        scenario = self._job.scenario
        turns = best.trail.worded_turns(asks)
        # Under an order, the steps' clock stops while an agent gets over a fault.
        needs_order = best.trail.telling_turns() or (best.faults and scenario.steps)
        order = Order(turns, round(best.max_hold * 1.5, 3)) if turns and needs_order else None
        origin = scenario.regression_of or scenario.id
        return replace(
            scenario, faults=worded(best.faults, best.history, asks), order=order, strict=True, regression_of=origin
        )

    def _rerun(self, best: Trial, scenario: Scenario) -> Trial:
        job = self._varied("shrunk", best.faults, None, best.job.seed)
        [again] = self._try([replace(job, scenario=replace(scenario, faults=best.faults))])
        return again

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


def _story(trial: Trial, failure: Failure | None, overlap: bool = False) -> list[str]:
    assert failure
    return story(
        trial.history, trial.trail, trial.job.scenario.faults, f"{failure.check} failed: {failure.message}", overlap
    )
