"""Whether the planned faults happened."""

import json
from collections import Counter
from difflib import SequenceMatcher
from typing import Any

from scrimmage.checks.registry import always
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.matching import named
from scrimmage.spec import read
from scrimmage.text.words import counted, listing

_NEED_NO_REQUEST = ("kill", "pause", "restart", "corrupt_file")
_NO_TOOLS = "no request that it aims at offers a tool"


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
