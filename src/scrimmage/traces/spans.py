"""A span, whichever exporter wrote it."""

import base64
import binascii
import re
from math import isfinite
from typing import Any

from msgspec import Struct

from scrimmage.text.times import nanoseconds_in_unit, parse_iso
from scrimmage.traces.attributes import first, flattened, text_at

_USUAL_LIMIT = 128
"""Of attributes. Not every exporter says how many were dropped."""


class NotATrace(Exception):
    """Says why, to follow the name of a file or a request."""


class SpanEvent(Struct, gc=False):
    name: str
    time: int
    attributes: dict[str, Any]


class Span(Struct, gc=False):
    trace: str
    id: str
    parent: str | None
    name: str
    start: int
    """Nanoseconds since 1970."""
    end: int
    attributes: dict[str, Any]
    error: str | None = None
    events: list[SpanEvent] = []
    library: str = ""
    """The instrumentation that made it, if the file says."""
    is_cut: bool = False
    """It has lost attributes to a limit."""


def read_span(raw: dict[str, Any], library: str = "") -> Span:
    """Exporters agree on what a span has, and differ in how they spell each part."""
    fields = _folded(_without_columns(raw))
    context = _folded(fields.get("context"))
    parent = _folded(fields.get("parent"))
    id = _id(fields.get("spanid", context.get("spanid", fields.get("id"))), 8)
    if id is None:
        raise NotATrace("a span has no id")
    references = [_folded(reference) for reference in _list(fields.get("references"))]
    parents = [fields.get("parentspanid"), fields.get("parentid"), parent.get("spanid")]
    parents += [reference.get("spanid") for reference in references]
    attributes = read_attributes(fields.get("attributes", fields.get("tags")))
    if fields.get("spankind") in ("LLM", "TOOL", "AGENT", "CHAIN"):  # Phoenix takes it out of the attributes.
        attributes.setdefault("openinference.span.kind", fields["spankind"])
    start, end = _times(fields, id)
    events = [_event(event, start) for key in ("events", "spanevents", "logs") for event in _list(fields.get(key))]
    return Span(
        trace=_id(fields.get("traceid", context.get("traceid")), 16) or "",
        id=id,
        parent=next(filter(None, (_id(each, 8) for each in parents)), None),
        name=str(fields.get("name", fields.get("operationname", ""))),
        start=start,
        end=max(start, end),
        attributes=attributes,
        error=_error(fields, attributes, events),
        events=events,
        library=library_in(raw) or text_at(attributes, "otel.scope.name", "otel.library.name") or library,
        is_cut=bool(fields.get("droppedattributescount")) or len(attributes) == _USUAL_LIMIT,
    )


def library_in(raw: dict[str, Any]) -> str:
    """That of a span, or of a list of spans."""
    return text_at(first(_folded(raw), "scope", "instrumentationscope", "instrumentationlibrary"), "name")


def read_attributes(raw: Any) -> dict[str, Any]:
    """From a plain map, from OTLP's typed pairs, or from Jaeger's tags."""
    if isinstance(raw, dict):
        return flattened(raw)
    return {
        str(pair["key"]): _value(pair.get("value")) for pair in _list(raw) if isinstance(pair, dict) and "key" in pair
    }


def fold(key: object) -> str:
    """One spelling for spanId, spanID and span_id."""
    return str(key).replace("_", "").lower()


def _without_columns(raw: dict[str, Any]) -> dict[str, Any]:
    """A row of a table has keys such as `context.span_id` and `attributes.llm.model_name`."""
    span = dict(raw)
    for group in ("context", "attributes"):
        columns = {key[len(group) + 1 :]: value for key, value in raw.items() if key.startswith(f"{group}.")}
        if columns:
            span[group] = columns
    return span


def _folded(raw: Any) -> dict[str, Any]:
    if not isinstance(raw, dict):
        return {}
    return {fold(key): value for key, value in raw.items() if value is not None}


def _list(raw: Any) -> list[Any]:
    return raw if isinstance(raw, list) else []


def _value(raw: Any) -> Any:
    if not isinstance(raw, dict):
        return raw
    for kind, value in _folded(raw).items():
        if kind == "arrayvalue":
            return [_value(item) for item in _list(_folded(value).get("values"))]
        if kind == "kvlistvalue":
            return read_attributes(_list(_folded(value).get("values")))
        if kind == "intvalue" and re.fullmatch(r"-?\d{1,20}", str(value)):  # JSON has no 64-bit numbers.
            return int(value)
        if kind.endswith("value"):
            return value
    return None


def _id(raw: Any, size: int) -> str | None:
    """Lower-case hex, from hex, base64 or a number. An id in any other form stays as it is."""
    if isinstance(raw, int):
        raw = f"{raw:0{size * 2}x}"
    text = str(raw or "")
    digits = text.removeprefix("0x")  # Base64 may begin so too.
    if re.fullmatch(r"[0-9a-fA-F]*", digits):
        return digits.lower().zfill(size * 2) if digits.strip("0") else None
    try:
        decoded = base64.b64decode(text.replace("-", "+").replace("_", "/"), validate=True)  # Either alphabet.
    except (binascii.Error, ValueError):
        return text
    if len(decoded) != size:
        return text
    return decoded.hex() if any(decoded) else None


def _times(fields: dict[str, Any], id: str) -> tuple[int, int]:
    if "starttimeunixnano" in fields:
        start = _moment(fields["starttimeunixnano"], id, 1)
        return start, _moment(fields.get("endtimeunixnano", start), id, 1)
    if "starttime" not in fields and "timestamp" not in fields:
        raise NotATrace(f"span {id} has no start time")
    start = _moment(fields.get("starttime", fields.get("timestamp")), id)
    if "endtime" in fields:
        return start, _moment(fields["endtime"], id)
    return start, start + _moment(fields.get("duration", 0), id, 1000)  # Jaeger and Zipkin count microseconds.


def _moment(raw: Any, id: str, unit: int | None = None) -> int:
    """Nanoseconds. `unit` says how many of them a number counts in; without it, the number's size tells."""
    try:
        value: float
        if isinstance(raw, str) and not re.fullmatch(r"[\d.]+(e\+?\d+)?", raw):
            value = round(parse_iso(raw).timestamp() * 1e6)
            unit = 1000
        elif isinstance(raw, int) or str(raw).isdigit():  # A float would lose the last digits.
            value = int(raw)
        else:
            value = float(raw)
        unit = unit or nanoseconds_in_unit(value)
        if isfinite(value) and 0 <= value * unit < 2**63:
            return round(value * unit)
    except (TypeError, ValueError, OverflowError):
        pass
    raise NotATrace(f"span {id} has the time {str(raw)[:40]!r}, which is neither a Unix time nor ISO 8601")


def _error(fields: dict[str, Any], attributes: dict[str, Any], events: list[SpanEvent]) -> str | None:
    status = _folded(fields.get("status"))
    code = status.get("code", status.get("statuscode", fields.get("statuscode", attributes.get("otel.status_code"))))
    if code == 2 or str(code).upper().endswith("ERROR") or attributes.get("error") in (True, "true"):
        raised = [event.attributes for event in events if event.name == "exception"]
        if raised and (message := first(raised[-1], "exception.message")):  # A status may hold a whole traceback.
            kind = text_at(raised[-1], "exception.type").rpartition(".")[2]
            return f"{kind}: {message}" if kind else str(message)
        said = first(status, "message", "description") or first(fields, "statusmessage")
        return str(said or first(attributes, "otel.status_description", "error.type") or "error")
    return None


def _event(raw: Any, start: int) -> SpanEvent:
    fields = _folded(raw)
    attributes = read_attributes(fields.get("attributes", fields.get("fields")))
    try:
        if "timeunixnano" in fields:
            time = _moment(fields["timeunixnano"], "", 1)
        else:
            time = _moment(fields.get("timestamp"), "")
    except NotATrace:
        time = start
    return SpanEvent(str(fields.get("name", fields.get("eventname", attributes.get("event", "")))), time, attributes)
