"""How the events of a stream are set apart."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from scrimmage.wire.reading import parse, stream_data


class Framing:
    """Server-sent events, unless a subclass says otherwise."""

    headers = {"content-type": "text/event-stream"}
    is_text = True

    def is_stream(self, body: bytes) -> bool:
        """As against one JSON document."""
        return not body.lstrip().startswith((b"{", b"["))

    def frame(self, data: bytes, name: bytes = b"") -> bytes:
        if name:
            return b"event: %s\ndata: %s\n\n" % (name, data)
        return b"data: %s\n\n" % data

    def events(self, stream: bytes) -> Iterator[Any]:
        """The JSON of each. It raises one of `MALFORMED`."""
        return stream_data(stream)

    def whole_events(self, stream: bytes) -> bytes:
        """A stream up to the end of its last complete event."""
        end = 0
        for blank_line in (b"\n\n", b"\n\r\n"):
            place = stream.rfind(blank_line)
            if place >= 0:
                end = max(end, place + len(blank_line))
        return stream[:end]

    def find(self, pattern: re.Pattern[bytes], stream: bytes) -> int | None:
        """A place in the first event that has the pattern."""
        found = pattern.search(stream)
        return found.start() if found else None

    def edited(self, stream: bytes, edit: Callable[[bytes], bytes]) -> bytes:
        """Whole events, with `edit` applied to what they say."""
        return edit(stream)

    def to_text(self, stream: bytes) -> bytes:
        """A stream in the form that a cassette keeps."""
        return stream

    def from_text(self, text: bytes) -> bytes:
        """It raises one of `MALFORMED`."""
        return text


class JsonLines(Framing):
    headers = {"content-type": "application/x-ndjson"}

    def is_stream(self, body: bytes) -> bool:
        return re.search(rb"\}\r?\n\{", body) is not None

    def frame(self, data: bytes, name: bytes = b"") -> bytes:
        return data + b"\n"

    def events(self, stream: bytes) -> Iterator[Any]:
        return (parse(line) for line in stream.split(b"\n") if line.strip())

    def whole_events(self, stream: bytes) -> bytes:
        return stream[: stream.rfind(b"\n") + 1]


SSE = Framing()
NDJSON = JsonLines()
