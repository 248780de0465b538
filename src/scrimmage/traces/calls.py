"""The model calls and tool calls in a trace, with their content."""

from collections import defaultdict
from itertools import pairwise, takewhile
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.models.results import OpenCalls
from scrimmage.traces.content import as_one, prompt_of, reply_of
from scrimmage.traces.operation import Operation
from scrimmage.traces.tool_content import arguments_of, call_id_of, result_of
from scrimmage.wire.model import Message, ToolCall

_NEAREST = 64


class TracedModelCall(Struct, eq=False):
    operation: Operation
    system: str
    messages: list[Message]
    reply: Message | None
    """None if the trace does not say."""

    @classmethod
    def of(cls, operation: Operation) -> "TracedModelCall":
        prompts = [prompt_of(span) for span in operation.spans]
        system = next((system for system, _ in prompts if system), "")
        messages = max((messages for _, messages in prompts), key=len)
        replies = filter(None, map(reply_of, operation.spans))
        return cls(operation, system, messages, max(replies, key=_fullness, default=None))

    @property
    def text(self) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == "user"), "")


class TracedToolCall(Struct, eq=False):
    """As a model asked for it, as a span shows it run, or both."""

    agent: str | None
    call: ToolCall
    asker: TracedModelCall | None = None
    operation: Operation | None = None
    result: str | None = None
    reader: TracedModelCall | None = None
    """The request that carries its result."""

    @property
    def id(self) -> str:
        if self.call.id or self.operation is None:
            return self.call.id
        return self.operation.span.id


class Calls(Struct):
    models: list[TracedModelCall]
    tools: list[TracedToolCall]


def calls_in(operations: list[Operation]) -> Calls:
    """Each of a reply, a tool's span and the next request makes up for what the others leave out."""
    models = [TracedModelCall.of(operation) for operation in operations if operation.kind == "model"]
    _recall_replies(models)
    tools = _joined(operations, models)
    _complete_replies(models, tools)
    _read_results(models, tools)
    return Calls(models, tools)


def _fullness(reply: Message) -> tuple[int, int, bool]:
    return len(reply.calls), sum(bool(call.id) + bool(call.args) for call in reply.calls), bool(reply.text)


def _recall_replies(models: list[TracedModelCall]) -> None:
    """An agent's next request may carry a reply that its own span lacks."""
    by_agent = defaultdict(list)
    for call in models:
        by_agent[call.operation.agent].append(call)
    for own in by_agent.values():
        for call, later in pairwise(own):
            known = len(call.messages)
            added = later.messages[known:] if known and later.messages[:known] == call.messages else []
            said = list(takewhile(lambda message: message.role == "assistant", added))
            if call.reply is None and said:
                call.reply = as_one(said)


def _joined(operations: list[Operation], models: list[TracedModelCall]) -> list[TracedToolCall]:
    """Joins each call that a reply asks for to its span."""
    askers = {call.operation: call for call in models}
    latest: dict[str | None, TracedModelCall] = {}
    waiting: dict[str, list[TracedToolCall]] = defaultdict(list)
    uses = []
    for operation in operations:
        if asker := askers.get(operation):
            latest[operation.agent] = asker
            for call in asker.reply.calls if asker.reply else []:
                uses.append(TracedToolCall(operation.agent, call, asker))
                waiting[call.name].append(uses[-1])
        elif operation.kind == "tool":
            ran = _as_run(operation)
            use = _asked_for(ran, operation, waiting[ran.name][-_NEAREST:])
            if use:
                waiting[ran.name].remove(use)
                args = use.call.args or (ran.args if isinstance(ran.args, dict) else {})
                use.call = replace(use.call, id=use.call.id or ran.id, args=args)
            else:
                silent = latest.get(operation.agent)
                use = TracedToolCall(operation.agent, ran, silent if silent and silent.reply is None else None)
                uses.append(use)
            use.operation = operation
            use.result = next(filter(None, map(result_of, operation.spans)), None)
    return [use for use in uses if use.call.name]


def _as_run(operation: Operation) -> ToolCall:
    id = next(filter(None, map(call_id_of, operation.spans)), "")
    args: Any = next(filter(None, map(arguments_of, operation.spans)), {})
    return ToolCall(id, operation.name, args)


def _asked_for(ran: ToolCall, operation: Operation, waiting: list[TracedToolCall]) -> TracedToolCall | None:
    def evidence(use: TracedToolCall) -> tuple[bool, bool, bool]:
        args = use.call.args
        is_the_only_value = isinstance(args, dict) and list(args.values()) == [ran.args]
        has_same_args = bool(args) and (args == ran.args or is_the_only_value)
        return bool(ran.id) and use.call.id == ran.id, has_same_args, operation.agent in (None, use.agent)

    def rank(use: TracedToolCall) -> tuple[tuple[bool, ...], int]:
        # A call of an earlier reply that still waits was never run.
        return evidence(use), use.asker.operation.span.start if use.asker else 0

    return max((use for use in waiting if any(evidence(use))), key=rank, default=None)


def _complete_replies(models: list[TracedModelCall], tools: list[TracedToolCall]) -> None:
    asked = defaultdict(list)
    for use in tools:
        asked[use.asker].append(replace(use.call, id=use.id))
    for call in models:
        if call in asked:
            call.reply = replace(call.reply or Message("assistant"), calls=asked[call])


def _read_results(models: list[TracedModelCall], tools: list[TracedToolCall]) -> None:
    """What the model was told counts before what the tool's span says, as it does at the gateway."""
    asked = defaultdict(list)
    for place, use in enumerate(tools):
        asked[use.asker].append((use.call.id or f"#{place}", use))
    open_calls = OpenCalls()
    by_id: dict[str, TracedToolCall] = {}
    for call in models:
        agent = call.operation.agent or ""
        for _, answered, message in open_calls.close(agent, _latest_round(call.messages)):
            use = by_id[answered.id]
            use.reader = call
            use.result = message.text or use.result
        for id, use in asked[call]:
            by_id[id] = use
            open_calls.open(agent, replace(use.call, id=id))


def _latest_round(messages: list[Message]) -> list[Message]:
    """From the model's last turn on. Some providers use one id again in each round."""
    roles = [message.role for message in messages]
    turns = [place for place, role in enumerate(roles) if role == "assistant" and roles[place - 1 : place] != [role]]
    return messages[turns[-1] :] if turns else messages
