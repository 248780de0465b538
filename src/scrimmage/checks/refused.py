"""Judges the requests that a provider would refuse, and tells how each came about."""

from typing import NamedTuple

from scrimmage.checks.breakage import how_it_broke
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.views import ModelCall, model_calls, model_calls_by_request
from scrimmage.text.words import counted

_MOST_TOLD = 3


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
    last_answered = {call.event.agent: call.event.seq for call in model_calls(history) if call.reply}

    def recovered(one: _Refused) -> bool:
        return one.refusal.recoverable and last_answered.get(one.event.agent, 0) > one.event.seq

    failures = [one for one in seen if one.refusal.refused and not recovered(one)]
    if failures:
        message, events = _told(history, failures)
        return Verdict.failed(message, *events)
    return Verdict.passed(_told(history, [one for one in seen if not one.refusal.refused])[0])


def _told(history: History, all_of_them: list[_Refused]) -> tuple[str, list[Event]]:
    """An agent's first breach of each rule. Later ones tend to be retries."""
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
            details.append(f"{one.event.agent} did not recover: none of its later requests was answered")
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
