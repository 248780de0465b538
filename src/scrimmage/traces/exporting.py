"""A history as OTLP spans, by OpenTelemetry's conventions for generative AI."""

import json
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from scrimmage import __version__
from scrimmage.history import Event, History, Result
from scrimmage.history.models import vendor
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.outside_words import is_outside
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.views import ModelCall, ToolUse, model_calls, tool_calls
from scrimmage.metrics.clock import started_at
from scrimmage.text.json_text import as_text
from scrimmage.traces.outside import client_span

Json = dict[str, Any]

# OTLP's numbers for two kinds of span, and for a status.
_INTERNAL = 1
_CLIENT = 3
_ERROR = 2
_CALLS = (ModelRequested.TYPE, ModelReplied.TYPE, ModelFailed.TYPE, ToolCalled.TYPE, ToolReturned.TYPE)
_PROVIDERS = {"google": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}


def to_otlp(history: History, result: Result) -> Json:
    """An ExportTraceServiceRequest in OTLP's JSON."""
    scope = {"scope": {"name": "scrimmage", "version": __version__}, "spans": list(_Exporter(history).spans(result))}
    resource = {"attributes": _attributes({"service.name": "scrimmage"})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}


def to_protobuf(request: Json) -> bytes:
    from base64 import b64encode

    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    def standard(fields: Json) -> Json:
        # OTLP's JSON has ids in hex, where protobuf's own mapping has base64.
        ids = {key: fields[key] for key in ("traceId", "spanId", "parentSpanId") if key in fields}
        return fields | {key: b64encode(bytes.fromhex(id)).decode() for key, id in ids.items()}

    return ParseDict(json.loads(json.dumps(request), object_hook=standard), TracesData()).SerializeToString()


class _Exporter:
    """One span for the run, under it one for each agent, and under those their calls. The rest are span events."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._origin = round(started_at(history).timestamp()) * 10**9
        # The same run always gets the same id, so a backend that is sent it twice shows it once.
        ends = [(event.t, event.data) for event in history.events[:1] + history.events[-1:]]
        self._trace = sha256(ascii(ends).encode()).hexdigest()[:32]

    def spans(self, result: Result) -> Iterator[Json]:
        by_agent: dict[str | None, list[Event]] = defaultdict(list)
        for event in self._history:
            by_agent[event.agent].append(event)
        about: Json = {
            "gen_ai.operation.name": "invoke_workflow",
            "gen_ai.workflow.name": result.name,
            "test.case.name": result.name,
            "test.case.result.status": "pass" if result.status == "PASS" else "fail",
            "scrimmage.status": result.status,
            "scrimmage.mode": result.mode,
            "scrimmage.seed": result.seed,
        }
        broken = "; ".join(f"{failure.check}: {failure.message}" for failure in result.failures)
        end = max((event.t for event in self._history), default=0)
        root = self._span("run", None, f"invoke_workflow {result.name}", 0, end, about, broken)
        yield root | self._events(by_agent.pop(None, []))
        for agent, events in by_agent.items():
            about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
            times = [event.t for event in events]
            span = self._span(f"agent {agent}", "run", f"invoke_agent {agent}", min(times), max(times), about)
            yield span | self._events(events)
        yield from map(self._model, model_calls(self._history))
        yield from map(self._tool, tool_calls(self._history))
        yield from (self._outside(made) for made in outside_calls(self._history) if is_outside(made.event))

    def _model(self, call: ModelCall) -> Json:
        history = self._history
        request = call.request
        system = history.content(request.system)
        tools = history.content(request.tools)
        maker = vendor(request.model) or "unknown"
        about = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(maker, maker),
            "gen_ai.request.model": request.model,
            "gen_ai.conversation.id": request.conversation or None,
            "gen_ai.system_instructions": system and [{"type": "text", "content": system}],
            "gen_ai.tool.definitions": tools and [{"type": "function", **tool} for tool in tools],
            "gen_ai.input.messages": [_message(each) for each in history.content_list(request.messages)] or None,
        }
        error = None
        if call.reply:
            usage = call.reply.usage
            reply = history.content(call.reply.reply)
            about["gen_ai.usage.input_tokens"] = usage.input_tokens
            about["gen_ai.usage.output_tokens"] = usage.output_tokens
            about["gen_ai.usage.cache_read.input_tokens"] = usage.cached_tokens or None
            about["gen_ai.usage.cache_creation.input_tokens"] = usage.cache_write_tokens or None
            about["gen_ai.output.messages"] = reply and [_answer(reply)]
        elif call.failure:
            error = call.failure.message or "no reply"
            about["error.type"] = str(call.failure.status or "_OTHER")
        else:
            error = "no reply"
            about["error.type"] = "_OTHER"
        return self._call(call.event, call.answer, f"chat {request.model}", about, error) | {"kind": _CLIENT}

    def _tool(self, use: ToolUse) -> Json:
        about = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": use.call.tool,
            "gen_ai.tool.call.id": use.call.id,
            "gen_ai.tool.call.arguments": use.call.args,
        }
        error = None
        if use.result:
            about["gen_ai.tool.call.result"] = use.result.result
            if use.result.is_error:
                about["error.type"] = "tool_error"
                error = use.result.result or "error"
        return self._call(use.event, use.returned, f"execute_tool {use.call.tool}", about, error)

    def _outside(self, made: OutsideCall) -> Json:
        """Under the tool call that it was made for. If that is unknown, it is linked to each that was open."""
        name, about, error = client_span(made, self._history)
        span = self._call(made.event, made.answer, name, about, error) | {"kind": _CLIENT}
        if made.call.cause is not None:
            span["parentSpanId"] = self._id(str(made.call.cause))
        elif made.call.candidates:
            span["links"] = [{"traceId": self._trace, "spanId": self._id(str(seq))} for seq in made.call.candidates]
        return span

    def _call(self, start: Event, end: Event | None, name: str, about: Json, error: str | None) -> Json:
        parent = "run" if start.agent is None else f"agent {start.agent}"
        about |= {"gen_ai.agent.name": start.agent, "scrimmage.seq": start.seq}
        return self._span(str(start.seq), parent, name, start.t, (end or start).t, about, error)

    def _span(
        self, key: str, parent: str | None, name: str, start: float, end: float, about: Json, error: str | None = None
    ) -> Json:
        return {
            "traceId": self._trace,
            "spanId": self._id(key),
            **({"parentSpanId": self._id(parent)} if parent else {}),
            "name": name,
            "kind": _INTERNAL,
            "startTimeUnixNano": self._time(start),
            "endTimeUnixNano": self._time(max(start, end)),
            "attributes": _attributes(about),
            "status": {"code": _ERROR, "message": error} if error else {},
        }

    def _events(self, events: list[Event]) -> Json:
        others = [event for event in events if event.type not in _CALLS and not is_outside(event)]
        return {"events": [self._event(event) for event in others]}

    def _event(self, event: Event) -> Json:
        attributes = _attributes(event.data | {"task": event.task})
        return {"name": event.type, "timeUnixNano": self._time(event.t), "attributes": attributes}

    def _id(self, key: str) -> str:
        return sha256(f"{self._trace} {key}".encode()).hexdigest()[:16]

    def _time(self, t: float) -> str:
        return str(self._origin + round(max(t, 0) * 1e6) * 1000)


def _answer(reply: Json) -> Json:
    reason = "tool_call" if reply.get("calls") else "stop"
    return _message({**reply, "role": "assistant"}) | {"finish_reason": reason}


def _message(message: Json) -> Json:
    text = message.get("text", "")
    if message.get("role") == "tool":
        return {
            "role": "tool",
            "parts": [{"type": "tool_call_response", "id": message.get("call_id"), "response": text}],
        }
    parts = [{"type": "text", "content": text}] if text else []
    for call in message.get("calls", []):
        parts.append({"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": call["args"]})
    return {"role": message.get("role"), "parts": parts}


def _attributes(values: Json) -> list[Json]:
    return [{"key": key, "value": _value(value)} for key, value in values.items() if value is not None]


def _value(value: Any) -> Json:
    if isinstance(value, bool):
        return {"boolValue": value}
    if isinstance(value, int) and abs(value) < 2**63:
        return {"intValue": str(value)}
    if isinstance(value, float):
        return {"doubleValue": value}
    return {"stringValue": as_text(value)}
