"""The view of HTTP and MCP calls, each with what came of it."""

from msgspec import Struct

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.payload import in_order
from scrimmage.history.payloads.outside import KINDS, Call, Ending, HttpReplied

_NOTHING_DONE = {307, 308, *range(400, 500)}


class OutsideCall(Struct, gc=False):
    event: Event
    call: Call
    """An `HttpRequested` or an `McpCalled`."""
    answer: Event | None = None
    """The event of `ending`. Both are None if the run ended first."""
    ending: Ending | None = None

    @property
    def failed(self) -> bool:
        return self.ending is not None and self.ending.is_failure

    @property
    def was_intercepted(self) -> bool:
        """Whether a fault kept it from its server, so that it had no effect."""
        return self.ending is not None and self.ending.fault is not None and self.ending.answered_by is None

    @property
    def was_turned_away(self) -> bool:
        """Whether its server said that it did nothing. A 5xx does not say that."""
        return isinstance(self.ending, HttpReplied) and self.ending.status in _NOTHING_DONE


@view
def outside_calls(history: History) -> list[OutsideCall]:
    """In the order in which they were made."""
    calls: dict[int | None, OutsideCall] = {}
    for event, payload in in_order(history, *KINDS):
        if isinstance(payload, Call):
            calls[event.seq] = OutsideCall(event, payload)
        elif isinstance(payload, Ending) and payload.request in calls:
            calls[payload.request].answer = event
            calls[payload.request].ending = payload
    return list(calls.values())


@view
def without_effect(history: History) -> set[int]:
    """The `seq` of each event of a call that never arrived, was turned away, or repeats an idempotency key."""
    idle = set()
    arrived = set()
    for one in outside_calls(history):
        key = one.call.idempotency_key, *map(one.event.get, ("method", "host", "path", "server", "tool"))
        if one.was_intercepted or one.was_turned_away or (one.call.idempotency_key and key in arrived):
            idle |= {event.seq for event in (one.event, one.answer) if event}
        else:
            arrived.add(key)
    return idle
