"""Sorts a run's calls into kinds. Calls of one kind most likely come from the same line of the team's code."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from scrimmage.exchange.arrivals import Arrival, Key, arrivals
from scrimmage.exchange.channels import CHANNELS
from scrimmage.exchange.wording import steady
from scrimmage.history import Event, History
from scrimmage.history.history import view
from scrimmage.history.payloads.exchange import ObservedTurn

_NUMBER = re.compile(r"\d+")
_OPENING_WORDS = 3
_SYSTEM_START = 200
_OURS = ("run", "chaos", "scenario")
_NO_EFFECT = ("model.", "observed.", "tool.called", "http.requested", "mcp.called", "http.failed", "mcp.failed")


class Kind(NamedTuple):
    role: str
    """The agent, without its number."""
    callee: str = ""
    """The model, the host or the tool."""
    system: str = ""
    opening: str = ""
    effects: tuple[str, ...] = ()
    """What the agent did since its last call."""
    behind: object = None
    """For a call that only a fault brings about: the kind of call at which that struck."""


class Place(NamedTuple):
    arrival: Arrival
    kind: Kind


@view
def places(history: History) -> list[Place]:
    """In the order of the history."""
    return _walk(history)[0]


@view
def rarity(history: History) -> dict[Key, float]:
    """For each call, 1 over the number that are of its kind and are followed by the same.

    The steps of a loop share one weight, and its last step has one of its own, since other code runs after that.
    """
    found, endings = _walk(history)
    by_agent: dict[str, list[Place]] = defaultdict(list)
    for place in found:
        by_agent[place.arrival.agent].append(place)
    steps: dict[Key, tuple[Kind, Kind]] = {}
    for agent, own in by_agent.items():
        steps |= {place.arrival.key: (place.kind, following.kind) for place, following in pairwise(own)}
        steps[own[-1].arrival.key] = own[-1].kind, Kind("", effects=tuple(endings[agent]))
    counts = Counter(steps.values())
    return {key: 1 / counts[step] for key, step in steps.items()}


def effect_of(event: Event) -> str | None:
    """What the event says that the team has done, if anything: run a tool, written to a server, logged a step."""
    if event.source in _OURS or event.type.startswith(_NO_EFFECT) or event.data.get("method") == "GET":
        return None
    return unnumbered(f"{event.type} {event.data.get('tool') or event.data.get('host') or ''}")


def unnumbered(text: str) -> str:
    return _NUMBER.sub("", text)


@view
def _walk(history: History) -> tuple[list[Place], dict[str, dict[str, None]]]:
    """The places, and by agent the effects that came after its last call."""
    by_seq = {arrival.event.seq: arrival for channel in CHANNELS for arrival in arrivals(history, channel)}
    found = []
    effects: dict[str, dict[str, None]] = defaultdict(dict)
    moving = ""  # Only the agent that got the last reply is at work, so an event that names none is its doing.
    for event in history:
        if event.type == ObservedTurn.TYPE:
            moving = event.agent or ""
        elif arrival := by_seq.get(event.seq):
            found.append(Place(arrival, _kind(arrival, tuple(effects.pop(arrival.agent, ())), history)))
        elif effect := effect_of(event):
            effects[event.agent or moving][effect] = None
    return found, effects


def _kind(arrival: Arrival, effects: tuple[str, ...], history: History) -> Kind:
    data = arrival.event.data
    system = history.content(data.get("system")) or ""
    return Kind(
        role=unnumbered(arrival.agent),
        callee=str(data.get("model") or arrival.action),
        system=_wording(system[:_SYSTEM_START]),
        opening=" ".join(_wording(arrival.text).split()[:_OPENING_WORDS]),
        effects=effects,
    )


@lru_cache(maxsize=10_000)
def _wording(text: str) -> str:
    return unnumbered(steady(text))
