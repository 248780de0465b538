"""HTTP and MCP calls by OpenTelemetry's conventions for the client's span of each."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrimmage.history import History
from scrimmage.history.outside import OutsideCall
from scrimmage.history.outside_words import credit, fate, full_url
from scrimmage.history.payloads.outside import HttpReplied, HttpRequested, McpCalled, McpReturned
from scrimmage.traces.conventions import MCP_SERVER
from scrimmage.web.messages import USUAL_PORTS

_METHODS = ("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE")


class ClientSpan(NamedTuple):
    name: str
    attributes: dict[str, Any]
    error: str | None


def client_span(made: OutsideCall, history: History) -> ClientSpan:
    if isinstance(made.call, HttpRequested):
        name, about = _http(made.call, made)
    else:
        assert isinstance(made.call, McpCalled)
        name, about = _mcp(made.call, made, history)
    about["scrimmage.cause"] = credit(made.call, history)
    if made.ending is None:
        return ClientSpan(name, about | {"error.type": "_OTHER"}, "no reply")
    about["scrimmage.answered_by"] = made.ending.answered_by
    about["scrimmage.fault"] = made.ending.fault
    if made.failed:
        return ClientSpan(name, about | {"error.type": _error_type(made)}, fate(made.ending))
    return ClientSpan(name, about, None)


def _http(request: HttpRequested, made: OutsideCall) -> tuple[str, dict[str, Any]]:
    name = request.method
    about: dict[str, Any] = {
        "http.request.method": request.method,
        "server.address": request.host,
        "server.port": _port(request.url),
        "url.full": full_url(request),
    }
    if request.method not in _METHODS:
        name = "HTTP"
        about["http.request.method"] = "_OTHER"
        about["http.request.method_original"] = request.method
    if isinstance(made.ending, HttpReplied):
        about["http.response.status_code"] = made.ending.status
        about["http.response.body.size"] = made.ending.size
    return name, about


def _mcp(call: McpCalled, made: OutsideCall, history: History) -> tuple[str, dict[str, Any]]:
    about = {
        "mcp.method.name": "tools/call",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.arguments": call.args,
        MCP_SERVER: call.server,
    }
    if isinstance(made.ending, McpReturned):
        about["gen_ai.tool.call.result"] = history.content(made.ending.content) or made.ending.result
    return f"tools/call {call.tool}", about


def _error_type(made: OutsideCall) -> str:
    match made.ending:
        case HttpReplied(status=status):
            return str(status)
        case McpReturned():
            return "tool_error"
    return "_OTHER"


def _port(url: str) -> int | None:
    try:
        parts = urlsplit(url)
        return parts.port or USUAL_PORTS.get(parts.scheme)
    except ValueError:  # The mark of a redacted secret may stand anywhere in it.
        return None
