"""How the run ended."""

from typing import Literal, TypedDict

from scrimmage.history import History
from scrimmage.metrics.claims import Claim
from scrimmage.metrics.values import Count, ms, text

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
        "iterations_to_completion": cycles or len(history.of("model.replied")),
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
    ending = text(history.latest("run.finished"), "reason")
    if escalated := history.latest("escalation"):
        return "escalated", text(escalated, "reason") or "unspecified"
    if ending == "timeout":
        return "timeout", "timeout"
    if ending == "failed":
        return "halted", text(history.latest("observed.failure"), "check") or "unspecified"
    if ending != "completed":
        return "cut_off", None
    if not claims:
        return "finished", None
    return "rejected" if claims[-1].rejection else "accepted" if claims[-1].approved else "claimed", None
