"""Judges the requests that a provider would refuse, and tells how each came about."""

import re
from bisect import bisect
from itertools import islice
from typing import NamedTuple

from scrimmage.checks.breakage import how_it_broke
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.views import ModelCall, model_calls, model_calls_by_request
from scrimmage.text.words import counted

_MOST_TOLD = 3
_LOOKED_AHEAD = 200


class _Refused(NamedTuple):
    event: Event
    refusal: ObservedRefusal
    call: ModelCall


def verdict(history: History) -> Verdict:
    calls = model_calls_by_request(history)
    seen = [
        _Refused(event, refusal, calls[refusal.request])
        for event, refusal in ObservedRefusal.each(history)
        if refusal.request in calls
    ]
    failures = []
    doubts = [one for one in seen if not one.refusal.refused]
    for one in seen:
        if not one.refusal.refused:
            continue
        answered = _answered_after(history, one) if one.refusal.recoverable else []
        if not answered:
            failures.append(one)
        elif not any(_asks_the_same(call, one.call) for call in answered):
            doubts.append(one)
    if failures:
        message, events = _told(history, failures, "did not recover: none of its later requests was answered")
        first = failures[0]
        cause = " ".join([first.refusal.rule, *_tool_at_fault(history, first)])
        return Verdict.failed(message, *events).detailed(severity="bug", agent=first.event.agent, cause=cause)
    return Verdict.passed(_told(history, doubts, "went on, but with other words, so that work may be lost")[0])


def _tool_at_fault(history: History, one: _Refused) -> list[str]:
    """For a rule about a tool's definition. Providers give the tool's name or its place."""
    names = [tool["name"] for tool in history.content(one.call.request.tools) or ()]
    words = "\n".join([one.refusal.message, *one.refusal.shown])
    if named := [name for name in names if f"function '{name}'" in words or words.endswith(f"the tool is {name}")]:
        return named[:1]
    place = re.search(r"\btools[.[](\d+)", one.refusal.message)
    return names[int(place[1]) :][:1] if place else []


def _answered_after(history: History, one: _Refused) -> list[ModelCall]:
    """The agent's next few, among which a retry would be."""
    calls = model_calls(history)
    later = calls[bisect(calls, one.event.seq, key=lambda call: call.event.seq) :]
    return list(islice((call for call in later if call.reply and call.event.agent == one.event.agent), _LOOKED_AHEAD))


def _asks_the_same(call: ModelCall, refused: ModelCall) -> bool:
    """A conversation that was shortened has lost its opening, and keeps its latest user text."""
    return call.request.conversation == refused.request.conversation or call.request.text == refused.request.text


def _told(history: History, all_of_them: list[_Refused], sequel: str) -> tuple[str, list[Event]]:
    """An agent's first breach of each rule. Later ones tend to be retries.

    `sequel` says what an agent did after a refusal from which it might have recovered.
    """
    firsts: dict[tuple[str | None, str], _Refused] = {}
    for one in all_of_them:
        firsts.setdefault((one.event.agent, one.refusal.rule), one)
    told = list(firsts.values())[:_MOST_TOLD]
    lines = []
    events = []
    for one in told:
        story, causes = how_it_broke(history, one.refusal, one.call)
        details = [f"{one.refusal.status}: {one.refusal.message}", *one.refusal.shown, *story]
        if one.refusal.refused and one.refusal.recoverable:
            details.append(f"{one.event.agent} {sequel}")
        lines += [_headline(one), *(f"  {line}" for line in details)]
        events += [*causes, one.call.event, one.event]
    if len(all_of_them) > len(told):
        lines.append(f"and {counted(len(all_of_them) - len(told), 'more request')}")
    return "\n".join(lines), events


def _headline(one: _Refused) -> str:
    refusal = one.refusal
    request = f"{one.event.agent}'s request {one.call.request.call}"
    would = "would" if refusal.certain else "may"
    return f"{one.call.request.model or 'a provider'} {would} refuse {request} ({refusal.rule}). {refusal.meaning}"
