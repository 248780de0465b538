"""Quadracode's names for events that metrics count, and its names for their fields."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from scrimmage.history import Event, History
from scrimmage.history.payloads.work import StateChanged
from scrimmage.metrics.counts import CHECKPOINTED, CURATED, LEDGER_APPENDED, OVERFLOWED, SCORED, SNAPSHOTTED

_REFUSED_MOVE = "prp_invalid_transition"
_AFTER_TURN = "post_process"
_BEFORE_TURN = "pre_process"

OUR_NAMES = {
    "curation": CURATED,
    "checkpoint": CHECKPOINTED,
    "workspace_snapshot": SNAPSHOTTED,
    "refinement_ledger_proposed": LEDGER_APPENDED,
    "prp_transition": StateChanged.TYPE,
    _REFUSED_MOVE: StateChanged.TYPE,
    _AFTER_TURN: SCORED,
    _BEFORE_TURN: SCORED,
}

_MOST_PER_RECORD = 8
"""How far from an event the others that were made of the same record are looked for."""


def translated(history: History) -> History:
    """The history for counting. What a mapping has given both its names is there once."""
    ours = {type: OUR_NAMES[type.lower()] for type in history.types if type.lower() in OUR_NAMES}
    if any(type.lower() == _AFTER_TURN for type in ours):  # A turn has one score.
        ours = {type: name for type, name in ours.items() if type.lower() != _BEFORE_TURN}
    if not ours and not any("to_state" in move.data for move in history.of(StateChanged.TYPE)):
        return history
    return History(_events(history, ours))


def _events(history: History, ours: dict[str, str]) -> Iterator[Event]:
    for event in history:
        type = ours.get(event.type, event.type)
        if type != event.type and _has_twin(history, event, type):
            continue
        if type == StateChanged.TYPE:
            yield replace(event, type=type, data=_move(event))
        elif type == event.type:
            yield event
        else:
            yield replace(event, type=type, data={"score": _field(event, "quality_score")} | event.data)
        if type == CURATED and _field(event, "reason") == "overflow_control":
            yield replace(event, type=OVERFLOWED)


def _move(event: Event) -> dict[str, Any]:
    data = dict(event.data)
    for ours, theirs in (("from", "from_state"), ("to", "to_state"), ("valid", "applied")):
        if data.get(ours) is None:
            data[ours] = _field(event, theirs)
    data["exhaustion_mode"] = _field(event, "exhaustion_mode")
    if event.type.lower() == _REFUSED_MOVE:
        data["valid"] = False
    return data


def _field(event: Event, name: str) -> Any:
    """A file's line keeps its `payload` whole, where a stream's entry has it spread."""
    value = event.get(name)
    return event.get(f"payload.{name}") if value is None else value


def _has_twin(history: History, event: Event, type: str) -> bool:
    """Whether its record also became an event of this type. Those of one record follow each other."""
    for step in (-1, 1):
        for distance in range(1, _MOST_PER_RECORD):
            other = history.at(event.seq + step * distance)
            if other is None or _record_of(other) != _record_of(event):
                break
            if other.type == type:
                return True
    return False


def _record_of(event: Event) -> object:
    if event.source == "redis" and event.get("entry"):
        return event.get("stream"), event.get("entry")
    return event.source, event.agent, event.task, event.data
