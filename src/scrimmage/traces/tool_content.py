"""The arguments and the result of a tool span, without what frameworks wrap them in."""

from typing import Any

from scrimmage.text.json_text import data_in, json_in
from scrimmage.traces.attributes import first, text_at, text_of
from scrimmage.traces.content import text_in
from scrimmage.traces.spans import Span

_CALL_ID = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "traceloop.association.properties.lc_tool_call_id")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "traceloop.entity.input",
    "input.value",
)
_RESULT = (
    "gen_ai.tool.call.result",
    "gen_ai.output",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "traceloop.entity.output",
    "output.value",
)


def call_id_of(span: Span) -> str:
    return text_at(span.attributes, *_CALL_ID) or text_at(_langchain_message(span), "tool_call_id")


def arguments_of(span: Span) -> Any:
    """None if the span does not say."""
    found = first(span.attributes, *_ARGUMENTS) or _in_event(span, "gen_ai.tool.message", "content")
    args = data_in(found) if isinstance(found, str) else found
    if isinstance(args, dict) and "input_str" in args:  # OpenLLMetry.
        return first(args, "inputs") or data_in(text_of(args["input_str"]))
    if isinstance(args, dict) and {"args", "kwargs"} <= args.keys():  # As the Python function got them.
        return args["kwargs"] if not args["args"] else {key: args[key] for key in ("args", "kwargs")}
    return args


def result_of(span: Span) -> str:
    if message := _langchain_message(span):
        return text_in(message.get("content"))
    found = first(span.attributes, *_RESULT)
    response = json_in(found)
    if isinstance(response, dict) and {"name", "response"} <= response.keys():  # Gemini's FunctionResponse.
        return text_of(response["response"])
    return text_of(found) or text_in(_in_event(span, "gen_ai.choice", "message"))


def _langchain_message(span: Span) -> dict[str, Any] | None:
    """Its ToolMessage, which each way of serializing puts at another depth."""
    found = json_in(first(span.attributes, *_RESULT))
    while isinstance(found, dict) and not {"tool_call_id", "content"} <= found.keys():
        found = first(found, "output", "data", "kwargs")
    return found if isinstance(found, dict) else None


def _in_event(span: Span, name: str, key: str) -> Any:
    return next((first(event.attributes, key) for event in span.events if event.name == name), None)
