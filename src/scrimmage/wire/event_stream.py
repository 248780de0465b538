"""AWS's binary event stream. A frame is its two lengths, a checksum, headers, a payload and another checksum."""

import re
import struct
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from zlib import crc32

from scrimmage.text.encoding import encode
from scrimmage.wire.framing import Framing
from scrimmage.wire.reading import MALFORMED, parse

_PRELUDE = 12
_CHECKSUM = 4
_STRING = 7
_FIXED_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""Of a header's value, by its type. Bytes and strings begin with their size."""


class _Frame(NamedTuple):
    start: int
    end: int
    headers: bytes
    payload: bytes


class EventStream(Framing):
    headers = {"content-type": "application/vnd.amazon.eventstream"}
    is_text = False

    def frame(self, data: bytes, name: bytes = b"") -> bytes:
        return _packed(_written_headers(b"event", name), data)

    def exception(self, name: str, message: str) -> bytes:
        return _packed(_written_headers(b"exception", name.encode()), encode({"message": message}))

    def events(self, stream: bytes) -> Iterator[Any]:
        return (parse(_json(frame)) for frame in _frames(stream))

    def whole_events(self, stream: bytes) -> bytes:
        return stream[: max((frame.end for frame in _frames(stream)), default=0)]

    def find(self, pattern: re.Pattern[bytes], stream: bytes) -> int | None:
        for frame in _frames(stream):
            try:
                if pattern.search(_json(frame)):
                    return frame.start
            except MALFORMED:
                continue
        return None

    def edited(self, stream: bytes, edit: Callable[[bytes], bytes]) -> bytes:
        return b"".join([_packed(frame.headers, edit(frame.payload)) for frame in _frames(stream)])

    def to_text(self, stream: bytes) -> bytes:
        return b"\n".join(map(encode, self.events(stream)))

    def from_text(self, text: bytes) -> bytes:
        return b"".join([self._framed(parse(line)) for line in text.split(b"\n")])

    def _framed(self, event: Any) -> bytes:
        [(name, payload)] = event.items()
        return self.frame(encode(payload), name.encode())


class Chunks(EventStream):
    """InvokeModel wraps each event of a model's own protocol in base64."""

    def frame(self, data: bytes, name: bytes = b"") -> bytes:
        return super().frame(b'{"bytes":"%s"}' % b64encode(data), b"chunk")

    def _framed(self, event: Any) -> bytes:
        return self.frame(encode(event))


EVENT_STREAM = EventStream()


def _packed(headers: bytes, payload: bytes) -> bytes:
    lengths = struct.pack(">II", _PRELUDE + len(headers) + len(payload) + _CHECKSUM, len(headers))
    frame = lengths + crc32(lengths).to_bytes(_CHECKSUM) + headers + payload
    return frame + crc32(frame).to_bytes(_CHECKSUM)


def _written_headers(kind: bytes, name: bytes) -> bytes:
    headers = {b":%s-type" % kind: name, b":content-type": b"application/json", b":message-type": kind}
    return b"".join([b"%c%s%c%s%s" % (len(k), k, _STRING, len(v).to_bytes(2), v) for k, v in headers.items()])


def _frames(stream: bytes) -> Iterator[_Frame]:
    """Up to the first that is incomplete or damaged."""
    start = 0
    while start + _PRELUDE <= len(stream):
        size, headers_size = struct.unpack_from(">II", stream, start)
        end = start + size
        if size < _PRELUDE + headers_size + _CHECKSUM or end > len(stream):
            return
        frame = stream[start : end - _CHECKSUM]
        if crc32(frame).to_bytes(_CHECKSUM) != stream[end - _CHECKSUM : end]:
            return
        yield _Frame(start, end, frame[_PRELUDE : _PRELUDE + headers_size], frame[_PRELUDE + headers_size :])
        start = end


def _read_headers(raw: bytes) -> dict[str, str]:
    headers = {}
    while raw:
        name_end = 1 + raw[0]
        start = name_end + 1
        size = _FIXED_SIZES.get(raw[name_end])
        if size is None:
            size = int.from_bytes(raw[start : start + 2])
            start += 2
        headers[raw[1:name_end].decode()] = raw[start : start + size].decode(errors="replace")
        raw = raw[start + size :]
    return headers


def _json(frame: _Frame) -> bytes:
    """An event under its name, as AWS's clients give it. A chunk is unwrapped, and an exception is an `error`."""
    headers = _read_headers(frame.headers)
    name = headers.get(":event-type")
    if name == "chunk":
        return b64decode(parse(frame.payload)["bytes"])
    if name is not None:
        return b"{%s:%s}" % (encode(name), frame.payload)
    message = headers.get(":error-message") or parse(frame.payload).get("message", "")
    return encode({"error": {"message": message}, "exception": headers.get(":exception-type")})
