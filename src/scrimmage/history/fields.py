"""An event's fields, as patterns and rules name them."""

from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from scrimmage.history.events import Event
from scrimmage.history.history import History
from scrimmage.history.payloads.models import ModelReplied, ModelRequested, ToolReturned

_SHORTEST_CUT = 200


def field_of(event: Event, name: str) -> Any:
    """A tool call's arguments count as its fields."""
    value = event.get(name)
    return event.get(f"args.{name}") if value is None else value


def fields_of(events: list[Event], name: str) -> list[Any]:
    """`field_of` for each of many events."""
    if name in ("agent", "task"):  # Most patterns go by these, and most events have them.
        values = list(map(attrgetter(name), events))
        if all(values):
            return values
    return [field_of(event, name) for event in events]


def with_whole_body(history: History, event: Event) -> Event:
    """The event of an outside call holds only the start of a long body or result."""
    if event.source != "outside" or not event.get("content"):
        return event
    field = "result" if "result" in event.data else "body"
    return replace(event, data=event.data | {field: history.content(event.get("content"))})


def whole_field(history: History, event: Event, name: str) -> Any:
    """The field, with all of its text where the event holds only the start of a prompt, a reply or a result."""
    if event.source == "outside" and name.partition(".")[0] in ("body", "result"):
        event = with_whole_body(history, event)
    start = field_of(event, name)
    if not isinstance(start, str) or len(start) < _SHORTEST_CUT:
        return start
    return max(start, _stored_message(history, event, name).get("text", ""), key=len)


def _stored_message(history: History, event: Event, name: str) -> dict[str, Any]:
    """The message whose text this field holds the start of; empty if there is none."""
    match event.type, name:
        case ModelReplied.TYPE, "text":
            return history.content(ModelReplied.of(event).reply) or {}
        case ModelRequested.TYPE, "text":
            messages = history.content_list(ModelRequested.of(event).messages)
            fitting = [message for message in messages if message["role"] == "user"]
        case ToolReturned.TYPE, "result":
            id = ToolReturned.of(event).id
            fitting = [message for message in _next_messages(history, event) if message.get("call_id") == id]
        case _:
            return {}
    return fitting[-1] if fitting else {}


def _next_messages(history: History, event: Event) -> list[dict[str, Any]]:
    """A result is found in a request, and is logged just before it."""
    following = history.at(event.seq + 1)
    while following and following.type != ModelRequested.TYPE:
        following = history.at(following.seq + 1)
    if following is None:
        return []
    return history.content_list(ModelRequested.of(following).messages)
