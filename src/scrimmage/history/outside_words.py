"""HTTP and MCP calls in words. Reports, terminals and exported spans all tell of them alike."""

from urllib.parse import urlencode

from scrimmage.history.events import Event
from scrimmage.history.history import History
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.history.payloads.outside import (
    KINDS,
    Call,
    Ending,
    HttpFailed,
    HttpReplied,
    HttpRequested,
    McpCalled,
    McpFailed,
    McpReturned,
)
from scrimmage.text.json_text import as_text
from scrimmage.text.words import listing

_BY_TYPE = {kind.TYPE: kind for kind in KINDS}


def is_outside(event: Event) -> bool:
    """A team's own log may use the same types, with other fields and no word on their cause."""
    return event.source == "outside" and event.type in _BY_TYPE


def payload_of(event: Event) -> Call | Ending:
    return _BY_TYPE[event.type].of(event)


def subject(payload: Call | Ending) -> str:
    """What was called: `POST pay.test/charges`, or `files/read_file`."""
    if isinstance(payload, HttpRequested | HttpReplied | HttpFailed):
        return f"{payload.method} {payload.host}{payload.path}"
    assert isinstance(payload, McpCalled | McpReturned | McpFailed)
    return f"{payload.server}/{payload.tool}"


def full_url(request: HttpRequested) -> str:
    if not request.query:
        return request.url
    return f"{request.url}?{urlencode(request.query, doseq=True)}"


def carried(payload: Call | Ending) -> str:
    """What was sent or what came back, as far as the event holds it."""
    values = []
    match payload:
        case HttpRequested():
            values = [payload.query, payload.body]
        case HttpReplied():
            values = [payload.body]
        case McpCalled():
            values = [payload.args]
        case McpReturned():
            values = [payload.result]
    return " ".join(as_text(value) for value in values if value not in (None, "", {}))


def credit(call: Call, history: History | None = None) -> str:
    """The tool call that it was made for. With the history, the tool is named too."""
    if call.cause is not None:
        return f"for {_tool_call(call.cause, history)}"
    if call.candidates:
        open_calls = [_tool_call(seq, history) for seq in call.candidates]
        return f"cause unknown, during {listing(open_calls, named=3)}"
    return "no tool call was open"


def outcome(ending: Ending) -> str:
    """What the team got."""
    match ending:
        case HttpReplied():
            return str(ending.status)
        case McpReturned():
            return "tool error" if ending.is_error else "result"
        case Ending(fault="lost_reply") if ending.answered_by:
            return "it happened, and the team never heard so"
        case HttpFailed(hung_up=True) | McpFailed(hung_up=True):
            return "the client hung up"
    assert isinstance(ending, HttpFailed | McpFailed)
    return ending.message or "no reply"


def circumstances(ending: Ending) -> str:
    """The fault, and whether the call can have had an effect. Empty for a call that was simply answered."""
    notes = []
    if ending.fault:
        notes.append(f"fault: {ending.fault}")
    if ending.answered_by is None:
        notes.append("it never reached its server")
    elif isinstance(ending, HttpFailed | McpFailed) and ending.fault != "lost_reply":
        notes.append("it did reach its server")
    return "; ".join(notes)


def fate(ending: Ending) -> str:
    """`outcome` and `circumstances` together."""
    notes = circumstances(ending)
    return f"{outcome(ending)} ({notes})" if notes else outcome(ending)


def _tool_call(seq: int, history: History | None) -> str:
    event = history.at(seq) if history else None
    if event is None:
        return f"#{seq}"
    return f"#{seq} {ToolCalled.of(event).tool}"
