"""Finds the calls and faults of one run in another run of the same team, where they have other numbers."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from scrimmage.exchange.arrivals import Arrival, held_arrivals
from scrimmage.history import Event, History
from scrimmage.history.payloads.exchange import FaultInjected

T = TypeVar("T")


def counterparts(history: History, other: History) -> dict[int, int]:
    """For the `seq` of each request, reply and fault, that of the same one in `other`, if it has it."""
    found = {}
    arrivals = held_arrivals(history), held_arrivals(other)
    for ours, theirs in _paired(*arrivals, lambda arrival: arrival.identity, _opening, lambda arrival: arrival.key):
        found[ours.event.seq] = theirs.event.seq
        if ours.outcome and theirs.outcome:
            found[ours.outcome.seq] = theirs.outcome.seq
    faults = history.of(FaultInjected.TYPE), other.of(FaultInjected.TYPE)
    return found | {ours.seq: theirs.seq for ours, theirs in _paired(*faults, _kind)}


def _opening(arrival: Arrival) -> Hashable:
    """Later in a prompt there may be a path or a time, which is new in every run."""
    return arrival.channel.name, arrival.agent, arrival.action, arrival.text


def _kind(fault: Event) -> Hashable:
    return fault.agent, fault.get("do")


def _paired(ours: Sequence[T], theirs: Sequence[T], *keys: Callable[[T], Hashable]) -> list[tuple[T, T]]:
    """The nth with a key goes with the other's nth. Those that one key leaves over are tried with the next."""
    partners: dict[int, int] = {}
    for key in keys:
        taken = set(partners.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for place, item in enumerate(theirs):
            if place not in taken:
                free[key(item)].append(place)
        for place, item in enumerate(ours):
            if place not in partners and free[key(item)]:
                partners[place] = free[key(item)].popleft()
    return [(ours[one], theirs[other]) for one, other in partners.items()]
