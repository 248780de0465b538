"""A history as OTLP spans, by OpenTelemetry's conventions for generative AI."""

import json
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from scrimmage import __version__
from scrimmage.history import Event, History, Result
from scrimmage.history.models import vendor
from scrimmage.metrics.clock import started_at
from scrimmage.traces.content import as_text

Json = dict[str, Any]

_INTERNAL, _CLIENT, _ERROR = 1, 3, 2
_CALLS = ("model.requested", "model.replied", "model.failed", "tool.called", "tool.returned")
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
    """One span for the run, under it one for each agent, and under those their calls. Other events are noted."""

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
        yield root | self._notes(by_agent.pop(None, []))
        for agent, events in by_agent.items():
            about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
            times = [event.t for event in events]
            span = self._span(f"agent {agent}", "run", f"invoke_agent {agent}", min(times), max(times), about)
            yield span | self._notes(events)
        yield from self._calls()

    def _calls(self) -> Iterator[Json]:
        answers = {str(e.data.get("request")): e for e in self._history.of("model.replied", "model.failed")}
        for request in self._history.of("model.requested"):
            yield self._model(request, answers.get(str(request.seq)))
        returns: dict[str, Event] = {}
        for event in reversed(self._history.of("tool.called", "tool.returned")):
            if event.type == "tool.returned":
                returns[str(event.data.get("id"))] = event
            else:
                yield self._tool(event, returns.pop(str(event.data.get("id")), None))

    def _model(self, request: Event, answer: Event | None) -> Json:
        history, asked, got = self._history, request.data, answer.data if answer else {}
        model, usage = as_text(asked.get("model")), got.get("usage") or {}
        system, reply, tools = (
            history.content(id) for id in (asked.get("system"), got.get("reply"), asked.get("tools"))
        )
        maker = vendor(model) or "unknown"
        about = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(maker, maker),
            "gen_ai.request.model": model,
            "gen_ai.conversation.id": as_text(asked.get("conversation")) or None,
            "gen_ai.usage.input_tokens": usage.get("input_tokens"),
            "gen_ai.usage.output_tokens": usage.get("output_tokens"),
            "gen_ai.usage.cache_read.input_tokens": usage.get("cached_tokens") or None,
            "gen_ai.system_instructions": system and [{"type": "text", "content": system}],
            "gen_ai.tool.definitions": tools and [{"type": "function", **tool} for tool in tools],
            "gen_ai.input.messages": [_message(each) for each in history.content_list(asked.get("messages"))] or None,
            "gen_ai.output.messages": reply and [_answer(reply)],
        }
        error = None
        if answer is None or answer.type == "model.failed":
            error, about["error.type"] = got.get("message") or "no reply", str(got.get("status") or "_OTHER")
        return self._call(request, answer, f"chat {model}", about, error) | {"kind": _CLIENT}

    def _tool(self, call: Event, result: Event | None) -> Json:
        got = result.data if result else {}
        about = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.data.get("tool"),
            "gen_ai.tool.call.id": call.data.get("id"),
            "gen_ai.tool.call.arguments": call.data.get("args"),
            "gen_ai.tool.call.result": got.get("result"),
            "error.type": "tool_error" if got.get("is_error") else None,
        }
        error = as_text(got.get("result")) or "error" if got.get("is_error") else None
        return self._call(call, result, f"execute_tool {call.data.get('tool')}", about, error)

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

    def _notes(self, events: list[Event]) -> Json:
        return {
            "events": [
                {"name": e.type, "timeUnixNano": self._time(e.t), "attributes": _attributes(e.data | {"task": e.task})}
                for e in events
                if e.type not in _CALLS
            ]
        }

    def _id(self, key: str) -> str:
        return sha256(f"{self._trace} {key}".encode()).hexdigest()[:16]

    def _time(self, t: float) -> str:
        return str(self._origin + round(max(t, 0) * 1e6) * 1000)


def _answer(reply: Json) -> Json:
    return _message({**reply, "role": "assistant"}) | {"finish_reason": "tool_call" if reply.get("calls") else "stop"}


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
    return {"doubleValue": value} if isinstance(value, float) else {"stringValue": as_text(value)}
