"""Whether the planned faults happened, and how the team took refusals."""

import json
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from typing import Any

from scrimmage.checks.registry import always, rule
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.fields import request_of
from scrimmage.history.matching import named
from scrimmage.spec import read
from scrimmage.text.words import counted, listing

_NEED_NO_REQUEST = ("kill", "pause", "restart", "corrupt_file")
_NO_TOOLS = "no request that it aims at offers a tool"
_HOPELESS = {400, 401, 402, 403, 404, 405, 410, 413, 422}
_TIMER_SLACK = 0.02
"""A client's timer may fire this much early, since event loops cache the time."""


@always
def faults_fired(history: History) -> Verdict | None:
    """Each planned fault happened."""
    if history.info.get("exploring"):  # Another order may never reach the call that a fault is aimed at.
        return None
    fired = {event.data.get("fault") for event in history.of("fault.injected")}
    remarks = []
    for place, fault in enumerate(history.info.get("faults") or []):
        if place in fired:
            continue
        shown = json.dumps(fault, ensure_ascii=False).replace('"', "")
        reason = _why_not(history, fault)
        if reason is None and "chance" in fault:
            remarks.append(f"with this seed, {shown} never fired")
            continue
        message = f"the fault {shown} never fired: {reason or 'it found nothing to act on'}"
        # In a regression test, the fix may have done away with the retry that a later fault is aimed at.
        mended = "asks" in fault and bool(fired)
        if not (mended or reason == _NO_TOOLS):
            return Verdict.failed(message)
        remarks.append(message)
    return Verdict.passed("; ".join(remarks))


def _why_not(history: History, fault: dict[str, Any]) -> str | None:
    """The first key of the fault's aim that left it nothing to act on."""
    on_messages = fault["do"].endswith("_message")
    noun = "message" if on_messages else "request"
    events = history.of("message.sent" if on_messages else "model.requested")
    causes = []
    if "after" in fault:
        after = read(EventPattern, fault["after"])
        causes = after.find(history)
        if not causes:
            return f"there was no {after}"
        if fault["do"] in _NEED_NO_REQUEST and "call" not in fault and "when" not in fault:
            return None
    who = fault.get("agent", "the team")
    own = [event for event in events if named(fault.get("agent", "*"), event.agent)]
    if not own:
        others = sorted({event.agent for event in events if event.agent})
        return f"{who} sent no {noun}s" + (f"; {listing(others)} did" if others else "")
    if "call" in fault:
        calls = range(fault["call"], fault["call"] + fault.get("times", 1))
        counts: Counter[str | None] = Counter()
        aimed = []
        for event in own:
            counts[event.agent] += 1
            if counts[event.agent] in calls:
                aimed.append(event)
        if not aimed:
            return f"{who} sent only {counted(max(counts.values()), noun)}"
        own = aimed
    if causes:
        own = [event for event in own if event.seq >= causes[0].seq]
        if not own:
            return f"{who} sent no such {noun} after the first {causes[0].type}"
    if "when" in fault:
        nearest = max(own, key=lambda event: SequenceMatcher(None, fault["when"], event.data.get("text", "")).ratio())
        own = [event for event in own if _has(history, event, fault["when"])]
        if not own:
            return f'no request that it aims at has that text; the nearest was "{nearest.data.get("text", "")[:80]}"'
    if "to" in fault and not any(_may_reach(event, fault["to"]) for event in own):
        return f"{who} sent no such message to {fault['to']}"
    needs_tools = fault["do"] == "unknown_tool" or (fault["do"] == "bad_args" and "tool" in fault)
    if needs_tools and not any(event.data.get("tools") for event in own):
        return _NO_TOOLS
    return None


def _has(history: History, request: Event, text: str) -> bool:
    texts = [message.get("text", "") for message in history.content_list(request.data.get("messages"))]
    return any(text in other for other in [history.content(request.data.get("system")) or "", *texts])


def _may_reach(message: Event, pattern: str) -> bool:
    to = message.data.get("to") or []
    return any(named(pattern, name) for name in ([to] if isinstance(to, str) else to))


@rule
def backs_off(history: History) -> Verdict:
    """A refused request is retried no sooner than Retry-After says, and not at all if it cannot succeed."""
    if blind := _blind(history):
        return blind
    timed = False
    refused: dict[str | None, dict[tuple[Any, ...], Event]] = defaultdict(dict)
    for event in history.of("model.requested", "model.failed", "turn.started"):
        if event.type == "turn.started":  # Scrimmage tries a failed turn again, and the agent is not to blame.
            refused.pop(event.agent, None)
        elif event.type == "model.failed":
            request = request_of(history, event)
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
            timed |= bool(told)
    if timed:
        return Verdict.passed()
    return Verdict.passed(_untested(history))


def _blind(history: History) -> Verdict | None:
    if history.info.get("mode") in ("direct", "import") and not history.of("model.requested"):
        return Verdict.unknown("no model request was seen, since none went through the gateway or is in a trace")
    for refusal in history.of("model.failed"):
        status = refusal.data.get("status")
        if refusal.data.get("hung_up") or (status != 429 and status not in _HOPELESS):
            continue
        if request_of(history, refusal) is None:
            return Verdict.unknown(f"a {status} does not say which request it refused", refusal)
        if status == 429 and "retry_after" not in refusal.data:  # The gateway records it even where it is absent.
            return Verdict.unknown("a 429 was recorded without its Retry-After, as in a trace", refusal)
    return None


def _untested(history: History) -> str:
    """What a run lacked in which no wait was measured."""
    refusals = [event for event in history.of("model.failed") if (event.data.get("status") or 0) >= 400]
    if any(event.data["status"] in _HOPELESS and not event.data.get("retry_after") for event in refusals):
        return ""
    if told := next((event for event in refusals if event.data.get("retry_after")), None):
        return f"{told.agent} never sent the same request again after a {told.data['status']}, so no wait was measured"
    if refusals:
        return f"no refusal said how long to wait; the nearest was a {refusals[0].data['status']} with no Retry-After"
    return "no request was refused, so there was nothing to back off from"


def _identity(request: Event) -> tuple[Any, ...]:
    """What a retry has in common with the first try. A request that was changed, or sent to another model, is new."""
    return tuple(request.data.get(field) for field in ("model", "stream", "system", "tools", "messages"))
