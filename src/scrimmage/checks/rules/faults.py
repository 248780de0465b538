"""Whether the planned faults happened, and how the team took refusals."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from typing import Any

from scrimmage.checks.registry import always, rule
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.spec import read

_HOPELESS = {400, 401, 402, 403, 404, 405, 410, 413, 422}
_TIMER_SLACK = 0.02
"""A client's timer may fire this much early, since event loops cache the time."""


@always
def faults_fired(history: History) -> Verdict | None:
    """Each planned fault happened."""
    if history.info.get("exploring"):  # Another order may never reach the call that a fault is aimed at.
        return None
    fired = {event.data.get("fault") for event in history.of("fault.injected")}
    unlucky = []
    for place, fault in enumerate(history.info.get("faults") or []):
        if place not in fired:
            shown = json.dumps(fault, ensure_ascii=False).replace('"', "")
            reason = _why_not(history, fault)
            if reason or "chance" not in fault:
                return Verdict.failed(f"the fault {shown} never fired: {reason or 'it found nothing to act on'}")
            unlucky.append(shown)
    return Verdict.passed(f"with this seed, {' and '.join(unlucky)} never fired" if unlucky else "")


def _why_not(history: History, fault: dict[str, Any]) -> str | None:
    if "after" in fault:
        after = read(EventPattern, fault["after"])
        if not after.find(history):
            return f"there was no {after}"
        if "call" not in fault:
            return None
    type, noun = ("message.sent", "message") if fault["do"].endswith("_message") else ("model.requested", "request")
    counts: dict[str, int] = {}
    for event in history.of(type):
        if event.agent and (event.agent == fault.get("agent") or fnmatchcase(event.agent, fault.get("agent", "*"))):
            counts[event.agent] = counts.get(event.agent, 0) + 1
    most = max(counts.values(), default=0)
    if most >= fault.get("call", 1):
        return None
    return f"{fault.get('agent', 'the team')} sent {f'only {most}' if most else 'no'} {noun}{'' if most == 1 else 's'}"


@rule
def backs_off(history: History) -> Verdict:
    """A refused request is retried no sooner than Retry-After says, and not at all if it cannot succeed."""
    refused: dict[str | None, dict[tuple[Any, ...], Event]] = defaultdict(dict)
    for event in history.of("model.requested", "model.failed", "turn.started"):
        if event.type == "turn.started":  # Scrimmage tries a failed turn again, and the agent is not to blame.
            refused.pop(event.agent, None)
        elif event.type == "model.failed":
            request = history.at(event.data.get("request") or 0)
            if request and not event.data.get("hung_up"):
                refused[request.agent][_identity(request)] = event
        elif refusal := refused[event.agent].pop(_identity(event), None):
            status, told, waited = refusal.data.get("status"), refusal.data.get("retry_after"), event.t - refusal.t
            if told is None and status in _HOPELESS:
                message = f"{event.agent} sent the same request again after a {status}, which no retry can cure"
                return Verdict.failed(message, refusal, event)
            if told and waited < told - _TIMER_SLACK:
                message = f"{event.agent} was told to wait {told:g} s after a {status}, and retried in {waited:.2f} s"
                return Verdict.failed(message, refusal, event)
    return Verdict.passed()


def _identity(request: Event) -> tuple[Any, ...]:
    """What a retry has in common with the first try. A request that was changed, or sent to another model, is new."""
    return tuple(request.data.get(field) for field in ("model", "stream", "system", "tools", "messages"))
