"""Which of a run's failures are findings, and how grave each is."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from scrimmage.checks.loud_failure import EXCUSED, exit_code_of
from scrimmage.checks.rules.hunt import HUNT_CHECKS
from scrimmage.history import Failure
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelReplied
from scrimmage.history.result import Severity
from scrimmage.scenario.model import Scenario
from scrimmage.search.endings import ended_well
from scrimmage.search.failures.symptoms import Symptom, symptom_of
from scrimmage.search.hunt.decisions import decisions_in
from scrimmage.search.trial import Trial

_OF_THE_SCRIPT = {
    *EXCUSED,
    *("backs_off", "budget", "context_within", "invocations", "max_rework", "no_loops", "stalled"),
    *("no_false_done", "roles_respected", "verify"),
}
"""These ask for the work that a script does, or for its thrift. A model that says something else may break them."""


class Suspect(NamedTuple):
    symptom: Symptom
    severity: Severity
    cause: str

    @property
    def id(self) -> str:
        cause = f"{self.symptom.check} {self.cause}".encode(errors="replace")
        return f"{self.symptom.check}-{blake2b(cause, digest_size=3).hexdigest()}"


def suspects(trial: Trial, given: Scenario) -> Iterator[Suspect]:
    """`given` is the scenario as the user wrote it."""
    explained = any(trial.result.checks.get(check) == "fail" for check in ("provider_accepts", "no_crash", "no_hang"))
    for failure in trial.result.failures:
        if trial.result.checks.get(failure.check) != "fail":
            continue
        if failure.check in HUNT_CHECKS:
            symptom = symptom_of(failure, trial)
            was_loud = failure.check == "provider_accepts" and _gave_up_under_a_fault(trial, given)
            yield Suspect(symptom, "notice" if was_loud else failure.severity or "bug", str(symptom.gist))
        elif not explained and (severity := _by_the_scenario(failure, trial, given)):
            # Its message names no cause, and changes with whatever the model says.
            yield Suspect(Symptom(failure.check, "fail"), severity, f"a check of {given.name}")


def _gave_up_under_a_fault(trial: Trial, given: Scenario) -> bool:
    """A refusal is then only the way in which it failed loudly."""
    fired = {hit.fault for hit in FaultInjected.all(trial.history)}
    return len(given.faults) in fired and bool(exit_code_of(trial.history))


def _by_the_scenario(failure: Failure, trial: Trial, given: Scenario) -> Severity | None:
    faulted = len(trial.job.scenario.faults) > len(given.faults)
    if failure.check in _OF_THE_SCRIPT:
        decisions = decisions_in(trial.history)
        was_scripted = decisions and all(decision.said.scripted for decision in decisions)
        return "bug" if was_scripted and not faulted else None
    if any(rule.check == failure.check for rule in given.rules):
        if faulted and trial.job.scenario.faults[-1].do == "repeat":  # Whatever that breaks, `bounded` tells of it.
            return None
        # A model may well do a thing twice. Whether the team should stop it is for its user to say.
        said_otherwise = trial.replies or any(reply.fault for reply in ModelReplied.all(trial.history))
        return "notice" if failure.check == "at_most_once" and said_otherwise else "bug"
    if failure.check == "no_leaks" and ended_well(trial) and not faulted:
        return "notice"
    return None
