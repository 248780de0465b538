"""How the run ended."""

from typing import Literal, TypedDict

from scrimmage.history import History
from scrimmage.history.payloads.models import ModelReplied
from scrimmage.history.payloads.run import ObservedFailure, RunFinished
from scrimmage.metrics.claims import Claim
from scrimmage.metrics.values import Count, ms

FinalState = Literal["accepted", "rejected", "claimed", "finished", "escalated", "halted", "timeout", "cut_off"]


class Completion(TypedDict):
    test_success: bool
    task_verification_passed: bool | None
    completion_time_ms: Count
    iterations_to_completion: Count
    final_state: FinalState
    escalation_triggered: bool
    escalation_reason: str | None


def completion(history: History, claims: list[Claim], passed: bool, cycles: int) -> Completion:
    state, escalation = _ending(history, claims)
    return {
        "test_success": passed,
        "task_verification_passed": _verified(claims),
        "completion_time_ms": ms(0, history.events[-1].t) if history.events else 0,
        "iterations_to_completion": cycles or len(history.of(ModelReplied.TYPE)),
        "final_state": state,
        "escalation_triggered": escalation is not None,
        "escalation_reason": escalation,
    }


def _verified(claims: list[Claim]) -> bool | None:
    """Whether the last word on every task, and on the run, was true."""
    last = {claim.task: claim.true for claim in claims if claim.verdict}
    return all(last.values()) if last else None


def _ending(history: History, claims: list[Claim]) -> tuple[FinalState, str | None]:
    """The final state, and the reason if something had to step in."""
    if escalation := history.latest("escalation"):  # Only a team writes it.
        return "escalated", str(escalation.get("reason") or escalation.get("record.reason") or "unspecified")
    finished = RunFinished.latest(history)
    match finished and finished.reason:
        case "timeout":
            return "timeout", "timeout"
        case "failed":
            failure = ObservedFailure.latest(history)
            return "halted", (failure and failure.check) or "unspecified"
        case "completed":
            return _last_word(claims), None
    return "cut_off", None


def _last_word(claims: list[Claim]) -> FinalState:
    if not claims:
        return "finished"
    if claims[-1].rejection:
        return "rejected"
    return "accepted" if claims[-1].approved else "claimed"
