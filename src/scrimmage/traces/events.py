"""Writes what spans say as the events that the gateway would have written."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any
from urllib.parse import urlsplit

from msgspec import UNSET

from scrimmage.history import Log
from scrimmage.history.handoffs import tool_target
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.models import (
    ModelFailed,
    ModelReplied,
    ModelRequested,
    ToolCalled,
    ToolReturned,
)
from scrimmage.history.payloads.outside import HttpFailed, HttpReplied, HttpRequested
from scrimmage.history.payloads.team import AgentHandoff
from scrimmage.history.tool_results import is_error_report, status_in
from scrimmage.history.vocabulary import TRACE
from scrimmage.text.json_text import json_in
from scrimmage.traces.attributes import text_at
from scrimmage.traces.calls import Calls, TracedModelCall, TracedToolCall
from scrimmage.traces.content import tools_of
from scrimmage.traces.conventions import METHOD, URL, status_of, stop_of
from scrimmage.traces.operation import Operation
from scrimmage.traces.spans import SpanEvent
from scrimmage.wire.model import Reply, Usage

_START = 500
"""How much of a text an event holds."""

_Write = tuple[int, Callable[[float], None]]
"""When an event happened, and what writes it."""


def write_calls(log: Log, operations: list[Operation], calls: Calls, origin: int) -> None:
    """`origin` is the moment at which the run's clock is zero."""
    writer = _Writer(log)
    writes: list[_Write] = []
    for call in calls.models:
        writes.append((call.operation.span.start, partial(writer.requested, call)))
        writes.append((call.operation.span.end, partial(writer.answered, call)))
    for use in calls.tools:
        writes += _of_tool_call(use, writer)
    for operation in _unasked_handoffs(operations, calls):
        writes.append((operation.span.start, partial(writer.handed_off, operation)))
    for operation, use in http_calls(operations, calls):
        writes.append((operation.span.start, partial(writer.sent, operation, use)))
        writes.append((operation.span.end, partial(writer.received, operation, use)))
    for operation in operations:
        for event in operation.span.events:
            if event.name in TRACE:
                writes.append((event.time, partial(writer.reported, event, operation.agent)))
    for moment, write in sorted(writes, key=itemgetter(0)):
        write(max(moment - origin, 0) / 1e9)


def http_calls(operations: list[Operation], calls: Calls) -> list[tuple[Operation, TracedToolCall]]:
    """Those that a tool made. Any other is the model's own, the server's, or telemetry."""
    uses = {(span.trace, span.id): use for use in calls.tools if use.operation for span in use.operation.spans}
    found = [
        (operation, operation.outer.span) for operation in operations if operation.kind == "http" and operation.outer
    ]
    return [(operation, uses[outer.trace, outer.id]) for operation, outer in found if (outer.trace, outer.id) in uses]


def _of_tool_call(use: TracedToolCall, writer: "_Writer") -> list[_Write]:
    called = partial(writer.called, use)
    returned = partial(writer.returned, use)
    if use.operation:
        return [(use.operation.span.start, called), (use.operation.span.end, returned)]
    assert use.asker
    asked_at = use.asker.operation.span.end
    if use.reader is None:
        return [(asked_at, called)]
    return [(asked_at, called), (max(asked_at, use.reader.operation.span.start - 1), returned)]


def _unasked_handoffs(operations: list[Operation], calls: Calls) -> list[Operation]:
    """The span of a hand-off tells of the call that asked for it, if there is one."""
    asked = Counter((use.agent, _letters(tool_target(use.call.name, use.call.args))) for use in calls.tools)
    unasked = []
    for operation in operations:
        if operation.kind == "handoff":
            key = operation.agent, _letters(operation.name)
            asked[key] -= 1
            if asked[key] < 0:
                unasked.append(operation)
    return unasked


def _letters(name: str | None) -> str:
    """A tool's name has no room for the rest."""
    return re.sub(r"[^a-z0-9]", "", (name or "").lower())


class _Writer:
    """Each method writes one event, at the run's time `t`."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._counts: Counter[tuple[str, str | None]] = Counter()
        self._numbers: dict[Operation, int] = {}
        """Each call's place among its agent's calls of that kind."""
        self._seqs: dict[object, int] = {}

    def requested(self, call: TracedModelCall, t: float) -> None:
        operation = call.operation
        tools = next(filter(None, map(tools_of, operation.spans)), None)
        request = ModelRequested(
            call=self._number(operation),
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
        said = call.reply
        if span.error and not operation.usage and not (said and (said.text or said.calls)):
            status = next(filter(None, map(status_of, operation.spans)), None) or status_in(span.error) or 0
            self._write(ModelFailed(self._seqs[call], self._numbers[operation], status, span.error), operation.agent, t)
            return
        usage = operation.usage or Usage()
        stop = next(filter(None, map(stop_of, operation.spans)), None)
        replied = ModelReplied(
            request=self._seqs[call],
            call=self._numbers[operation],
            model=operation.name,
            usage=usage,
            latency_ms=(span.end - span.start) / 1e6,
            text=said.text[:_START] if said else "",
            reply=self._log.keep(Reply(said.text, said.calls, usage=usage, stop=stop)) if said else None,
            stop=stop,
        )
        self._write(replied, operation.agent, t, said.text if said else "")

    def called(self, use: TracedToolCall, t: float) -> None:
        called = ToolCalled(use.call.name, use.id, use.call.args, self._seqs.get(use.asker))
        self._seqs[use] = self._write(called, use.agent, t)

    def returned(self, use: TracedToolCall, t: float) -> None:
        errors = (span.error for span in use.operation.spans) if use.operation else ()
        error = next(filter(None, errors), None)
        result = use.result or error or ""
        failed = error is not None or is_error_report(result)
        content = self._log.keep(result) if len(result) > _START else UNSET
        self._write(ToolReturned(use.call.name, use.id, result[:_START], failed, content), use.agent, t)

    def handed_off(self, operation: Operation, t: float) -> None:
        self._write(AgentHandoff(operation.name), operation.agent, t)

    def sent(self, operation: Operation, use: TracedToolCall, t: float) -> None:
        place = _place(operation)
        title = f"{place['method']} {place['host']}{place['path']}"
        url = re.sub(r"(?<=//)[^/@]*@|[?#].*", "", text_at(operation.span.attributes, *URL))  # These may hold keys.
        request = HttpRequested(call=self._number(operation), text=title, cause=self._seqs.get(use), url=url, **place)
        self._seqs[operation] = self._write(request, use.agent, t)

    def received(self, operation: Operation, use: TracedToolCall, t: float) -> None:
        span = operation.span
        ending = _place(operation)
        ending["request"] = self._seqs[operation]
        ending["latency_ms"] = (span.end - span.start) / 1e6
        if status := status_of(span):
            self._write(HttpReplied(status=status, size=0, answered_by="server", **ending), use.agent, t)
        else:
            self._write(HttpFailed(message=span.error or "no reply was traced", **ending), use.agent, t)

    def reported(self, event: SpanEvent, agent: str | None, t: float) -> None:
        """An event of the team's own, which it added to a span."""
        fields = {key: json_in(value) for key, value in event.attributes.items()}
        agent = text_at(fields, "agent") or agent
        task = text_at(fields, "task") or None
        data = {key: value for key, value in fields.items() if key not in ("agent", "task")}
        self._log.add(event.name, data, source="trace", agent=agent, task=task, t=t)

    def _number(self, operation: Operation) -> int:
        self._counts[operation.kind, operation.agent] += 1
        self._numbers[operation] = self._counts[operation.kind, operation.agent]
        return self._numbers[operation]

    def _write(self, payload: Payload, agent: str | None, t: float, whole_text: str = "") -> int:
        return self._log.write(payload, source="trace", agent=agent or "main", t=t, whole_text=whole_text)


def _place(operation: Operation) -> dict[str, Any]:
    found = operation.span.attributes
    place = {"method": text_at(found, *METHOD), "host": "", "path": ""}
    with suppress(ValueError):
        url = urlsplit(text_at(found, *URL))
        place |= {"host": url.hostname or "", "path": url.path or "/"}
    return place
