"""What makes a stored run happen again: its order, and its faults as they fell."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from scrimmage.exchange.faults.fault import ON_MESSAGES, Fault
from scrimmage.exchange.scheduler.asks import Request
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.wording import has, stored_texts, telling_phrase
from scrimmage.history import Event, History
from scrimmage.history.fields import request_of
from scrimmage.search.trail import Trail

_RIVALS = 16
"""A free run does not show which requests could have been out together, so an agent's next so many count."""


def order_of(history: History) -> Order:
    """The whole order of a run, whether it was held to one or ran free."""
    trail = Trail.of(history)
    turns = trail.turns() if trail.steps else list(_free_turns(history))
    moments = [event.t for event in history.of("run.started", "model.replied", "model.failed", "observed.turn")]
    longest_gap = max((later - earlier for earlier, later in pairwise(moments)), default=0)
    return Order(turns, max(Order().max_hold, round(longest_gap * 1.5, 1)), whole=True)


def faults_as_fired(faults: Sequence[Fault], history: History) -> list[Fault]:
    """The faults with luck taken out: each hit is aimed at its request, and what never fired is left out."""
    hits: dict[int, list[Event]] = {}
    for event in history.of("fault.injected"):
        hits.setdefault(event.data["fault"], []).append(event)
    fired = []
    for place, fault in enumerate(faults):
        if place in hits and not fault.follows_events and (fault.chance or len(hits[place]) == 1):
            fired += [_aimed(fault, hit, history) for hit in hits[place]]
        elif place in hits:
            fired.append(fault)
    return fired


def worded(faults: Sequence[Fault], names: dict[Request, str]) -> list[Fault]:
    """Each fault that is aimed by a request's number, with what that request asks."""
    return [
        fault if fault.do in ON_MESSAGES else replace(fault, asks=names.get((fault.agent, fault.call or 0)))
        for fault in faults
    ]


def _aimed(fault: Fault, hit: Event, history: History) -> Fault:
    certain = replace(fault, agent=hit.agent, call=hit.data["call"], when=None, after=None, chance=None, times=None)
    request = request_of(history, hit)
    if request and _may_race_itself(hit.agent, history) and (phrase := _own_phrase(request, history)):
        return replace(certain, call=None, when=phrase, times=1)
    return certain


def _may_race_itself(agent: str | None, history: History) -> bool:
    """Whether the agent's call numbers may fall otherwise another time."""
    turns = history.of("observed.turn")
    return not turns or any(turn.agent == agent and "when" in turn.data for turn in turns)


def _own_phrase(request: Event, history: History) -> str | None:
    """Text that this request is the first to have, and that only its retries and continuations have after it."""
    texts = stored_texts(history, request)
    others = [(e.seq, stored_texts(history, e)) for e in history.of("model.requested") if e.agent == request.agent]
    rivals = [other for seq, other in others if seq < request.seq or not set(texts) <= set(other)]
    phrase = telling_phrase(texts, rivals)
    return None if any(has(rival, phrase) for rival in rivals) else phrase


def _free_turns(history: History) -> Iterator[Turn]:
    requests = [
        request
        for answer in history.of("model.replied", "model.failed")
        if not answer.data.get("hung_up") and answer.data.get("fault") != "kill"
        if (request := request_of(history, answer))
    ]
    upcoming: dict[str | None, list[list[str]]] = {}
    for request in reversed(requests):
        upcoming.setdefault(request.agent, []).append(stored_texts(history, request))
    for request in requests:
        texts = upcoming[request.agent].pop()
        yield Turn(request.agent or "main", when=telling_phrase(texts, upcoming[request.agent][-_RIVALS:]))
