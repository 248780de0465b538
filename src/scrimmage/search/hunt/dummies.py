"""Gives a team a dummy for each key that it says it lacks."""

from scrimmage.search.hunt.triage import ended_well
from scrimmage.search.stand_ins import missing_variables
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_VALUE = "dummy"
_GATEWAYS_OWN = ("AWS_", "AZURE_", "GOOGLE_APPLICATION")
"""These providers take their credentials in several ways, and one more would clash with the way that is set."""


class Dummies:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self.given: list[str] = []
        self._harmful: set[str] = set()

    def supplied(self, trial: Trial) -> Trial:
        """The run that counts in the trial's place. Later runs have its dummies too."""
        trials = self._trials
        while missing := self._missing(trial):
            env = trials.pattern.scenario.env
            trials.change(env=env | dict.fromkeys(missing, _VALUE))
            again = trials.rerun(trial)
            if again.result.status == "ERROR" or (ended_well(trial) and not ended_well(again)):
                trials.change(env=env)
                trials.discard([again.result])
                self._harmful.update(missing)
            else:
                trials.discard([trial.result])
                self.given += [name for name in missing if name not in env]
                trial = again
        return trial

    def _missing(self, trial: Trial) -> list[str]:
        settled = {*trial.job.scenario.env, *trial.job.scenario.pass_env, *self._harmful}
        names = missing_variables(trial.history)
        return [name for name in names if name not in settled and not name.startswith(_GATEWAYS_OWN)]
