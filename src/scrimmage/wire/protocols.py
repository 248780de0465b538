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
from scrimmage.wire.reading import MALFORMED, as_list, parse, stream_data
from scrimmage.wire.writing import Split

_ENDINGS = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/messages": "messages",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}


class Protocol(typing.Protocol):
    """A package. Its readers raise one of `MALFORMED`. `serial` makes a reply's ids unique."""

    NAME: str
    PROVIDER: str
    ENDING: re.Pattern[bytes]
    """Found in each event that says a stream is whole."""

    def read_prompt(self, body: bytes, path: str) -> Prompt: ...
    def read_reply(self, events: list[Any], /) -> Reply: ...
    def write_reply(self, reply: Reply, prompt: Prompt, serial: int) -> bytes: ...
    def write_stream(self, reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes: ...
    def write_error(self, refusal: Refusal) -> Any: ...
    def write_stream_error(self, refusal: Refusal) -> bytes: ...
    def overflow(self, tokens: int, window: int) -> Refusal: ...


def named(name: str) -> Protocol:
    return cast(Protocol, import_module(f"scrimmage.wire.{name}"))


@lru_cache(maxsize=256)
def spoken_at(path: str) -> Protocol | None:
    """By the path's end, since clients disagree on whether a base URL includes /v1."""
    path = path.replace("%3A", ":").removesuffix("/")
    if "/threads/" in path:  # The Assistants API has /messages too.
        return None
    for ending, name in _ENDINGS.items():
        if path.endswith(ending):
            return named(name)
    return None


def read_prompt(protocol: Protocol, body: bytes, path: str) -> Prompt:
    try:
        return protocol.read_prompt(body, path)
    except DecodeError:  # Perhaps half a surrogate pair, which a tool's output leaves where it was cut short.
        return protocol.read_prompt(encode(json.loads(body)), path)


def understand(protocol: Protocol, status: int, body: bytes) -> Reply | Refusal | None:
    """What a provider's response means; None if it is cut short or cannot be read."""
    try:
        is_whole = body.lstrip().startswith((b"{", b"["))
        events = as_list(parse(body)) if is_whole else list(stream_data(body))
        for event in events:  # An error may also come in a stream that began with 200.
            message = _error_in(event)
            if message is not None:
                return Refusal(status, message)
        if status < 300 and (is_whole or protocol.ENDING.search(body)):
            return protocol.read_reply(events)
    except MALFORMED:
        pass
    if status < 300:
        return None
    return Refusal(status, body[:300].decode(errors="replace"))


def _error_in(event: Any) -> str | None:
    error = event.get("error") or (event.get("response") or {}).get("error")
    if not error:
        return None
    if isinstance(error, dict):
        return str(error.get("message", error))
    return str(error)


def whole_events(stream: bytes) -> bytes:
    """A stream up to the end of its last complete event."""
    end = 0
    for blank_line in (b"\n\n", b"\n\r\n"):
        place = stream.rfind(blank_line)
        if place >= 0:
            end = max(end, place + len(blank_line))
    return stream[:end]


def without_ending(protocol: Protocol, stream: bytes) -> bytes:
    """A stream's events before the first one that says it is whole."""
    ending = protocol.ENDING.search(stream)
    return whole_events(stream[: ending.start()] if ending else stream)
