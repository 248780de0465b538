"""Model calls and tool calls, as the gateway or a trace saw them."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from scrimmage.history.payload import Payload


class ModelRequested(Payload, frozen=True):
    TYPE = "model.requested"

    call: int
    """The agent's count of its requests, from 1."""
    protocol: str
    model: str
    stream: bool
    lane: str
    conversation: str | None
    text: str
    """The start of the latest user text."""
    system: str | None
    """A content id, as `tools` and `messages` are."""
    tools: str | None
    messages: str | None

    @property
    def in_main_lane(self) -> bool:
        """A team's own log knows no lanes."""
        return self.lane in ("main", "")


class TokenUsage(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    cached_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class ModelReplied(Payload, frozen=True):
    TYPE = "model.replied"

    request: int | None
    """The `seq` of the `model.requested`."""
    call: int
    model: str
    usage: TokenUsage
    latency_ms: float
    text: str
    """Its start."""
    reply: str | None
    """A content id."""
    fault: str | None = None
    """The kind of the fault that changed it."""


class ModelFailed(Payload, frozen=True):
    TYPE = "model.failed"

    request: int | None
    call: int
    status: int | None
    message: str
    retry_after: float | UnsetType | None = UNSET
    """None if the refusal had no Retry-After, and unset if that is not known."""
    hung_up: bool = False
    fault: str | None = None


class ToolCalled(Payload, frozen=True):
    TYPE = "tool.called"

    tool: str
    id: str | None
    args: Any
    request: int | None
    offered: bool | None = None
    """Whether the request listed the tool. Only the gateway knows."""
    fault: str | None = None


class ToolReturned(Payload, frozen=True):
    TYPE = "tool.returned"

    tool: str
    id: str | None
    result: str
    """Its start."""
    is_error: bool
