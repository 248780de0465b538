"""Warm starts and overlapping runs save time. Each is given up once it seems to have changed how a run ended."""

import math

from scrimmage.scenario.model import Scenario
from scrimmage.search.failures.symptoms import crash_of
from scrimmage.search.planning.fault_table import outcome_of
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_OVERLAP = 4
"""The most runs that are out for each slot, while all but one of them sleep."""
_COLD_RUNS_FOR_PARENTS = 4
"""About what the parents of those further workers cost."""
_WARM = "from a warm start, and not when it was run again cold, so it does not count; the later runs started cold"
_CROWDED = "beside another run, and not when it was run again alone, so it does not count; overlapping was stopped"


class Savings:
    def __init__(self, trials: Trials, overlap: bool) -> None:
        self._trials = trials
        self.overlaps = overlap and _can_overlap(trials.pattern.scenario, trials.slots)
        self._own_crashes: set[str] = set()
        self._first_ms = 0
        self._awake_ms = math.inf
        """Of the quickest run with no fault or stall."""
        self._slept_ms = 0.0
        self.warnings: list[str] = []

    @property
    def most_out(self) -> int:
        """How many runs may have been started and not yet taken in."""
        return self._trials.slots * (_OVERLAP if self.overlaps else 1)

    @property
    def overlap_pays(self) -> bool:
        """A further worker needs a warm parent of its own. So none is added until waiting has cost as much as that."""
        is_cold = not self._trials.pattern.scenario.warm
        return self.overlaps and (is_cold or self._slept_ms > self._first_ms * _COLD_RUNS_FOR_PARENTS)

    def note_time(self, trial: Trial, may_sleep: bool) -> None:
        duration = trial.result.duration_ms
        self._first_ms = self._first_ms or duration
        if may_sleep:
            self._slept_ms += max(0, duration - self._awake_ms)
        else:
            self._awake_ms = min(self._awake_ms, duration)

    def undisturbed(self, trial: Trial) -> Trial:
        """The trial, or the same run made alone if another may have been in its way.

        A failure is checked when it is investigated. But a run that gives up loudly passes, so each way of doing that
        is once seen alone.
        """
        status = trial.result.status
        if status != "PASS":
            return self.again(trial) if self._has_lost_saving(trial) else trial
        if trial.job.scenario.isolation == "sandbox":  # It shares no port and no file.
            return trial
        had_company = trial.job.overlaps or self._trials.slots > 1
        if not had_company or outcome_of(trial) != "failed_loudly" or crash_of(trial) in self._own_crashes:
            return trial
        alone = self.again(trial)
        if crash_of(alone) == crash_of(trial):
            self._own_crashes.add(crash_of(alone))
        elif trial.job.overlaps and self.overlaps:
            self._stop_overlapping(trial)
        return alone

    def give_up(self, trial: Trial) -> bool:
        """For a failure that did not come again cold and alone. Whether the run had a saving to blame."""
        if trial.was_warm:
            self._trials.change(warm=None)
            self.warnings.append(f"{trial.result.dir} failed {_WARM}")
        elif trial.job.overlaps:
            self._stop_overlapping(trial)
        return trial.was_warm or trial.job.overlaps

    def again(self, trial: Trial) -> Trial:
        """Alone, and in the trial's place."""
        self._trials.discard([trial.result])
        return self._trials.rerun(trial)

    def _stop_overlapping(self, trial: Trial) -> None:
        self.overlaps = False
        self.warnings.append(f"{trial.result.dir} failed {_CROWDED}")

    def _has_lost_saving(self, trial: Trial) -> bool:
        if trial.job.overlaps and (not self.overlaps or trial.result.status == "ERROR"):
            return True
        return trial.was_warm and not self._trials.pattern.scenario.warm


def _can_overlap(scenario: Scenario, slots: int) -> bool:
    """Unless runs go side by side anyway, none does that is likely to need more of the machine than its own folder."""
    if scenario.models.is_live or scenario.models.mode == "direct":
        return False
    has_stack = scenario.services or scenario.setup or scenario.teardown or scenario.local_ports
    return slots > 1 or scenario.isolation == "sandbox" or not has_stack
