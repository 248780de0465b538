"""What one span says of itself, in the words of OpenTelemetry GenAI, OpenInference and OpenLLMetry."""

import re
from typing import Any, Literal
from unicodedata import normalize

from scrimmage.history.lenient import number
from scrimmage.text.json_text import json_in
from scrimmage.traces.attributes import first, text_at
from scrimmage.traces.bodies import received_reply
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Stop, Usage

Kind = Literal["agent", "model", "tool", "handoff", "http", "other"]

MCP_SERVER = "scrimmage.mcp.server"
"""Marks the MCP spans of an exported run. The tool call that one was made for has a span of its own."""
URL = ("url.full", "http.url")
METHOD = ("http.request.method", "http.method")

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("invoke_agent", "create_agent", "agent"), "agent"),
    **dict.fromkeys(("chat", "generate_content", "text_completion", "call_llm", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    "agent_handoff": "handoff",
}
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_TOOL = ("gen_ai.tool.name", "tool.name")
_HANDOFF = "handoff to "
_SUMMARY_OF_TOOLS = "(merged tools)"
"""Google's ADK adds a span of this name to calls that ran in parallel."""
_STEPS_OF_AN_AGENT = re.compile(r"(call_)?(agent|model|llm|tools?)|__\w+__|\d*|\w+_hook|.*\.(before|after)_\w+")

_GIVEN = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_MADE = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_TOTAL = ("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total")
_CACHED = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.details.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
)
_CACHE_WRITES = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "llm.token_count.prompt_details.cache_write",
)

_STOPS: dict[str, Stop] = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "length"),
    **dict.fromkeys(("content_filter", "safety"), "safety"),
    "refusal": "refusal",
}
_STOP_IN_A_REPLY = re.compile(r'"(?:finish_reason|stop_reason|incomplete_details":\s*\{"reason)":\s*"(\w+)"')
_STATUS = ("http.response.status_code", "http.status_code", "error.type")


def kind_of(span: Span) -> Kind:
    found = span.attributes
    if MCP_SERVER in found or first(found, *_TOOL) == _SUMMARY_OF_TOOLS:
        return "other"
    stated = first(found, "openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
    kind = _KINDS.get(str(stated).lower(), "other")
    if kind == "tool" and span.name.startswith(_HANDOFF) and not first(found, *_TOOL):
        return "handoff"
    if kind == "other" and first(found, *URL) and first(found, *METHOD) and not first(found, *_MODEL):
        return "http"
    return "model" if not stated and first(found, *_MODEL) else kind


def subject_of(span: Span, kind: Kind) -> str:
    """The model, the tool, or the agent that is handed to."""
    found = span.attributes
    if kind == "tool":
        return _name(first(found, *_TOOL) or _subject(span.name, ".tool"))
    if kind == "handoff":
        return _name(first(found, "gen_ai.handoff.to_agent") or span.name.removeprefix(_HANDOFF))
    return _name(first(found, *_MODEL))


def stated_agent(span: Span) -> str:
    return _name(first(span.attributes, "gen_ai.agent.name", "agent.name"))


def implied_agent(span: Span, kind: Kind) -> str:
    """By LangChain's metadata or, for an agent's span, by what the span is called."""
    name = _metadata(span, "lc_agent_name")
    if kind in ("agent", "model"):
        nodes = [step.partition(":")[0] for step in _metadata(span, "langgraph_checkpoint_ns").split("|")]
        name = name or next((node for node in reversed(nodes) if not _STEPS_OF_AN_AGENT.fullmatch(node)), "")
    if kind == "agent":
        name = name or first(span.attributes, "graph.node.id", "traceloop.entity.name") or _subject(span.name, ".run")
    return _name(name)


def usage_of(span: Span) -> Usage | None:
    """Cached tokens are part of the input. Anthropic counts them apart, and some libraries pass its numbers on."""
    if span.is_cut and (received := received_reply(span)) and received.usage.total:
        return received.usage
    given, made, cached, written, total = (
        _count(span, keys) for keys in (_GIVEN, _MADE, _CACHED, _CACHE_WRITES, _TOTAL)
    )
    if given < cached + written or total == given + cached + written + made:
        given += cached + written
    return Usage(given, made, cached, written) if given or made else None


def stop_of(span: Span) -> Stop | None:
    """Why the reply ended early, if it did."""
    if (received := received_reply(span)) and received.stop:
        return received.stop
    found = span.attributes
    stated = text_at(found, "gen_ai.response.finish_reasons", "llm.finish_reason", "gen_ai.completion.0.finish_reason")
    in_the_reply = _STOP_IN_A_REPLY.findall(text_at(found, "gen_ai.output.messages", "output.value"))
    reasons = [reason.lower() for reason in (*re.findall(r"\w+", stated), *in_the_reply)]
    return next((_STOPS[reason] for reason in reasons if reason in _STOPS), None)


def status_of(span: Span) -> int | None:
    """That of HTTP."""
    return int(number(first(span.attributes, *_STATUS)) or 0) % 1000 or None


def _count(span: Span, keys: tuple[str, ...]) -> int:
    return min(max(int(number(first(span.attributes, *keys)) or 0), 0), 2**53)


def _metadata(span: Span, key: str) -> str:
    found = span.attributes
    flat = text_at(found, f"metadata.{key}", f"traceloop.association.properties.{key}")
    return flat or text_at(json_in(found.get("metadata")), key)


def _name(raw: Any) -> str:
    """One spelling for names that look the same."""
    return normalize("NFC", str(raw or "")).strip()


def _subject(name: str, ending: str) -> str:
    """From a span's name, such as `invoke_agent writer` or `agent_run [writer]`."""
    operation, _, rest = name.partition(" ")
    if operation in _KINDS or operation == "agent_run":
        name = rest.strip("[]")
    return name.removesuffix(ending)
