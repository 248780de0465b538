"""The check `verify`: the ground truth says no, and no rule of the scenario reads it."""

from collections.abc import Iterator

from scrimmage.checks.expected.shapes import Range
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.work import DoneClaimed, TaskCompleted, TaskSubmitted, VerifyFailed
from scrimmage.history.verdict import who
from scrimmage.scenario.model import Scenario


def unread_failures(scenario: Scenario, history: History) -> Iterator[Verdict]:
    violates = scenario.expectations.violates
    for event, failed in VerifyFailed.each(history):
        verdict = _false_claim(history, event, failed) or _false_completion(history, event, failed)
        if verdict is None:
            continue
        if "verify" in violates:
            yield verdict
        elif not _is_read(scenario, event, history.at(failed.claim or 0)):
            if violates:  # A test of a team that is known to be broken is not about whether its work is right.
                verdict = Verdict.passed(verdict.message)
            yield verdict


def _false_claim(history: History, event: Event, failed: VerifyFailed) -> Verdict | None:
    """Only the last claim counts, since a team may learn of its mistake and mend it."""
    claim = history.latest(DoneClaimed.TYPE)
    if claim is None or failed.claim != claim.seq:
        return None
    return Verdict.failed(f"{who(claim)} claimed to be done, but {failed.refutation}", claim, event)


def _false_completion(history: History, event: Event, failed: VerifyFailed) -> Verdict | None:
    work = history.latest(TaskSubmitted.TYPE, task=event.task)
    completion = history.latest(TaskCompleted.TYPE, task=event.task)
    if work is None or completion is None or failed.claim != work.seq:
        return None
    message = f"{event.task} was completed, but at its last submission {failed.refutation}"
    return Verdict.failed(message, work, event, completion)


def _is_read(scenario: Scenario, failed: Event, claim: Event | None) -> bool:
    """Whether a rule fails on it already, or the scenario asks for just this outcome."""
    for rule in scenario.rules:
        if rule.name == "no_false_done" and claim and claim.type == DoneClaimed.TYPE:
            return True
        is_plain_pattern = rule.name in ("never", "eventually") and not rule.settings.after
        if is_plain_pattern and rule.settings.event.type == failed.type and rule.settings.event.matches(failed):
            return True
    asked = [entry for entry in scenario.expectations.events if entry.type == failed.type and entry.matches(failed)]
    return any(entry.count is None or 0 not in Range.of(entry.count) for entry in asked)
