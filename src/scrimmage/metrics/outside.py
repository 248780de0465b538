"""The team's HTTP calls, and its calls of MCP tools."""

from collections import Counter
from typing import NamedTuple, TypedDict

from scrimmage.history import History
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.outside import Call, HttpRequested, McpCalled
from scrimmage.history.views import run_info
from scrimmage.metrics.values import Count


class Outside(TypedDict, total=False):
    """The metrics that the first release stored have none of these."""

    http_calls: Count | None
    http_failures: Count | None
    http_calls_by_host: dict[str, Count] | None
    mcp_calls: Count | None
    mcp_failures: Count | None
    mcp_calls_by_tool: dict[str, Count] | None


class _Counts(NamedTuple):
    calls: int | None = None
    failures: int | None = None
    by_target: dict[str, int] | None = None


def outside(history: History) -> Outside:
    http = _count(history, "http", HttpRequested)
    mcp = _count(history, "mcp", McpCalled)
    return {
        "http_calls": http.calls,
        "http_failures": http.failures,
        "http_calls_by_host": http.by_target,
        "mcp_calls": mcp.calls,
        "mcp_failures": mcp.failures,
        "mcp_calls_by_tool": mcp.by_target,
    }


def target_of(call: Call) -> str:
    """A host, or `server/tool`."""
    match call:
        case HttpRequested(host=host) if host:
            return host
        case McpCalled(server=server, tool=tool) if tool:
            return f"{server}/{tool}"
    return "unknown"


def _count(history: History, channel: str, kind: type[Call]) -> _Counts:
    watched = channel in (run_info(history).watched or ())
    if not watched and kind.TYPE not in history.types:
        return _Counts()
    calls = [made for made in outside_calls(history) if isinstance(made.call, kind)]
    failures = sum(made.failed for made in calls)
    by_target = Counter(target_of(made.call) for made in calls)
    return _Counts(len(calls), failures, dict(by_target))
