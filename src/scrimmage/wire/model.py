"""A model call in no provider's words. These shapes are also what the history stores.

They hold only JSON, so they form no cycles, and the collector need not follow them.
"""

from typing import Any, Literal

from msgspec import Struct

from scrimmage.text.json_text import as_text
from scrimmage.usage import Usage as Usage

ANY_TOOL = "*"

Stop = Literal["length", "refusal", "safety"]
"""Why a reply ends early: at the token limit, because the model declines, or because a filter blocks it."""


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
    builtin: str | None = None
    """The provider's type for a tool that it defines, such as `apply_patch` or `web_search_20250305`."""
    hosted: bool = False
    """The provider runs it, and not the client."""


class Piece(Struct, frozen=True, eq=False, gc=False):
    """A message or the tools of a request, as they were sent. The same bytes give the same piece."""

    serial: int
    json: Any
    messages: list[Message] = []
    tools: list[Tool] = []
    role: str = ""
    """Of its last message, so a turn that only carries results is a `tool`'s."""
    calls: tuple[str, ...] = ()
    """The ids of the calls in it."""
    results: tuple[str, ...] = ()
    """The ids of the calls that it answers."""
    is_plain: bool = False
    """It is a role and some text, and nothing else."""
    cache_marks: int = 0
    """How many of its blocks ask Anthropic to cache up to there."""


NO_PIECE = Piece(0, None)


class Sent(Struct, frozen=True, eq=False, gc=False):
    """A request in its protocol's own words, for what depends on more than a `Prompt` keeps."""

    settings: Any = None
    """The protocol's `Request`."""
    turns: list[Piece] = []
    tools: Piece = NO_PIECE
    system: Piece = NO_PIECE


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
    max_tokens: int | None = None
    sent: Sent = Sent()
    live: bool = False
    """Its conversation goes on at a real provider, which would refuse a signature or a reasoning item of ours."""

    @property
    def whole_text(self) -> str:
        """The system prompt and all the messages, each call as NAME(ARGUMENTS)."""
        lines = [self.system]
        for message in self.messages:
            lines.append(message.text)
            lines += [f"{call.name}({as_text(call.args)})" for call in message.calls]
        return "\n".join(lines)

    @property
    def opening(self) -> str:
        """The first user text."""
        return next((message.text for message in self.messages if message.role == "user"), "")

    @property
    def text(self) -> str:
        """The latest user text."""
        for message in reversed(self.messages):
            if message.role == "user":
                return message.text
        return ""


class Page(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a hosted search found. A reply's text cites it."""

    url: str
    title: str = ""


class HostedCall(Struct, frozen=True, omit_defaults=True, gc=False):
    """A call that the provider ran itself, so no result will come from the client."""

    id: str
    name: str
    """As in the request's `tools`."""
    args: Any
    pages: list[Page] = []
    output: str = ""
    """What a tool other than a search gave, such as the output of code."""
    is_error: bool = False


class Reply(Struct, frozen=True, gc=False):
    text: str = ""
    calls: list[ToolCall] = []
    thinking: str = ""
    usage: Usage = Usage()
    id: str = ""
    """The provider's name for it, where a later request may refer to it."""
    stop: Stop | None = None
    """With `length`, the arguments of the last call may be text: as much of their JSON as there was room for."""
    hosted: list[HostedCall] = []

    @property
    def ends_inside_a_call(self) -> bool:
        return self.stop == "length" and bool(self.calls) and isinstance(self.calls[-1].args, str)

    @property
    def whole_calls(self) -> list[ToolCall]:
        return self.calls[:-1] if self.ends_inside_a_call else self.calls


class Refusal(Struct, frozen=True, gc=False):
    """An error in place of a reply."""

    status: int
    message: str
    retry_after: float | None = None
    code: str | None = None
    """In place of the one that is usual for the status."""
    param: str | None = None
    """The field of the request that is at fault."""
