"""The model calls and tool calls in a trace, with their content."""

from collections import defaultdict, deque

from msgspec import Struct

from scrimmage.traces.content import first, parsed, prompt_of, reply_of, text_at
from scrimmage.traces.operations import Operation
from scrimmage.wire.model import Message, ToolCall

_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "input.value")


class TracedModelCall(Struct, eq=False):
    operation: Operation
    system: str
    messages: list[Message]
    reply: Message

    @classmethod
    def of(cls, operation: Operation) -> "TracedModelCall":
        """What its own span leaves out may be in a span around it."""
        spans = [operation.span, *operation.wrappers]
        system, messages = next(filter(any, map(prompt_of, spans)), ("", []))
        replies = (reply for reply in map(reply_of, spans) if reply.text or reply.calls)
        return cls(operation, system, messages, next(replies, Message("assistant")))

    @property
    def text(self) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == "user"), "")


class TracedToolCall(Struct):
    """As a model asked for it, as a span shows it run, or both."""

    agent: str | None
    call: ToolCall
    asker: TracedModelCall | None = None
    operation: Operation | None = None

    @property
    def id(self) -> str:
        if self.call.id or self.operation is None:
            return self.call.id
        return self.operation.span.id


def tool_calls_in(operations: list[Operation], model_calls: list[TracedModelCall]) -> list[TracedToolCall]:
    """Joins each call that a reply asks for to its span: by id, or else to the next span of that agent and tool."""
    asked = [
        TracedToolCall(asker.operation.agent, call, asker)
        for asker in model_calls
        for call in asker.reply.calls
        if call.name
    ]
    by_id = {use.call.id: use for use in asked if use.call.id}
    by_name: dict[tuple[str | None, str], deque[TracedToolCall]] = defaultdict(deque)
    for use in asked:
        by_name[use.agent, use.call.name].append(use)
    unasked = []
    for operation in operations:
        if operation.kind != "tool":
            continue
        id = text_at(operation.span.attributes, *_CALL_ID)
        found = by_id.get(id) or _next_unjoined(by_name[operation.agent, operation.name], operation.span.start)
        if found and not found.operation:
            found.operation = operation
        else:
            args = parsed(first(operation.span.attributes, *_ARGUMENTS))
            call = ToolCall(id, operation.name, {} if args is None else args)
            unasked.append(TracedToolCall(operation.agent, call, operation=operation))
    return unasked + asked


def _next_unjoined(queue: deque[TracedToolCall], asked_by: int) -> TracedToolCall | None:
    while queue and queue[0].operation:
        queue.popleft()
    if queue and queue[0].asker and queue[0].asker.operation.span.start <= asked_by:
        return queue[0]
    return None
