"""The team's HTTP calls, and its calls of MCP tools. Keys are taken out of them before they are written."""

from typing import Any

from scrimmage.history.payload import Payload

_FIRST_ERROR_STATUS = 400


class Call(Payload, frozen=True, kw_only=True):
    """The event's agent is the one that caused it, and None where that cannot be told."""

    call: int
    """The agent's count of its calls on this channel, from 1."""
    text: str
    """The start of it, on one line."""
    cause: int | None = None
    """The `seq` of the `tool.called` that it was made for."""
    candidates: list[int] = []
    """With no `cause`: the tool calls that were open, if any were."""
    idempotency_key: str | None = None


class Ending(Payload, frozen=True, kw_only=True):
    request: int | None
    """The `seq` of the call."""
    latency_ms: float
    answered_by: str | None = None
    """`scenario`, `cassette`, `service`, `server` or `improvised`. None if it never arrived, and so had no effect."""
    fault: str | None = None
    """The kind of the fault that made or changed it."""

    @property
    def is_failure(self) -> bool:
        """Whether the team got an error, or lost the reply."""
        return True


class HttpRequested(Call, frozen=True, kw_only=True):
    TYPE = "http.requested"

    method: str
    host: str
    path: str
    url: str
    query: dict[str, Any] = {}
    """A name that comes twice has a list."""
    headers: dict[str, str] = {}
    body: Any = None
    """JSON and forms as data, and anything else as text. Of a long one, the start of its text."""
    content: str | None = None
    """For a long body, the content id of all of it."""


class HttpReplied(Ending, frozen=True, kw_only=True):
    TYPE = "http.replied"

    method: str
    host: str
    path: str
    status: int
    size: int
    """Of the body, in bytes."""
    retry_after: float | None = None
    body: Any = None
    """As in `http.requested`."""
    content: str | None = None

    @property
    def is_failure(self) -> bool:
        return self.status >= _FIRST_ERROR_STATUS


class HttpFailed(Ending, frozen=True, kw_only=True):
    """The team got no whole reply."""

    TYPE = "http.failed"

    method: str
    host: str
    path: str
    message: str
    hung_up: bool = False


class McpCalled(Call, frozen=True, kw_only=True):
    TYPE = "mcp.called"

    server: str
    tool: str
    args: Any


class McpReturned(Ending, frozen=True, kw_only=True):
    TYPE = "mcp.returned"

    server: str
    tool: str
    result: str
    """The start of its text."""
    is_error: bool
    content: str | None = None
    """For a long result, the content id of all of its text."""

    @property
    def is_failure(self) -> bool:
        return self.is_error


class McpFailed(Ending, frozen=True, kw_only=True):
    """The team got an error of the protocol, or nothing, in place of a result."""

    TYPE = "mcp.failed"

    server: str
    tool: str
    message: str
    hung_up: bool = False


KINDS: tuple[type[Call | Ending], ...] = (HttpRequested, HttpReplied, HttpFailed, McpCalled, McpReturned, McpFailed)
