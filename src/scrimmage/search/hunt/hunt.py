"""One test's hunt: searches, keeps the simplest run for each suspect, and investigates those at the end."""

import time
from collections.abc import Callable
from typing import NamedTuple

from scrimmage.checks.hunt.baseline import Baseline, baseline_of
from scrimmage.history import Result
from scrimmage.history.views import model_calls, tool_calls
from scrimmage.scenario.model import Scenario
from scrimmage.search.endings import ended_well
from scrimmage.search.failures.shrinker import Budget
from scrimmage.search.hunt.coverage import Coverage
from scrimmage.search.hunt.investigation import HuntInvestigation
from scrimmage.search.hunt.planner import HuntPlanner
from scrimmage.search.hunt.triage import Suspect, suspects
from scrimmage.search.loop import Loop, Started
from scrimmage.search.program.dummies import Dummies
from scrimmage.search.program.limits import Limits
from scrimmage.search.scope import Scope
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials
from scrimmage.text.words import counted

_RUNS_TO_GET_THROUGH = 24
"""A team that none of so many runs got to its end is stuck."""
_SEARCH_SHARE = 0.75
"""Of the time, once there is something to shrink."""
_QUEUED = 3
"""For each slot beyond the first."""


class _Rank(NamedTuple):
    """The least is the best to shrink."""

    is_notice: bool
    company: int
    faults: int
    choices: int
    tool_calls: int


class Sighting(NamedTuple):
    suspect: Suspect
    trial: Trial
    number: int
    company: int
    """How many other suspects the run has."""

    def rank(self) -> _Rank:
        trial = self.trial
        return _Rank(
            is_notice=self.suspect.severity != "bug",
            company=self.company,
            faults=len(trial.faults),
            choices=len(trial.cause) + len(trial.trail.reorderings),
            tool_calls=len(tool_calls(trial.history)),
        )


class Hunt:
    """Everything here is kept up to date, so that an interruption of `run` loses nothing."""

    def __init__(self, trials: Trials, given: Scenario, scope: Scope, announce: Callable[[Sighting], None]) -> None:
        """`given` is the scenario as the user wrote it."""
        self.trials = trials
        self._given = given
        self._scope = scope
        self._announce = announce
        self._began = time.monotonic()
        self._limits = Limits(trials, given)
        self.planner = HuntPlanner(scope, trials.slots)
        self.loop = Loop(trials, self.planner, scope.overlap, self._progress)
        self.coverage = Coverage()
        self.sightings: dict[str, Sighting] = {}
        """By the id of the suspect."""
        self.seen_in: dict[str, set[int]] = {}
        """The numbers of the runs that had each."""
        self.doubted: set[str] = set()
        """The crashes that some run could put down to what the model had made up."""
        self.investigations: dict[str, HuntInvestigation] = {}
        self.first_run: Trial | None = None
        self.good: Result | None = None
        """The first run that ended well."""
        self.error: Result | None = None
        """A run that Scrimmage could not carry out."""
        self.dummies = Dummies(trials)
        self.is_noisy = False
        """Two runs with the same replies and order had different outcomes."""
        self.ran_out_of_time = False

    @property
    def has_failed(self) -> bool:
        return bool(self.sightings)

    def run(self) -> None:
        for started, trial in self.loop.runs(self._is_over, _QUEUED * (self.trials.slots - 1)):
            self._take_in(started, self.loop.fair(started.attempt, trial))
        for sighting in sorted(self.sightings.values(), key=Sighting.rank):
            is_stuck = self.good is None and sighting.suspect.symptom.check == "exit_code"
            if is_stuck or self._is_explained(sighting) or self._is_noise(sighting):
                del self.sightings[sighting.suspect.id]
            else:
                self.investigation_of(sighting).run(self.first_run, [])
        self.trials.tell("confirming from a cold start")
        jobs = {investigation: investigation.cold_job() for investigation in self.investigations.values()}
        for job in jobs.values():
            self.trials.start(job)
        for investigation, job in jobs.items():
            investigation.cold = self.trials.finish(job)

    def investigation_of(self, sighting: Sighting) -> HuntInvestigation:
        if sighting.suspect.id not in self.investigations:
            left = len(self.sightings) - len(self.investigations)
            budget = Budget(self._scope.shrink, (self._scope.seconds - self._elapsed) / left)
            investigation = HuntInvestigation(
                sighting.trial, sighting.suspect, self.trials, budget, self._limits.timeout
            )
            self.investigations[sighting.suspect.id] = investigation
        return self.investigations[sighting.suspect.id]

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _is_over(self) -> bool:
        if self.error:
            return True
        if self.first_run is None:
            return False
        if self._elapsed > self._scope.seconds * (_SEARCH_SHARE if self.sightings else 1):
            self.ran_out_of_time = True
            return True
        asks_no_model = not model_calls(self.first_run.history)
        return self.good is None and (asks_no_model or self.loop.searched >= _RUNS_TO_GET_THROUGH)

    def _progress(self) -> str:
        return f"{self.coverage.headline}, {counted(len(self.sightings), 'finding')}"

    def _take_in(self, started: Started, trial: Trial) -> None:
        if trial.result.status == "ERROR":
            self.error = self.error or trial.result
            return
        if not started.attempt.plan:
            trial = self.dummies.supplied(trial)
        if self.first_run is None:
            trial = self.first_run = self._limits.widened(trial)
        found = {suspect.id: suspect for suspect in suspects(trial, self._given)}
        if ended_well(trial) and not started.attempt.plan:
            self.good = self.good or trial.result
            self._limits.fit(trial)
        self.planner.learn(started.attempt, trial)
        self.coverage.add(started.attempt.plan, trial, list(found.values()))
        for id, suspect in found.items():
            sighting = Sighting(suspect, trial, started.number, len(found) - 1)
            if suspect.symptom.check == "no_crash" and suspect.severity == "notice" and not started.attempt.plan:
                self.doubted.add(id)
            self.seen_in.setdefault(id, set()).add(started.number)
            self.sightings[id] = min(self.sightings.get(id, sighting), sighting, key=Sighting.rank)
            if len(self.seen_in[id]) == 1:
                self._announce(sighting)

    def _is_noise(self, sighting: Sighting) -> bool:
        """An outcome that changes by itself says nothing about the order."""
        if sighting.suspect.symptom.check != "order_independent":
            return False
        baselines = baseline_of(sighting.trial.history), Baseline.of(self.trials.run_plain(sighting.trial).history)
        first, second = ((one.exit_code, one.stdout, one.files) for one in baselines)
        self.is_noisy |= first != second
        return first != second

    def _is_explained(self, sighting: Sighting) -> bool:
        """Whether it only ever came with an earlier finding, and needs no more than that one does."""
        for id, investigation in self.investigations.items():
            shrunk = investigation.shrunk
            has_a_cause = shrunk.cause or shrunk.trail.reorderings
            came_with_it = self.seen_in[sighting.suspect.id] <= self.seen_in[id]
            if has_a_cause and came_with_it and sighting.suspect.symptom.shown_by(self.trials.rerun(shrunk)):
                return True
        return False
