"""Tells whether two runs failed in the same way."""

from typing import NamedTuple

from scrimmage.checks.loud_failure import EXCUSED
from scrimmage.exchange.wording import steady
from scrimmage.history import Failure
from scrimmage.history.tracebacks import tracebacks_in
from scrimmage.search.places import unnumbered
from scrimmage.search.trial import Trial

_VAGUE = ("exit_code", "stdout", "stderr")


class Symptom(NamedTuple):
    check: str
    outcome: str | None
    gist: str | None = None
    """None fits any failure of the check."""

    def shown_by(self, trial: Trial) -> Failure | None:
        for failure in trial.result.failures:
            if self[:2] == _outline(failure, trial)[:2] and self.gist in (None, _gist(failure, trial)):
                return failure
        return None


def main_symptom(trial: Trial) -> Symptom:
    """A rule says more than an exit code does."""
    return _outline(min(trial.result.failures, key=lambda failure: failure.check in _VAGUE), trial)


def symptoms(trial: Trial) -> list[Symptom]:
    """All that may have a cause of its own, the most telling first. The work that a crash left undone has none."""
    failures = sorted(trial.result.failures, key=lambda failure: failure.check in _VAGUE)
    if any(failure.check == "exit_code" for failure in failures):
        failures = [failure for failure in failures if failure.check == "exit_code" or failure.check not in EXCUSED]
    return [_outline(failure, trial)._replace(gist=_gist(failure, trial)) for failure in failures]


def _outline(failure: Failure, trial: Trial) -> Symptom:
    return Symptom(failure.check, trial.result.checks.get(failure.check))


def _gist(failure: Failure, trial: Trial) -> str:
    """A crash is known by the team's own frames, and any other failure by its words, less names and numbers."""
    if failure.check == "exit_code":
        tracebacks = list(tracebacks_in(trial.history.output(stream="stderr")))
        if tracebacks and tracebacks[-1].ends_text and tracebacks[-1].own_frames:
            return " ".join(tracebacks[-1].own_frames)
    agents = {passage.agent for passage in trial.trail.passages}
    words = steady(failure.message).replace("'s ", " ").split()
    return unnumbered(" ".join(word for word in words if word.strip("'\".,:;[]()") not in agents))
