"""The one interface of all protocols."""

import json
import re
import typing
from importlib import import_module
from typing import Any, cast

from msgspec import DecodeError

from scrimmage.text.encoding import encode
from scrimmage.wire.framing import NDJSON, SSE, Framing
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.reading import MALFORMED, as_list, parse, string
from scrimmage.wire.writing import Split


class Protocol(typing.Protocol):
    """A package or a module. Its readers raise one of `MALFORMED`. `serial` makes a reply's ids unique."""

    NAME: str
    PROVIDER: str
    ENDING: re.Pattern[bytes]
    """Found in each event that says a stream is whole."""
    FRAMING: Framing

    def read_prompt(self, body: bytes, path: str) -> Prompt: ...
    def read_reply(self, events: list[Any], /) -> Reply: ...
    def write_reply(self, reply: Reply, prompt: Prompt, serial: int) -> bytes: ...
    def write_stream(self, reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes: ...
    def write_error(self, refusal: Refusal) -> Any: ...
    def write_stream_error(self, refusal: Refusal, begun: bytes) -> bytes: ...
    def overflow(self, tokens: int, window: int) -> Refusal: ...


def named(name: str) -> Protocol:
    return cast(Protocol, import_module(f"scrimmage.wire.{name}"))


def framing_of(headers: dict[str, str]) -> Framing | None:
    """That of a response with these headers; None if it is no stream."""
    kind = headers.get("content-type", "").partition(";")[0].strip()
    if kind == "application/vnd.amazon.eventstream":
        from scrimmage.wire.event_stream import EVENT_STREAM

        return EVENT_STREAM
    return next((framing for framing in (SSE, NDJSON) if framing.headers["content-type"] == kind), None)


def read_prompt(protocol: Protocol, body: bytes, path: str) -> Prompt:
    try:
        return protocol.read_prompt(body, path)
    except DecodeError:  # Perhaps half a surrogate pair, which a tool's output leaves where it was cut short.
        return protocol.read_prompt(encode(json.loads(body)), path)


def understand(protocol: Protocol, status: int, body: bytes) -> Reply | Refusal | None:
    """What a provider's response means; None if it is cut short or cannot be read."""
    try:
        framing = protocol.FRAMING
        is_whole = not framing.is_stream(body)
        events = as_list(parse(body)) if is_whole else list(framing.events(body))
        for event in events:  # An error may also come in a stream that began with 200.
            message = _error_in(event, status)
            if message is not None:
                return Refusal(status, message, code=string(event.get("exception")) or None)
        if status < 300 and (is_whole or framing.find(protocol.ENDING, body) is not None):
            return protocol.read_reply(events)
    except MALFORMED:
        pass
    if status < 300:
        return None
    return Refusal(status, body[:300].decode(errors="replace"))


def _error_in(event: Any, status: int) -> str | None:
    error = event.get("error")
    if not error and isinstance(event.get("response"), dict):
        error = event["response"].get("error")
    if not error and status >= 300:
        error = event.get("message")
    if not error:
        return None
    if isinstance(error, dict):
        return str(error.get("message", error))
    return str(error)


def without_ending(protocol: Protocol, stream: bytes) -> bytes:
    """A stream's events before the first one that says it is whole."""
    framing = protocol.FRAMING
    return framing.whole_events(stream[: framing.find(protocol.ENDING, stream)])
