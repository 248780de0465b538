"""Tells a failure from a client that only timed out because its reply was held."""

from msgspec.structs import replace

from scrimmage.exchange.scheduler.order import Search
from scrimmage.search.failures.timeouts import HangUp, is_refuted, suspect
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_LEAST_HOLD = 0.02
"""A client that times out even so is waiting for something else than Scrimmage."""


class Excuses:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self.runs = 0

    def without_time_outs(self, trial: Trial) -> tuple[HangUp | None, Trial]:
        """The time-out that caused the run's failure, if one did, and the same run with holds too short for that."""
        first = None
        again = trial
        while hang_up := self._time_out(again):
            first = first or hang_up
            max_hold = min(hang_up.seconds, again.max_hold) / 2
            again = self._check(trial, Search(max_hold=max_hold, guide=trial.trail.guide()))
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
        trials = self._trials
        self.runs += 1
        trials.tell("checking whether a client timed out")
        search = replace(search, spins=trial.trail.spins, choices=trial.replies)
        again = trials.run(trials.job(trials.numbered("check"), trial.job.scenario.faults, search, trial.job.seed))
        trials.discard([again.result])
        return again
