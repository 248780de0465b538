"""A model call in no provider's words. These shapes are also what the history stores.

They hold only JSON, so they form no cycles, and the collector need not follow them.
"""

from typing import Any, Literal

from msgspec import Struct

ANY_TOOL = "*"


class ToolCall(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    name: str
    args: Any
    """Usually a map; the raw text where the model wrote something that is not JSON."""
    namespace: str | None = None
    """Where a protocol groups tools. `name` then starts with it, as in mcp__board__claim_task."""


class Message(Struct, frozen=True, omit_defaults=True, gc=False):
    role: Literal["user", "assistant", "tool", "system"]
    """`system` is what a framework slips into a conversation, such as a reminder. It is not the user's text."""
    text: str = ""
    calls: list[ToolCall] = []
    call_id: str | None = None
    """For a tool's result: the call that it answers."""
    is_error: bool = False
    reference: str | None = None
    """The id of an earlier reply's item, where the client sends that in place of the item."""


class Tool(Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    description: str = ""
    parameters: Any = None
    namespace: str | None = None
    freeform: bool = False
    """It takes raw text in place of JSON arguments."""


class Prompt(Struct, frozen=True, gc=False):
    model: str
    system: str
    messages: list[Message]
    tools: list[Tool] = []
    stream: bool = False
    schema: Any = None
    """The JSON Schema that the reply's text must fit; empty where any JSON will do."""
    must_call: str | None = None
    """The tool that the reply must call, or `ANY_TOOL`."""
    previous: str | None = None
    """The stored response that `messages` carry on from."""
    store: bool = False
    """A later request may carry on from this one's response."""
    stream_usage: bool = True

    @property
    def text(self) -> str:
        """The latest user text."""
        for message in reversed(self.messages):
            if message.role == "user":
                return message.text
        return ""


class Usage(Struct, frozen=True, gc=False):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    cached_tokens: int = 0


class Reply(Struct, frozen=True, gc=False):
    text: str = ""
    calls: list[ToolCall] = []
    thinking: str = ""
    usage: Usage = Usage()
    id: str = ""
    """The provider's name for it, where a later request may refer to it."""


class Refusal(Struct, frozen=True, gc=False):
    """An error in place of a reply."""

    status: int
    message: str
    retry_after: float | None = None
