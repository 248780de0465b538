"""Finds the spans in a trace file or an OTLP request."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

from scrimmage.text.decoding import decode_text
from scrimmage.traces.spans import NotATrace, Span, fold, library_in, read_span

LIMIT = 256 * 2**20
"""The most bytes that are read, once unpacked."""

_HOLDERS = {
    "resourcespans",
    "batches",
    "scopespans",
    "instrumentationlibraryspans",
    "spans",
    "data",
    "trace",
    "traces",
    "result",
}
"""The keys under which OTLP, Tempo, Jaeger and plain dumps keep what is further down."""
_SIGNS_OF_A_SPAN = ({"spanid"}, {"context.spanid"}, {"context", "starttime"}, {"traceid", "id"})
_SPACE = re.compile(r"\s*")


def read_spans(raw: bytes) -> list[Span]:
    """The spans in JSON, JSON lines or OTLP protobuf, gzipped or not. Raises `NotATrace`."""
    if raw.startswith(b"\x1f\x8b"):
        raw = unpack(raw)
    try:
        text = decode_text(raw).lstrip()
    except UnicodeDecodeError as error:
        text = ""
        why = f"it is not Unicode text (byte {error.start} is 0x{raw[error.start]:02x}), nor OTLP protobuf"
    else:
        why = f"it starts with {text[:16]!r}, so it is neither JSON nor OTLP protobuf"
        if not text:
            why = "it is empty"
    if text.startswith(("{", "[")):
        try:
            return from_json(text)
        except NotATrace as error:  # Protobuf can start with the bytes of "\n{".
            why = str(error)
    try:
        if spans := from_protobuf(raw):
            return spans
    except NotATrace:
        pass
    raise NotATrace(why)


def unpack(raw: bytes, limit: int = LIMIT) -> bytes:
    """Undoes gzip or deflate."""
    whole = b""
    while raw:  # A gzip file may be several, joined.
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
        try:
            whole += unpacker.decompress(raw, limit + 1 - len(whole))
        except zlib.error as error:
            raise NotATrace(f"it cannot be unpacked: {error}") from None
        if len(whole) > limit:
            raise NotATrace(f"it unpacks to more than {limit // 2**20} MiB")
        if not unpacker.eof:
            raise NotATrace("it cannot be unpacked: it is cut short")
        raw = unpacker.unused_data
    return whole


def from_json(text: str) -> list[Span]:
    """One document, or several in a row, as the collector's file exporter and the console exporter write them."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)
    spans: list[Span] = []
    at = _skip(text, 0)
    try:
        while at < len(text):
            document, at = decoder.raw_decode(text, at)
            spans += _find(document)
            at = _skip(text, at)
    except json.JSONDecodeError as error:
        raise NotATrace(f"its JSON breaks at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise NotATrace("its JSON is nested too deeply") from None
    except ValueError as error:
        raise NotATrace(f"its JSON cannot be read: {error}") from None
    return spans


def from_protobuf(raw: bytes) -> list[Span]:
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        # It has the fields of ExportTraceServiceRequest, and is the one meant for files.
        return list(_find(MessageToDict(TracesData.FromString(raw))))
    except DecodeError:
        raise NotATrace("it is not OTLP protobuf") from None


def _skip(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _find(node: Any, library: str = "") -> Iterator[Span]:
    if isinstance(node, list):
        for item in node:
            yield from _find(item, library)
    elif isinstance(node, dict):
        keys = {fold(key): key for key in node}
        if any(signs <= keys.keys() for signs in _SIGNS_OF_A_SPAN):
            yield read_span(node, library)
        else:
            for name, key in keys.items():
                if name in _HOLDERS:
                    yield from _find(node[key], library_in(node) or library)
