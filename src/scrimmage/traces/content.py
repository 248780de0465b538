"""The prompt and the reply of a model span, from the several places where instrumentations put them."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from scrimmage.text.json_text import as_text, json_in
from scrimmage.traces.attributes import first, items, numbered, text_at, text_of
from scrimmage.traces.bodies import received_reply, sent_prompt
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Message, Tool, ToolCall

_ASSISTANT = ("assistant", "model", "ai")
_DETAILS = "gen_ai.client.inference.operation.details"
_PRINTED_CALL = "ResponseFunctionToolCall("
"""One instrumentation of the Agents SDK prints the object, and sends that as the reply's text."""


def prompt_of(span: Span) -> tuple[str, list[Message]]:
    """The system prompt and the conversation."""
    if span.is_cut and (sent := sent_prompt(span)):
        return sent.system, sent.messages
    found = _with_details(span)
    adk = json_in(found.get("gcp.vertex.agent.llm_request"))
    in_events = [
        {"role": event.name.split(".")[1], **event.attributes}
        for event in span.events
        if event.name.startswith("gen_ai.") and event.name.endswith(".message")
    ]
    raw = items(found.get("gen_ai.input.messages")) or numbered(found, "llm.input_messages", "gen_ai.prompt")
    raw = raw or items(first(adk, "contents")) or in_events or _plain(found, "input.value")
    stated = first(found, "gen_ai.system_instructions") or first(first(adk, "config"), "system_instruction")
    system = [text_in(stated)] if stated else []
    messages: list[Message] = []
    for entry in map(_unwrapped, raw):
        if str(entry.get("role")).lower() in ("system", "developer"):
            system.append(text_in(first(entry, "parts", "content", "contents")))
        else:
            messages += _messages(entry)
    return "\n".join(dict.fromkeys(system)), messages


def reply_of(span: Span) -> Message | None:
    """None if the span does not say, which is not the same as an empty reply."""
    received = received_reply(span)
    if received and (span.is_cut or received.stop == "refusal"):
        return Message("assistant", received.text, received.calls)
    found = _with_details(span)
    adk = json_in(found.get("gcp.vertex.agent.llm_response"))
    raw = items(found.get("gen_ai.output.messages")) or numbered(found, "llm.output_messages", "gen_ai.completion")
    raw = raw or items(first(adk, "content"))
    choices = [event for event in span.events if event.name == "gen_ai.choice"]
    raw = raw or [{"content": first(choice.attributes, "message", "content")} for choice in choices]
    output = found.get("gen_ai.output")
    if output and not raw:
        calls = [item for item in items(output) if "tool.name" in item]
        raw = [{"tool_calls": calls} if calls else {"content": as_text(output)}]
    raw = raw or _plain(found, "output.value")
    parts = [message for entry in raw for message in _messages(_unwrapped(entry) | {"role": "assistant"})]
    reply = as_one(parts)
    is_unknown = not raw or span.is_cut or "__REDACTED__" in str(raw)
    return None if is_unknown and not (reply.text or reply.calls) else reply


def as_one(parts: list[Message]) -> Message:
    """Some protocols have a message for each part of a reply."""
    text = "\n".join(part.text for part in parts if part.text)
    return Message("assistant", text, [call for part in parts for call in part.calls if call.name])


def tools_of(span: Span) -> list[Tool]:
    raw = items(_with_details(span).get("gen_ai.tool.definitions"))
    raw = raw or numbered(span.attributes, "llm.tools", "llm.request.functions")
    tools = []
    for entry in raw:
        definition = json_in(first(entry.get("tool"), "json_schema")) or entry
        function = first(definition, "function") or definition
        if name := first(function, "name"):
            parameters = json_in(first(function, "parameters", "input_schema"))
            tools.append(Tool(str(name), text_at(function, "description"), parameters))
    return tools


def text_in(content: Any) -> str:
    """Of a message's content, which is text or a list of parts."""
    texts = (first(part, "text", "content") for part in _parts(content) if "text" in str(part.get("type", "text")))
    return "\n".join(as_text(text) for text in texts if text)


def _with_details(span: Span) -> dict[str, Any]:
    """The conventions allow the content to be on an event in place of the span."""
    details = [event.attributes for event in span.events if event.name == _DETAILS]
    return {key: value for found in (*details, span.attributes) for key, value in found.items()}


def _plain(found: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """JSON there is a library's own object, and no message."""
    value = json_in(first(found, key))
    return [{"content": value}] if isinstance(value, str) else []


def _unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """OpenInference wraps each thing in a map that names its kind."""
    inner = first(entry, "message", "message_content", "tool_call")
    return inner if isinstance(inner, dict) else entry


def _parts(content: Any) -> list[dict[str, Any]]:
    if isinstance(content, dict) and content and all(isinstance(text, str) for text in content.values()):
        with suppress(ValueError):  # Texts under numbered keys.
            return [{"text": content[key]} for key in sorted(content, key=int)]
    parts = [_unwrapped(part) for part in items(content)]
    known = ("type", "text", "function_call", "function_response", "toolUse", "toolResult", "reasoningContent")
    # Text that merely is JSON, such as a structured answer, stays text.
    is_parts = parts and all(first(part, *known) is not None for part in parts)
    if is_parts and not _is_data(content, parts):
        return [_printed_call(part) or part for part in parts]
    return [{"text": text_of(content)}]


def _is_data(content: Any, parts: list[dict[str, Any]]) -> bool:
    """A model's own JSON may have a `type` too, though hardly one of a part."""
    kinds = ("text", "tool", "function", "reason", "think", "image", "audio", "file", "blob", "uri", "document")
    types = [str(part["type"]) for part in parts if "type" in part]
    has_a_strange_type = bool(types) and not any(kind in type for kind in kinds for type in types)
    return has_a_strange_type or (isinstance(content, str) and content.lstrip().startswith("{"))


def _printed_call(part: dict[str, Any]) -> dict[str, Any] | None:
    text = text_at(part, "content")
    if not text.startswith(_PRINTED_CALL):
        return None
    with suppress(SyntaxError, ValueError, RecursionError):
        call = ast.parse(text, mode="eval").body
        keywords = call.keywords if isinstance(call, ast.Call) else []
        fields = {str(one.arg): one.value.value for one in keywords if isinstance(one.value, ast.Constant)}
        return fields | {"type": "tool_call", "id": fields.get("call_id")}
    return None


def _messages(entry: dict[str, Any]) -> Iterator[Message]:
    content = first(entry, "parts", "content", "contents")
    calls = [_call(_unwrapped(call)) for call in items(entry.get("tool_calls"))]
    if name := text_at(entry, "function_call_name"):
        calls = calls or [_call({"name": name, "arguments": entry.get("function_call_arguments_json")})]
    role = str(entry.get("role")).lower()
    in_parts = []
    has_results = False
    for part in _parts(content):
        use = _part_of_kind(part, ("tool_call", "tool_use"), ("function_call", "toolUse"))
        result = _part_of_kind(part, ("tool_call_response", "tool_result"), ("function_response", "toolResult"))
        if use:
            in_parts.append(_call(use))
        elif result:
            has_results = True
            id = text_at(result, "id", "tool_use_id", "toolUseId")
            yield Message("tool", text_in(first(result, "response", "result", "content")), call_id=id or None)
    calls = calls or [call for call in in_parts if call.name]  # Some say each call in both ways.
    text = text_in(content)
    if role == "tool" and (text or not has_results):
        yield Message("tool", text, call_id=text_at(entry, "tool_call_id", "id") or None)
    elif text or calls:
        yield Message("assistant" if role in _ASSISTANT else "user", text, calls)


def _part_of_kind(part: dict[str, Any], types: tuple[str, ...], wrappers: tuple[str, ...]) -> Any:
    """A part names its kind in `type`, or else by the one key that wraps it."""
    return part if part.get("type") in types else first(part, *wrappers)


def _call(raw: Any) -> ToolCall:
    function = first(raw, "function") or raw
    args = json_in(first(function, "arguments", "args", "input", "tool.args"))
    name = text_at(function, "name", "tool.name")
    return ToolCall(text_at(raw, "id", "toolUseId"), name, {} if args is None else args)
