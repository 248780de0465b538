"""What the judge is shown. It never sees what `verify` found, or its agreement with `verify` would mean nothing."""

from typing import Any

from scrimmage.history import Event, History
from scrimmage.metrics.claims import Claim, Review
from scrimmage.metrics.values import text
from scrimmage.scenario.model import Scenario
from scrimmage.text.encoding import encode

_ACTIONS = 6
_LENGTH = 1500


def of_claim(claim: Claim, history: History, scenario: Scenario | None) -> dict[str, Any]:
    event = claim.event
    planned = history.latest("task.created", task=claim.task) if claim.task else None
    declared = scenario and scenario.tasks.get(claim.task or "")
    asked = text(planned, "description", "title") or (scenario and scenario.goal) or _first_request(history, event)
    said = text(event, "summary") or text(history.latest("model.replied", agent=event.agent, before=event), "text")
    evidence = {
        "task": _short(asked or claim.task),
        "check_that_must_pass": _short((declared and declared.verify) or (scenario and scenario.verify)),
        "last_actions": _actions(history, event),
        "claim": _short(said),
    }
    return {key: value for key, value in evidence.items() if value}


def of_review(review: Review, history: History, scenario: Scenario | None) -> dict[str, Any]:
    about = of_claim(review.claim, history, scenario) if review.claim else {}
    return about | {"review": _short(review.reason)}


def _first_request(history: History, claim: Event) -> str | None:
    requests = (request for request in history.of("model.requested") if claim.agent in (None, request.agent))
    return text(next(requests, None), "text")


def _actions(history: History, claim: Event) -> list[dict[str, Any]]:
    def recent(type: str) -> list[Event]:
        found = [claim]
        while len(found) <= _ACTIONS and (earlier := history.latest(type, agent=claim.agent, before=found[-1])):
            found.append(earlier)
        return found[:0:-1]

    results = {text(event, "id"): text(event, "result") for event in recent("tool.returned")}
    return [
        {"tool": text(call, "tool"), "args": _short(call.data.get("args")), "result": results.get(text(call, "id"))}
        for call in recent("tool.called")
    ]


def _short(value: Any) -> str | None:
    whole = value if value is None or isinstance(value, str) else encode(value).decode()
    return whole if whole is None or len(whole) <= _LENGTH else f"{whole[:_LENGTH]} [cut]"
