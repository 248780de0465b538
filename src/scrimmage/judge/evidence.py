"""What the judge is shown. It never sees what `verify` found, or its agreement with `verify` would mean nothing."""

from bisect import bisect_left
from itertools import islice
from typing import Any

from scrimmage.history import Event, History
from scrimmage.history.payloads import work
from scrimmage.history.payloads.models import ModelReplied
from scrimmage.history.views import model_calls, tool_calls
from scrimmage.metrics.claims import Claim, Review
from scrimmage.scenario.model import Scenario
from scrimmage.text.encoding import encode

_ACTIONS = 6
_LENGTH = 1500


def of_claim(claim: Claim, history: History, scenario: Scenario | None) -> dict[str, Any]:
    scenario = scenario or Scenario()
    declared = scenario.tasks.get(claim.task or "")
    asked = _description(history, claim.task) or scenario.goal or _first_request(history, claim.event)
    evidence = {
        "task": _short(asked or claim.task),
        "check_that_must_pass": _short((declared and declared.verify) or scenario.verify),
        "last_actions": _actions(history, claim.event),
        "claim": _short(work.Claim.of(claim.event).summary or _last_reply(history, claim.event)),
    }
    return {key: value for key, value in evidence.items() if value}


def of_review(review: Review, history: History, scenario: Scenario | None) -> dict[str, Any]:
    about = of_claim(review.claim, history, scenario) if review.claim else {}
    return about | {"review": _short(review.reason)}


def _description(history: History, task: str | None) -> str | None:
    event = history.latest(work.TaskCreated.TYPE, task=task) if task else None
    if event is None:
        return None
    created = work.TaskCreated.of(event)
    return created.description or created.title


def _first_request(history: History, claim: Event) -> str | None:
    return next((call.request.text for call in model_calls(history) if claim.agent in (None, call.event.agent)), None)


def _last_reply(history: History, claim: Event) -> str | None:
    event = history.latest(ModelReplied.TYPE, agent=claim.agent, before=claim)
    return ModelReplied.of(event).text if event else None


def _actions(history: History, claim: Event) -> list[dict[str, Any]]:
    """The claimant's last tool calls, with the results that it had seen by then."""
    uses = tool_calls(history)
    earlier = uses[: bisect_left(uses, claim.seq, key=lambda use: use.event.seq)]
    own = (use for use in reversed(earlier) if claim.agent in (None, use.event.agent))
    actions = []
    for use in islice(own, _ACTIONS):
        result = None
        if use.result and use.returned and use.returned.seq < claim.seq:
            result = use.result.result or None
        actions.append({"tool": use.call.tool or None, "args": _short(use.call.args), "result": result})
    return actions[::-1]


def _short(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else encode(value).decode()
    return text if len(text) <= _LENGTH else f"{text[:_LENGTH]} [cut]"
