"""Model calls and tool calls, as the gateway or a trace saw them."""

from typing import Any

from msgspec import UNSET, UnsetType

from scrimmage.history.payload import Payload
from scrimmage.usage import Usage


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


class ModelReplied(Payload, frozen=True):
    TYPE = "model.replied"

    request: int | None
    """The `seq` of the `model.requested`."""
    call: int
    model: str
    usage: Usage
    latency_ms: float
    text: str
    """Its start."""
    reply: str | None
    """A content id."""
    fault: str | None = None
    """The kind of the fault that changed it."""
    stop: str | None = None
    """Why it ended early: `length`, `refusal` or `safety`."""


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
    hosted: bool = False
    """The provider ran it."""
    cut: bool = False
    """The reply reached its token limit in this call, so the arguments may be incomplete."""

    @property
    def is_spoilt(self) -> bool:
        """Whether a fault made or changed it, or the token limit cut it, so that the team is not to blame for it."""
        return self.fault is not None or self.cut


class ToolReturned(Payload, frozen=True):
    TYPE = "tool.returned"

    tool: str
    id: str | None
    result: str
    """Its start."""
    is_error: bool
    content: str | UnsetType | None = UNSET
    """For a long result in a trace or of a hosted tool, the content id of all of it. Others are in the next request."""
