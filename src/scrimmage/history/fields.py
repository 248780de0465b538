"""An event's fields, as patterns and rules name them."""

from typing import Any

from scrimmage.history.events import Event
from scrimmage.history.history import History

_SHORTEST_CUT = 200


def field_of(event: Event, name: str) -> Any:
    """A tool call's arguments count as its fields."""
    value = event.get(name)
    return event.get(f"args.{name}") if value is None else value


def request_of(history: History, event: Event) -> Event | None:
    """The `model.requested` that a reply, a refusal, a tool call or a fault belongs to."""
    seq = event.data.get("request")
    return history.at(seq) if isinstance(seq, int) else None


def whole_field(history: History, event: Event, name: str) -> Any:
    """The field, with all of its text where the event holds only the start of a prompt, a reply or a result."""
    start = field_of(event, name)
    if not isinstance(start, str) or len(start) < _SHORTEST_CUT:
        return start
    stored: list[dict[str, Any]] = []
    if (event.type, name) == ("model.replied", "text"):
        stored = [history.content(event.data.get("reply")) or {}]
    elif (event.type, name) == ("model.requested", "text"):
        stored = [message for message in history.content_list(event.data.get("messages")) if message["role"] == "user"]
    elif (event.type, name) == ("tool.returned", "result"):
        messages = _next_messages(history, event)
        stored = [message for message in messages if message.get("call_id") == event.data.get("id")]
    return max(start, stored[-1].get("text", "") if stored else "", key=len)


def _next_messages(history: History, event: Event) -> list[dict[str, Any]]:
    """A result is found in a request, and is logged just before it."""
    seq = event.seq
    while following := history.at(seq := seq + 1):
        if following.type == "model.requested":
            return history.content_list(following.data.get("messages"))
    return []
