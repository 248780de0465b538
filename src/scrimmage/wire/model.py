"""A model call in no provider's words. These shapes are also what the history stores."""

from typing import Any, Literal

from msgspec import Struct


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    args: Any
    """Usually a map; the raw text where the model wrote something that is not JSON."""


class Message(Struct, frozen=True, omit_defaults=True):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: list[ToolCall] = []
    call_id: str | None = None
    """For a tool's result: the call that it answers."""
    is_error: bool = False


class Tool(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    parameters: Any = None


class Prompt(Struct, frozen=True):
    model: str
    system: str
    messages: list[Message]
    tools: list[Tool] = []
    stream: bool = False


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    cached_tokens: int = 0


class Reply(Struct, frozen=True):
    text: str = ""
    calls: list[ToolCall] = []
    thinking: str = ""
    usage: Usage = Usage()


class Refusal(Struct, frozen=True):
    """An error in place of a reply."""

    status: int
    message: str
    retry_after: float | None = None
