"""What makes a stored run happen again: its order, and its faults as they fell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from scrimmage.exchange.arrivals import Arrival, Key, arrivals, held_arrivals
from scrimmage.exchange.channels import CHANNELS, MODEL
from scrimmage.exchange.faults.aiming import aimed_at, fitted, struck_by
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.wording import FREE_RIVALS, has, telling_phrase
from scrimmage.history import History
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.history.payloads.run import RunStarted
from scrimmage.search.trail import Trail


def order_of(history: History) -> Order:
    """The whole order of a run, whether it was held to one or ran free."""
    trail = Trail.of(history)
    turns = trail.turns() if trail.passages else list(_free_turns(history))
    outcomes = [type for channel in CHANNELS for type in channel.outcomes]
    moments = [event.t for event in history.of(RunStarted.TYPE, ObservedTurn.TYPE, *outcomes)]
    longest_gap = max((later - earlier for earlier, later in pairwise(moments)), default=0)
    return Order(turns, max(Order().max_hold, round(longest_gap * 1.5, 1)), whole=True)


def faults_as_fired(faults: Sequence[Fault], history: History) -> list[Fault]:
    """The faults with luck taken out: each hit is aimed at its request, and what never fired is left out."""
    hits: dict[int | None, list[tuple[str | None, int | None]]] = defaultdict(list)
    for event, hit in FaultInjected.each(history):
        aim = event.agent, hit.since or hit.call
        if hit.since is None or aim not in hits[hit.fault]:  # One that lasts is aimed only where it began.
            hits[hit.fault].append(aim)
    fired = []
    for place, fault in enumerate(faults):
        if not hits[place]:
            continue
        if fault.follows_events or (len(hits[place]) > 1 and not fault.chance):
            fired.append(fault)
        else:
            fired += [_aimed(fault, agent, call, history) for agent, call in hits[place]]
    return fired


def worded(faults: Sequence[Fault], history: History, names: dict[Key, str]) -> list[Fault]:
    """Each fault that is aimed by a request's number, with what that request asks."""
    struck = [struck_by(fault, history) for fault in faults]
    return [replace(fault, asks=names.get(one.key) if one else None) for fault, one in zip(faults, struck, strict=True)]


def by_phrase(fault: Fault, history: History) -> Fault:
    """Aimed by its request's own words if there are any, since a fix may change the numbers of the requests."""
    struck = struck_by(fault, history) if fault.channel == MODEL else None
    if struck is None:
        return fault
    own = [arrival for arrival in arrivals(history, MODEL) if arrival.agent == struck.agent]
    phrase = _own_phrase(struck, own, history)
    return replace(fault, call=None, when=phrase, times=fault.times or 1) if phrase else fault


def _aimed(fault: Fault, agent: str | None, call: int | None, history: History) -> Fault:
    own = [arrival for arrival in arrivals(history, fault.channel) if arrival.agent == (agent or "")]
    struck = next((arrival for arrival in own if arrival.number == call), None)
    if struck is None:
        return fault.aimed_at(agent, call)
    by_number = aimed_at(fault, struck, history)
    if not fault.channel.outcomes or not _may_race_itself(agent, history):
        return by_number
    if fault.channel.is_outside:
        own = fitted(by_number, history)
    phrase = _own_phrase(struck, own, history)
    return replace(by_number, call=None, when=phrase, times=1) if phrase else by_number


def _may_race_itself(agent: str | None, history: History) -> bool:
    """Whether the agent's call numbers may fall otherwise another time."""
    turns = list(ObservedTurn.each(history))
    return not turns or any(event.agent == agent and turn.when for event, turn in turns)


def _own_phrase(request: Arrival, own: list[Arrival], history: History) -> str | None:
    """Text that this request is the first to have, and that only its retries and continuations have after it."""
    texts = request.texts(history)
    rivals = []
    for other in own:
        other_texts = other.texts(history)
        if other.event.seq < request.event.seq or not set(texts) <= set(other_texts):
            rivals.append(other_texts)
    phrase = telling_phrase(texts, rivals)
    return None if any(has(rival, phrase) for rival in rivals) else phrase


def _free_turns(history: History) -> Iterator[Turn]:
    by_outcome = {one.outcome.seq: one for one in held_arrivals(history) if one.outcome and _client_was_there(one)}
    in_order = [by_outcome[seq] for seq in sorted(by_outcome)]
    upcoming = defaultdict(list)
    for arrival in reversed(in_order):
        upcoming[arrival.channel, arrival.agent].append(arrival.texts(history))
    for arrival in in_order:
        later = upcoming[arrival.channel, arrival.agent]
        texts = later.pop()
        phrase = telling_phrase(texts, later[-FREE_RIVALS:])
        yield Turn.on(arrival.channel.name, arrival.agent, arrival.action, when=phrase)


def _client_was_there(arrival: Arrival) -> bool:
    killed = arrival.outcome is not None and arrival.outcome.get("fault") == "kill"
    return not (killed or arrival.hung_up)
