"""The one interface of the four protocols, and which of them a path speaks."""

import json
import re
import typing
from functools import lru_cache
from importlib import import_module
from typing import Any, cast

from msgspec import DecodeError

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.reading import MALFORMED, parse, stream_data

_ENDINGS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "messages",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}


class Protocol(typing.Protocol):
    """A module. Its readers raise one of `MALFORMED`. `serial` makes a reply's ids unique."""

    NAME: str
    PROVIDER: str
    ENDING: re.Pattern[bytes]
    """Found in each event that says a stream is whole."""

    def read_prompt(self, body: bytes, path: str) -> Prompt: ...
    def read_reply(self, events: list[Any], /) -> Reply: ...
    def write_reply(self, reply: Reply, prompt: Prompt, serial: int) -> bytes: ...
    def write_stream(self, reply: Reply, prompt: Prompt, serial: int) -> bytes: ...
    def write_error(self, refusal: Refusal) -> Any: ...


def named(name: str) -> Protocol:
    return cast(Protocol, import_module(f"scrimmage.wire.{name}"))


@lru_cache(maxsize=256)
def spoken_at(path: str) -> Protocol | None:
    """By the path's end, since clients disagree on whether a base URL includes /v1."""
    path = path.replace("%3A", ":").removesuffix("/")
    name = next((name for ending, name in _ENDINGS.items() if path.endswith(ending)), None)
    return named(name) if name and "/threads/" not in path else None


def read_prompt(protocol: Protocol, body: bytes, path: str) -> Prompt:
    try:
        return protocol.read_prompt(body, path)
    except DecodeError:  # Perhaps half a surrogate pair, which a tool's output leaves where it was cut short.
        return protocol.read_prompt(encode(json.loads(body)), path)


def understand(protocol: Protocol, status: int, body: bytes) -> Reply | Refusal | None:
    """What a provider's response means; None if it is cut short or cannot be read."""
    try:
        if body.lstrip().startswith((b"{", b"[")):
            whole = parse(body)
            events, complete = whole if isinstance(whole, list) else [whole], True
        else:
            events, complete = list(stream_data(body)), bool(protocol.ENDING.search(body))
        for event in events:  # An error may also come in a stream that began with 200.
            if error := event.get("error") or (event.get("response") or {}).get("error"):
                return Refusal(status, str(error.get("message", error) if isinstance(error, dict) else error))
        if status < 300 and complete:
            return protocol.read_reply(events)
    except MALFORMED:
        pass
    return Refusal(status, body[:300].decode(errors="replace")) if status >= 300 else None


def whole_events(stream: bytes) -> bytes:
    """A stream up to the end of its last complete event."""
    ends = [place + len(blank) for blank in (b"\n\n", b"\n\r\n") if (place := stream.rfind(blank)) >= 0]
    return stream[: max(ends, default=0)]


def without_ending(protocol: Protocol, stream: bytes) -> bytes:
    """A stream's events before the first one that says it is whole."""
    ending = protocol.ENDING.search(stream)
    return whole_events(stream[: ending.start()] if ending else stream)
