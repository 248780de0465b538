"""What makes a stored run happen again: its order, and its faults as they fell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from scrimmage.exchange.asks import Request
from scrimmage.exchange.channels import MODEL
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.wording import has, stored_texts, telling_phrase
from scrimmage.history import History
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.history.payloads.models import ModelFailed, ModelReplied
from scrimmage.history.payloads.run import RunStarted
from scrimmage.history.views import ModelCall, model_calls, model_calls_by_request
from scrimmage.search.trail import Trail

_RIVALS = 16
"""A free run does not show which requests could have been out together, so an agent's next so many count."""


def order_of(history: History) -> Order:
    """The whole order of a run, whether it was held to one or ran free."""
    trail = Trail.of(history)
    turns = trail.turns() if trail.passages else list(_free_turns(history))
    moments = [event.t for event in history.of(RunStarted.TYPE, ModelReplied.TYPE, ModelFailed.TYPE, ObservedTurn.TYPE)]
    longest_gap = max((later - earlier for earlier, later in pairwise(moments)), default=0)
    return Order(turns, max(Order().max_hold, round(longest_gap * 1.5, 1)), whole=True)


def faults_as_fired(faults: Sequence[Fault], history: History) -> list[Fault]:
    """The faults with luck taken out: each hit is aimed at its request, and what never fired is left out."""
    hits = defaultdict(list)
    for event, hit in FaultInjected.each(history):
        hits[hit.fault].append((event.agent, hit))
    fired = []
    for place, fault in enumerate(faults):
        if not hits[place]:
            continue
        if fault.follows_events or (len(hits[place]) > 1 and not fault.chance):
            fired.append(fault)
        else:
            fired += [_aimed(fault, agent, hit, history) for agent, hit in hits[place]]
    return fired


def worded(faults: Sequence[Fault], names: dict[Request, str]) -> list[Fault]:
    """Each fault that is aimed by a request's number, with what that request asks."""
    return [
        replace(fault, asks=names.get((fault.agent, fault.call or 0))) if fault.channel == MODEL else fault
        for fault in faults
    ]


def _aimed(fault: Fault, agent: str | None, hit: FaultInjected, history: History) -> Fault:
    by_number = fault.aimed_at(agent, hit.call)
    call = model_calls_by_request(history).get(hit.request)
    if call is None or not _may_race_itself(agent, history):
        return by_number
    phrase = _own_phrase(call, history)
    return replace(by_number, call=None, when=phrase, times=1) if phrase else by_number


def _may_race_itself(agent: str | None, history: History) -> bool:
    """Whether the agent's call numbers may fall otherwise another time."""
    turns = list(ObservedTurn.each(history))
    return not turns or any(event.agent == agent and turn.when for event, turn in turns)


def _own_phrase(call: ModelCall, history: History) -> str | None:
    """Text that this request is the first to have, and that only its retries and continuations have after it."""
    texts = stored_texts(history, call.request)
    rivals = []
    for other in model_calls(history):
        if other.event.agent == call.event.agent:
            other_texts = stored_texts(history, other.request)
            if other.event.seq < call.event.seq or not set(texts) <= set(other_texts):
                rivals.append(other_texts)
    phrase = telling_phrase(texts, rivals)
    return None if any(has(rival, phrase) for rival in rivals) else phrase


def _free_turns(history: History) -> Iterator[Turn]:
    by_answer = {call.answer.seq: call for call in model_calls(history) if call.answer and _client_was_there(call)}
    calls = [by_answer[seq] for seq in sorted(by_answer)]
    upcoming = defaultdict(list)
    for call in reversed(calls):
        upcoming[call.event.agent].append(stored_texts(history, call.request))
    for call in calls:
        later = upcoming[call.event.agent]
        texts = later.pop()
        yield Turn(call.event.agent or "main", when=telling_phrase(texts, later[-_RIVALS:]))


def _client_was_there(call: ModelCall) -> bool:
    return not (call.failure and (call.failure.hung_up or call.failure.fault == "kill"))
