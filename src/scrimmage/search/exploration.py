"""Searches one test's orders and faults, and investigates each failure."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.evidence.ledger import Ledger
from scrimmage.exchange.scheduler.order import Search
from scrimmage.exchange.wording import steady
from scrimmage.history import Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.search.campaign import Attempt, Campaign
from scrimmage.search.excuses import Excuses
from scrimmage.search.fault_table import FaultTable, outcome_of
from scrimmage.search.investigation import Investigation
from scrimmage.search.reach import Reach
from scrimmage.search.stored import Stored
from scrimmage.search.symptoms import Symptom, crash_of, main_symptom, symptoms
from scrimmage.search.timeouts import HangUp
from scrimmage.search.trail import Trail
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials
from scrimmage.search.variants import label
from scrimmage.suite.settlement import Settlement
from scrimmage.text.words import counted

MOST_FINDINGS = 20
"""More than so many are hardly distinct, and each costs its shrinking."""
_OVERLAP = 4
"""The most runs that are out for each slot, while all but one of them sleep."""
_PASSES_KEPT = 12
_WARM = "from a warm start, and not when it was run again cold, so it does not count; the later runs started cold"
_CROWDED = "beside another run, and not when it was run again alone, so it does not count; overlapping was stopped"


class _Out(NamedTuple):
    number: int
    attempt: Attempt
    job: Job


class Exploration:
    """Everything here is kept up to date, so that an interruption of `run` loses nothing."""

    def __init__(self, trials: Trials, reach: Reach, stored: Sequence[Stored] = ()) -> None:
        scenario = trials.pattern.scenario
        self.trials = trials
        self._reach = reach
        self._stored = stored
        self._lucky = any(fault.chance for fault in scenario.faults)
        self._overlaps = reach.overlap and _can_overlap(scenario, trials.slots)
        waits_matter = any(rule.name == "backs_off" for rule in scenario.rules)
        self.campaign = Campaign(reach, self._lucky, waits_matter, trials.slots)
        self._excuses = Excuses(trials)
        self._first: Trial | None = None
        self._passed: deque[Trail] = deque(maxlen=_PASSES_KEPT)
        self._known: dict[Symptom, Investigation] = {}
        self._own_crashes: set[str] = set()
        self.investigations: list[Investigation] = []
        self.error: Result | None = None
        """A run that Scrimmage could not carry out."""
        self.table = FaultTable()
        self.searched = 0
        self.stored_passed = 0
        self.hurried = 0
        """Runs in which a reply could not wait for the team to go quiet."""
        self.time_outs: list[tuple[HangUp, Result]] = []
        """The runs that failed only because a reply was held."""
        self.dismissed: list[tuple[Trial, str]] = []
        """The runs that failed only when they were warm, or beside another. With each, what was done about that."""
        self.unfired = dict(enumerate(scenario.faults))
        """The scenario's own faults that no run has reached."""
        self._outputs: set[str] = set()
        self._outputs_under_faults: list[tuple[str, Result]] = []

    @property
    def has_failed(self) -> bool:
        return bool(self.investigations or self.error)

    @property
    def changed_outputs(self) -> list[Result]:
        """The runs that passed under a fault, and printed something else than every run without one did."""
        if len(self._outputs) != 1:
            return []
        return [result for output, result in self._outputs_under_faults if output not in self._outputs]

    def run(self) -> None:
        for stored in self._stored:
            if not self._is_over:
                self._try_stored(stored)
        for out, trial in self._search():
            self._take_in(out, trial)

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
        most = MOST_FINDINGS if self._reach.keep_going else 1
        return self.error is not None or len(self.investigations) >= most

    def _try_stored(self, stored: Stored) -> None:
        trials = self.trials
        trials.tell("running a stored failure")
        search = Search(max_hold=self._reach.max_hold)
        job = trials.job(trials.numbered("stored"), [*trials.own_faults, *stored.faults], search, trials.pattern.seed)
        trial = trials.run(
            replace(job, scenario=replace(job.scenario, order=stored.order, regression_of=job.scenario.id))
        )
        if trial.result.status in ("PASS", "ERROR") or self._excuses.without_time_outs(trial)[0]:
            trials.discard([trial.result])  # It may be stale, which says nothing about the test.
            self.stored_passed += 1
        elif not self._investigate(trial, 0, stored.file):
            trials.discard([trial.result])

    def _search(self) -> Iterator[tuple[_Out, Trial]]:
        """Results are taken in at fixed points, so what is tried depends on the seed and not on which ends first."""
        going: list[_Out] = []
        while True:
            window = self.trials.slots * (_OVERLAP if self._overlaps else 1)
            is_due = bool(going) and self.searched - going[0].number >= window - 1
            attempt = None if is_due or self._is_over else self.campaign.next()
            if attempt:
                going.append(self._start(attempt))
                continue
            if not going:
                return
            # The campaign waits for a result, and a stall's is long in coming.
            out = going[0] if is_due else min(going, key=lambda out: out.attempt.stalls)
            going.remove(out)
            yield out, self.trials.finish(out.job)

    def _start(self, attempt: Attempt) -> _Out:
        trials = self.trials
        self.searched += 1
        trials.tell(f"run {self.searched}, {counted(self.campaign.orders, 'distinct order')} so far")
        seed = trials.pattern.seed + (attempt.search.seed % 10**6 if self._lucky else 0)
        job = trials.job(f"run-{self.searched}", [*trials.own_faults, *attempt.plan], attempt.search, seed)
        trials.start(replace(job, overlaps=self._overlaps))
        return _Out(self.searched, attempt, job)

    def _take_in(self, out: _Out, trial: Trial) -> None:
        if self._is_over:
            return
        if trial.result.status == "ERROR":
            self.error = trial.result
            return
        trial = self._unhurried(out.attempt, self._undisturbed(out, trial))
        passed = trial.result.status == "PASS"
        if not passed and (self._has_lost_saving(trial) or not self._investigate(trial, out.number)):
            self._take_in(out, self._run_again(out, trial))
            return
        self._first = self._first or trial
        self.hurried += any(turn.hurried for turn in trial.trail.observed)
        fired = {hit.fault for hit in FaultInjected.all(trial.history)}
        self.unfired = {place: fault for place, fault in self.unfired.items() if place not in fired}
        self.campaign.learn(out.attempt, trial.trail, trial.history, passed)
        if passed or all(self._known[symptom].needs_a_fault for symptom in symptoms(trial) if symptom in self._known):
            self.table.add(out.attempt.plan, trial)
        if passed:
            self._note_pass(out.attempt, trial)

    def _run_again(self, out: _Out, trial: Trial) -> Trial:
        """Alone, and in the trial's place."""
        trials = self.trials
        trials.discard([trial.result])
        return trials.run(trials.job(f"run-{out.number}", out.job.scenario.faults, out.job.search, out.job.seed))

    def _undisturbed(self, out: _Out, trial: Trial) -> Trial:
        """A run may also give up because another is in its way. So each way of giving up is once seen alone."""
        had_company = trial.job.overlaps or self.trials.slots > 1
        if not (had_company and trial.result.status == "PASS" and outcome_of(trial) == "failed_loudly"):
            return trial
        if crash_of(trial) in self._own_crashes:
            return trial
        alone = self._run_again(out, trial)
        if crash_of(alone) == crash_of(trial):
            self._own_crashes.add(crash_of(alone))
        elif trial.job.overlaps and self._overlaps:
            self._overlaps = False
            self.dismissed.append((trial, _CROWDED))
        return alone

    def _unhurried(self, attempt: Attempt, trial: Trial) -> Trial:
        """The run that counts in its place, if a client timed out on a held reply."""
        checks = self._excuses.runs
        hang_up, unhurried = self._excuses.without_time_outs(trial)
        if hang_up:
            self.time_outs.append((hang_up, trial.result))
            self.campaign.hurry(attempt, unhurried.max_hold, self._excuses.runs - checks)
            self.trials.discard([trial.result])
            self.trials.results.append(unhurried.result)
        return unhurried

    def _note_pass(self, attempt: Attempt, trial: Trial) -> None:
        output = steady(trial.history.output())
        if not attempt.plan:
            self._passed.append(trial.trail)
            self._outputs.add(output)
        elif outcome_of(trial) == "recovered":
            self._outputs_under_faults.append((output, trial.result))

    def _investigate(self, trial: Trial, number: int, stored: Path | None = None) -> bool:
        """Whether the team is to blame for the run's failure."""
        faults = trial.job.scenario.faults[len(self.trials.own_faults) :]
        added = " with ".join(f"{label(fault)} for {fault.agent or fault.destination}" for fault in faults)
        for known in {self._known[symptom] for symptom in symptoms(trial) if symptom in self._known}:
            known.others.append(added)
        for symptom in symptoms(trial):
            if symptom in self._known or self._is_over:
                continue
            before = len(self.trials.results)
            wanted = symptom if self._reach.keep_going else main_symptom(trial)
            investigation = Investigation(trial, wanted, self.trials, self._reach.shrink, number, stored)
            self.investigations.append(investigation)
            investigation.run(self._first, self._passed)
            if not investigation.reproduced and (trial.was_warm or trial.job.overlaps):
                self._dismiss(trial, self.trials.results[before:])
                return False
            self._known = dict.fromkeys([symptom, *symptoms(investigation.shown)], investigation) | self._known
        return True

    def _has_lost_saving(self, trial: Trial) -> bool:
        """Whether it was started with a saving that has since been given up."""
        is_cold_now = not self.trials.pattern.scenario.warm
        return (trial.was_warm and is_cold_now) or (trial.job.overlaps and not self._overlaps)

    def _dismiss(self, trial: Trial, results: list[Result]) -> None:
        """The search goes on without the saving that may have caused the failure."""
        self.investigations.pop()
        self.dismissed.append((trial, _WARM if trial.was_warm else _CROWDED))
        self.trials.discard(results)
        pattern = self.trials.pattern
        if trial.was_warm:
            self.trials.pattern = replace(pattern, scenario=replace(pattern.scenario, warm=None))
        if trial.job.overlaps:
            self._overlaps = False


def _can_overlap(scenario: Scenario, slots: int) -> bool:
    """Unless runs go side by side anyway, none that may act on the world outside its own folder does."""
    if scenario.models.is_live or scenario.models.mode == "direct":
        return False
    has_stack = scenario.services or scenario.setup or scenario.teardown
    return slots > 1 or scenario.isolation == "sandbox" or not has_stack
