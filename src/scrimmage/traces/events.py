"""Writes what spans say as the events that the gateway would have written."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from scrimmage.history import Log
from scrimmage.history.tool_results import is_error_report
from scrimmage.history.vocabulary import TRACE
from scrimmage.metrics.values import number
from scrimmage.traces.content import as_text, first, parsed, prompt_of, reply_of, tools_of
from scrimmage.traces.spans import Note
from scrimmage.traces.steps import Step
from scrimmage.wire.model import Message, Reply, ToolCall, Usage

_START = 500
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args", "input.value")
_RESULT = ("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response", "output.value")


class Exchange(Struct, eq=False):
    """A model step with its content."""

    step: Step
    system: str
    messages: list[Message]
    reply: Message
    seq: int = 0
    call: int = 0

    @classmethod
    def of(cls, step: Step) -> "Exchange":
        spans = [step.span, *step.wrappers]
        system, messages = next((found for span in spans if any(found := prompt_of(span))), ("", []))
        replies = (reply for span in spans if (reply := reply_of(span)).text or reply.calls)
        return cls(step, system, messages, next(replies, Message("assistant")))

    @property
    def text(self) -> str:
        return next((message.text for message in reversed(self.messages) if message.role == "user"), "")


class _Use(Struct):
    """A tool call, as a model asked for it, as a span shows it run, or both."""

    agent: str | None
    call: ToolCall
    asker: Exchange | None = None
    step: Step | None = None


def write_calls(log: Log, steps: list[Step], origin: int) -> None:
    """`origin` is the moment at which the run's clock is zero."""
    exchanges = [Exchange.of(step) for step in steps if step.kind == "model"]
    writer = _Writer(log, origin)
    moments: list[tuple[int, Any, Any]] = []
    for exchange in exchanges:
        span = exchange.step.span
        moments += [(span.start, writer.requested, exchange), (span.end, writer.answered, exchange)]
    for use in _uses(steps, exchanges):
        if use.step:
            moments += [(use.step.span.start, writer.called, use), (use.step.span.end, writer.returned, use)]
        elif use.asker:
            moments.append((use.asker.step.span.end, writer.called, use))
    for step in steps:
        moments += [(note.time, writer.noted, (step, note)) for note in step.span.notes if note.name in TRACE]
    for time, write, subject in sorted(moments, key=lambda moment: moment[0]):
        writer.time = time
        write(subject)


def _uses(steps: list[Step], exchanges: list[Exchange]) -> Iterator[_Use]:
    """Joins each call that a reply asks for to its span: by id, or else to the next span of that agent and tool."""
    asked = [_Use(e.step.agent, call, e) for e in exchanges for call in e.reply.calls if call.name]
    by_id = {use.call.id: use for use in asked if use.call.id}
    by_name: dict[tuple[str | None, str], deque[_Use]] = defaultdict(deque)
    for use in asked:
        by_name[use.agent, use.call.name].append(use)
    for step in (step for step in steps if step.kind == "tool"):
        id = as_text(first(step.span.attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id"))
        queue = by_name[step.agent, step.name]
        while queue and queue[0].step:
            queue.popleft()
        earlier = queue[0] if queue and queue[0].asker and queue[0].asker.step.span.start <= step.span.start else None
        if (found := by_id.get(id) or earlier) and not found.step:
            found.step = step
        else:
            args = parsed(first(step.span.attributes, *_ARGUMENTS))
            yield _Use(step.agent, ToolCall(id, step.name, {} if args is None else args), step=step)
    yield from asked


class _Writer:
    def __init__(self, log: Log, origin: int) -> None:
        self.time = self._origin = origin
        self._log = log
        self._calls: Counter[str | None] = Counter()

    def requested(self, exchange: Exchange) -> None:
        step, log = exchange.step, self._log
        self._calls[step.agent] += 1
        exchange.call, tools = self._calls[step.agent], tools_of(step.span)
        data = {
            "call": exchange.call,
            "protocol": "trace",
            "model": step.name,
            "stream": False,
            "lane": "main",
            "conversation": as_text(step.span.attributes.get("gen_ai.conversation.id")) or step.span.trace,
            "text": exchange.text[:_START],
            "system": log.keep(exchange.system) if exchange.system else None,
            "tools": log.keep(tools) if tools else None,
            "messages": log.keep_list(exchange.messages),
        }
        exchange.seq = self._add("model.requested", step.agent, data)

    def answered(self, exchange: Exchange) -> None:
        step, said = exchange.step, exchange.reply
        data: dict[str, Any] = {"request": exchange.seq, "call": exchange.call}
        if step.span.error and not step.usage:
            status = number(first(step.span.attributes, "http.response.status_code", "http.status_code", "error.type"))
            self._add(
                "model.failed", step.agent, data | {"status": int(status or 0) % 1000, "message": step.span.error}
            )
            return
        reply = Reply(said.text, said.calls, usage=step.usage or Usage())
        data |= {"model": step.name, "usage": reply.usage, "latency_ms": (step.span.end - step.span.start) / 1e6}
        self._add("model.replied", step.agent, data | {"text": reply.text[:_START], "reply": self._log.keep(reply)})

    def called(self, use: _Use) -> None:
        data = {"tool": use.call.name, "id": _id(use), "args": use.call.args, "request": use.asker and use.asker.seq}
        self._add("tool.called", use.agent, data)

    def returned(self, use: _Use) -> None:
        assert use.step
        span = use.step.span
        result = as_text(first(span.attributes, *_RESULT)) or span.error or ""
        failed = span.error is not None or is_error_report(result)
        data = {"tool": use.call.name, "id": _id(use), "result": result[:_START], "is_error": failed}
        self._add("tool.returned", use.agent, data)

    def noted(self, subject: tuple[Step, Note]) -> None:
        step, note = subject
        data = {key: parsed(value) for key, value in note.attributes.items()}
        agent, task = as_text(data.pop("agent", None)) or step.agent, as_text(data.pop("task", None)) or None
        self._log.add(note.name, data, source="trace", agent=agent, task=task, t=self._t)

    @property
    def _t(self) -> float:
        return max(self.time - self._origin, 0) / 1e9

    def _add(self, type: str, agent: str | None, data: dict[str, Any]) -> int:
        return self._log.add(type, data, source="trace", agent=agent or "main", t=self._t).seq


def _id(use: _Use) -> str:
    return use.call.id or (use.step.span.id if use.step else "")
