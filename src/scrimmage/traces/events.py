"""Writes what spans say as the events that the gateway would have written."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from operator import itemgetter

from scrimmage.history import Log
from scrimmage.history.lenient import number
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.models import (
    ModelFailed,
    ModelReplied,
    ModelRequested,
    ToolCalled,
    ToolReturned,
)
from scrimmage.history.tool_results import is_error_report
from scrimmage.history.vocabulary import TRACE
from scrimmage.traces.calls import TracedModelCall, TracedToolCall, tool_calls_in
from scrimmage.traces.content import first, parsed, text_at, tools_of
from scrimmage.traces.operations import Operation
from scrimmage.traces.spans import Span, SpanEvent
from scrimmage.wire.model import Reply, Usage

_START = 500
"""How much of a text an event holds."""
_STATUS = ("http.response.status_code", "http.status_code", "error.type")
_RESULT = ("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response", "output.value")


def write_calls(log: Log, operations: list[Operation], origin: int) -> None:
    """`origin` is the moment at which the run's clock is zero."""
    writer = _Writer(log)
    writes: list[tuple[int, Callable[[float], None]]] = []
    model_calls = [TracedModelCall.of(operation) for operation in operations if operation.kind == "model"]
    for call in model_calls:
        writes.append((call.operation.span.start, partial(writer.requested, call)))
        writes.append((call.operation.span.end, partial(writer.answered, call)))
    for use in tool_calls_in(operations, model_calls):
        if use.operation:
            writes.append((use.operation.span.start, partial(writer.called, use)))
            writes.append((use.operation.span.end, partial(writer.returned, use, use.operation.span)))
        elif use.asker:
            writes.append((use.asker.operation.span.end, partial(writer.called, use)))
    for operation in operations:
        for event in operation.span.events:
            if event.name in TRACE:
                writes.append((event.time, partial(writer.reported, event, operation.agent)))
    for moment, write in sorted(writes, key=itemgetter(0)):
        write(max(moment - origin, 0) / 1e9)


class _Writer:
    """Each method writes one event, at the run's time `t`."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._counts: Counter[str | None] = Counter()
        self._numbers: dict[TracedModelCall, int] = {}
        """Each call's place among its agent's calls."""
        self._seqs: dict[TracedModelCall | None, int] = {}

    def requested(self, call: TracedModelCall, t: float) -> None:
        operation = call.operation
        self._counts[operation.agent] += 1
        self._numbers[call] = self._counts[operation.agent]
        tools = tools_of(operation.span)
        request = ModelRequested(
            call=self._numbers[call],
            protocol="trace",
            model=operation.name,
            stream=False,
            lane="main",
            conversation=text_at(operation.span.attributes, "gen_ai.conversation.id") or operation.span.trace,
            text=call.text[:_START],
            system=self._log.keep(call.system) if call.system else None,
            tools=self._log.keep(tools) if tools else None,
            messages=self._log.keep_list(call.messages),
        )
        self._seqs[call] = self._write(request, operation.agent, t)

    def answered(self, call: TracedModelCall, t: float) -> None:
        operation = call.operation
        span = operation.span
        if span.error and not operation.usage:
            status = int(number(first(span.attributes, *_STATUS)) or 0) % 1000
            self._write(ModelFailed(self._seqs[call], self._numbers[call], status, span.error), operation.agent, t)
            return
        usage = operation.usage or Usage()
        replied = ModelReplied(
            request=self._seqs[call],
            call=self._numbers[call],
            model=operation.name,
            usage=usage,
            latency_ms=(span.end - span.start) / 1e6,
            text=call.reply.text[:_START],
            reply=self._log.keep(Reply(call.reply.text, call.reply.calls, usage=usage)),
        )
        self._write(replied, operation.agent, t)

    def called(self, use: TracedToolCall, t: float) -> None:
        self._write(ToolCalled(use.call.name, use.id, use.call.args, self._seqs.get(use.asker)), use.agent, t)

    def returned(self, use: TracedToolCall, span: Span, t: float) -> None:
        result = text_at(span.attributes, *_RESULT) or span.error or ""
        failed = span.error is not None or is_error_report(result)
        self._write(ToolReturned(use.call.name, use.id, result[:_START], failed), use.agent, t)

    def reported(self, event: SpanEvent, agent: str | None, t: float) -> None:
        """An event of the team's own, which it added to a span."""
        fields = {key: parsed(value) for key, value in event.attributes.items()}
        agent = text_at(fields, "agent") or agent
        task = text_at(fields, "task") or None
        data = {key: value for key, value in fields.items() if key not in ("agent", "task")}
        self._log.add(event.name, data, source="trace", agent=agent, task=task, t=t)

    def _write(self, payload: Payload, agent: str | None, t: float) -> int:
        return self._log.write(payload, source="trace", agent=agent or "main", t=t)
