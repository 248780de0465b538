"""Searches one test's orders and faults, and investigates each failure."""

from collections import deque
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from scrimmage.evidence.ledger import Ledger
from scrimmage.exchange.scheduler.order import Search
from scrimmage.history import Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.search.explore.stored import Stored
from scrimmage.search.failures.investigation import Investigation
from scrimmage.search.failures.shrinker import Budget
from scrimmage.search.failures.symptoms import Symptom, main_symptom, symptoms
from scrimmage.search.loop import Loop, Started
from scrimmage.search.planning.campaign import Campaign
from scrimmage.search.planning.fault_table import FaultTable, outcome_of
from scrimmage.search.planning.variants import label
from scrimmage.search.scope import Scope
from scrimmage.search.trail import Trail
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials
from scrimmage.suite.settlement import Settlement
from scrimmage.text.words import counted

MOST_FINDINGS = 20
"""More than so many are hardly distinct, and each costs its shrinking."""
_PASSES_KEPT = 12


class Exploration:
    """Everything here is kept up to date, so that an interruption of `run` loses nothing."""

    def __init__(self, trials: Trials, scope: Scope, stored: Sequence[Stored] = ()) -> None:
        scenario = trials.pattern.scenario
        self.trials = trials
        self._scope = scope
        self._stored = stored
        waits_matter = scenario.names_rule("backs_off")
        self.campaign = Campaign(scope, scenario.has_chance, waits_matter, trials.slots)
        self.loop = Loop(trials, self.campaign, scope.overlap, self._progress)
        self._first: Trial | None = None
        self._passed: deque[Trail] = deque(maxlen=_PASSES_KEPT)
        self._known: dict[Symptom, Investigation] = {}
        self.investigations: list[Investigation] = []
        self.error: Result | None = None
        """A run that Scrimmage could not carry out."""
        self.table = FaultTable()
        self.stored_passed = 0
        self.hurried = 0
        """Runs in which a reply could not wait for the team to go quiet."""
        self.unfired = dict(enumerate(scenario.faults))
        """The scenario's own faults that no run has reached."""

    @property
    def has_failed(self) -> bool:
        return bool(self.investigations or self.error)

    def run(self) -> None:
        for stored in self._stored:
            if not self._is_over:
                self._try_stored(stored)
        for started, trial in self.loop.runs(lambda: self._is_over):
            self._take_in(started, trial)

    def settle(self, ledger: Ledger) -> Result:
        """Judges what the scenario mentions and no run met, and returns the run that decides the test.

        A gap that only a fault or an order opened is none.
        """
        results = self.trials.results
        passed = [result for result in results if result.status == "PASS"]
        plainest = (passed or results)[0]
        usual = {gap.message for gap in plainest.evidence.gaps}
        settlement = Settlement(ledger, self.trials.pattern.scenario, results, lambda gap: gap.message not in usual)
        settled = {result.dir: result for result in settlement.settle_and_save()}
        self.trials.results = list(settled.values())
        decisive = self.investigations[0].shown.result if self.investigations else self.error or plainest
        return settled[decisive.dir]

    @property
    def _is_over(self) -> bool:
        most = MOST_FINDINGS if self._scope.keep_going else 1
        return self.error is not None or len(self.investigations) >= most

    def _progress(self) -> str:
        return f"{counted(self.campaign.orders, 'distinct order')} so far"

    def _try_stored(self, stored: Stored) -> None:
        trials = self.trials
        trials.tell("running a stored failure")
        search = Search(max_hold=self._scope.max_hold)
        job = trials.job(trials.numbered("stored"), [*trials.own_faults, *stored.faults], search, trials.pattern.seed)
        trial = trials.run(
            replace(job, scenario=replace(job.scenario, order=stored.order, regression_of=job.scenario.id))
        )
        if trial.result.status in ("PASS", "ERROR") or self.loop.excuses.without_time_outs(trial)[0]:
            trials.discard([trial.result])  # It may be stale, which says nothing about the test.
            self.stored_passed += 1
        elif not self._investigate(trial, 0, stored.file):
            trials.discard([trial.result])

    def _take_in(self, started: Started, trial: Trial) -> None:
        if self._is_over:
            return
        trial = self.loop.fair(started.attempt, trial)
        if trial.result.status == "ERROR":
            self.error = trial.result
            return
        passed = trial.result.status == "PASS"
        if not passed and not self._investigate(trial, started.number):
            self._take_in(started, self.loop.savings.again(trial))
            return
        self._first = self._first or trial
        self.loop.savings.note_time(trial, may_sleep=bool(started.attempt.plan) or started.attempt.stalls)
        self.hurried += any(turn.hurried for turn in trial.trail.observed)
        fired = {hit.fault for hit in FaultInjected.all(trial.history)}
        self.unfired = {place: fault for place, fault in self.unfired.items() if place not in fired}
        self.campaign.learn(started.attempt, trial.trail, trial.history, passed)
        if passed or all(known.needs_a_fault for known in self._known_causes(trial)):
            self.table.add(started.attempt.plan, trial, outcome_of(trial))
        if passed and not started.attempt.plan:
            self._passed.append(trial.trail)

    def _known_causes(self, trial: Trial) -> set[Investigation]:
        return {self._known[symptom] for symptom in symptoms(trial) if symptom in self._known}

    def _investigate(self, trial: Trial, number: int, stored: Path | None = None) -> bool:
        """Whether the team is to blame for the run's failure."""
        faults = trial.job.scenario.faults[len(self.trials.own_faults) :]
        added = " with ".join(f"{label(fault)} for {fault.agent or fault.destination}" for fault in faults)
        for known in self._known_causes(trial):
            known.others.append(added)
        for symptom in symptoms(trial):
            if symptom in self._known or self._is_over:
                continue
            before = len(self.trials.results)
            wanted = symptom if self._scope.keep_going else main_symptom(trial)
            investigation = Investigation(trial, wanted, self.trials, Budget(self._scope.shrink), number, stored)
            self.investigations.append(investigation)
            investigation.run(self._first, self._passed)
            if not investigation.reproduced and self.loop.savings.give_up(trial):
                self.investigations.pop()
                self.trials.discard(self.trials.results[before:])
                return False
            self._known = dict.fromkeys([symptom, *symptoms(investigation.shown)], investigation) | self._known
        return True
