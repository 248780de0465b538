"""Gives a team a dummy for each key that it says it lacks."""

from scrimmage.history import History
from scrimmage.scenario.model import Scenario
from scrimmage.search.endings import ended_well
from scrimmage.search.program.stand_ins import missing_variables
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

DUMMY = "dummy"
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
            trials.change(env=env | dict.fromkeys(missing, DUMMY))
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
        return [name for name in lacking(trial.history, trial.job.scenario) if name not in self._harmful]


def lacking(history: History, scenario: Scenario) -> list[str]:
    settled = {*scenario.env, *scenario.pass_env}
    return [name for name in missing_variables(history) if name not in settled and not name.startswith(_GATEWAYS_OWN)]
