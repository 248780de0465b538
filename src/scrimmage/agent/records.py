"""What an agent hands back, and what it remembers."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

FORMAT = 1

Args = dict[str, Any]
Listener = Callable[[str, dict[str, Any]], None]
"""Is given an event's type and data."""


class AgentError(Exception):
    """The agent could not do what was asked. It stays usable."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, where the model refused."""


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)


class ToolCall(Struct, frozen=True):
    """A call that was answered."""

    id: str
    tool: str
    args: Args
    result: Any
    is_error: bool = False
    duration_ms: float = 0.0


class Approval(Struct, frozen=True):
    """A call that does not run until somebody allows it."""

    id: str
    tool: str
    args: Args
    status: Literal["pending", "approved", "denied"] = "pending"
    reason: str = ""


class Reply(Struct, frozen=True):
    text: str
    tool_calls: list[ToolCall] = []
    pending: list[Approval] = []
    usage: Usage = Usage()
    latency_ms: float = 0.0


class Function(Struct, frozen=True):
    name: str
    arguments: str
    """JSON, if the model got it right."""


class Request(Struct, frozen=True, omit_defaults=True):
    """A tool call as the model made it."""

    id: str
    function: Function
    type: str
    extra_content: Any = None
    """Gemini's thought signature, without which it refuses the conversation."""


class Message(Struct, omit_defaults=True):
    """A message of Chat Completions."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str | None
    tool_calls: list[Request] = []
    tool_call_id: str | None = None


class State(Struct):
    """All that a conversation is. Tools and settings are code, so they are not part of it."""

    format: int
    messages: list[Message]
    usage: Usage
    approvals: dict[int, Approval]
    """By the place in `messages` that awaits the result."""
    summary: str = ""
    summarised: int = 0
    """How many messages, from the first, the model now sees only through `summary`."""

    @classmethod
    def empty(cls) -> "State":
        return cls(FORMAT, [], Usage(), {})
