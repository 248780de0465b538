"""Tells whether two runs failed in the same way."""

from typing import NamedTuple

from scrimmage.checks.loud_failure import EXCUSED, exit_code_of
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
            if self[:2] == _outline(failure, trial)[:2] and (self.gist is None or self.gist == _gist(failure, trial)):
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
    return [symptom_of(failure, trial) for failure in failures]


def symptom_of(failure: Failure, trial: Trial) -> Symptom:
    return _outline(failure, trial)._replace(gist=_gist(failure, trial))


def crash_of(trial: Trial) -> str:
    """A crash is known by the team's own frames, or else by its exit code and its last words."""
    stderr = trial.history.output(stream="stderr")
    tracebacks = list(tracebacks_in(stderr))
    if tracebacks and tracebacks[-1].ends_text and tracebacks[-1].own_frames:
        return " ".join(tracebacks[-1].own_frames)
    last_line = stderr.strip().rpartition("\n")[2]
    return f"{exit_code_of(trial.history)} {_wording(last_line, trial)}"


def _outline(failure: Failure, trial: Trial) -> Symptom:
    return Symptom(failure.check, trial.result.checks.get(failure.check))


def _gist(failure: Failure, trial: Trial) -> str:
    if failure.cause:
        return failure.cause
    return crash_of(trial) if failure.check == "exit_code" else _wording(failure.message, trial)


def _wording(text: str, trial: Trial) -> str:
    """Without names and numbers."""
    agents = {passage.agent for passage in trial.trail.passages}
    words = steady(text).replace("'s ", " ").split()
    return unnumbered(" ".join(word for word in words if word.strip("'\".,:;[]()") not in agents))
