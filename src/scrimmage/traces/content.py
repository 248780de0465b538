"""The prompt and the reply of a model span, from the several places where instrumentations put them."""

import json
from collections.abc import Iterator
from typing import Any

from scrimmage.text.json_text import as_text
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Message, Tool, ToolCall

_ASSISTANT = ("assistant", "model", "ai")


def parsed(value: Any) -> Any:
    """Attributes are flat, so a map or a list comes as JSON text."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value, parse_constant=lambda _: None)
        except (ValueError, RecursionError):
            pass
    return value


def first(fields: Any, *keys: str) -> Any:
    """The first of these keys that holds something."""
    if not isinstance(fields, dict):
        return None
    for key in keys:
        value = fields.get(key)
        if value is not None and value != "":
            return value
    return None


def text_at(fields: Any, *keys: str) -> str:
    """As `first`, but as text, which is empty if no key holds anything."""
    return _text_of(first(fields, *keys))


def _text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def prompt_of(span: Span) -> tuple[str, list[Message]]:
    """The system prompt and the conversation."""
    found = span.attributes
    adk = parsed(found.get("gcp.vertex.agent.llm_request"))
    in_events = [
        {"role": event.name.split(".")[1], **event.attributes}
        for event in span.events
        if event.name.startswith("gen_ai.") and event.name.endswith(".message")
    ]
    raw = _items(found.get("gen_ai.input.messages")) or _numbered(found, "llm.input_messages", "gen_ai.prompt")
    raw = raw or _items(first(adk, "contents")) or in_events
    stated = first(found, "gen_ai.system_instructions") or first(first(adk, "config"), "system_instruction")
    system = [_text(stated)] if stated else []
    messages: list[Message] = []
    for entry in map(_unwrapped, raw):
        if str(entry.get("role")).lower() in ("system", "developer"):
            system.append(_text(first(entry, "parts", "content", "contents")))
        else:
            messages += _messages(entry)
    return "\n".join(dict.fromkeys(system)), messages


def reply_of(span: Span) -> Message:
    found = span.attributes
    adk = parsed(found.get("gcp.vertex.agent.llm_response"))
    raw = _items(found.get("gen_ai.output.messages")) or _numbered(found, "llm.output_messages", "gen_ai.completion")
    raw = raw or _items(first(adk, "content"))
    choices = [event for event in span.events if event.name == "gen_ai.choice"]
    raw = raw or [{"content": first(choice.attributes, "message", "content")} for choice in choices]
    output = found.get("gen_ai.output")
    if output and not raw:
        calls = [item for item in _items(output) if "tool.name" in item]
        raw = [{"tool_calls": calls} if calls else {"content": as_text(output)}]
    parts = [message for entry in raw for message in _messages(_unwrapped(entry) | {"role": "assistant"})]
    text = "\n".join(part.text for part in parts if part.text)
    return Message("assistant", text, [call for part in parts for call in part.calls])


def tools_of(span: Span) -> list[Tool]:
    raw = _items(span.attributes.get("gen_ai.tool.definitions"))
    raw = raw or _numbered(span.attributes, "llm.tools", "llm.request.functions")
    tools = []
    for entry in raw:
        definition = parsed(first(entry.get("tool"), "json_schema")) or entry
        function = first(definition, "function") or definition
        if name := first(function, "name"):
            parameters = parsed(first(function, "parameters", "input_schema"))
            tools.append(Tool(str(name), text_at(function, "description"), parameters))
    return tools


def _items(value: Any) -> list[dict[str, Any]]:
    """The maps in a list, in JSON text, or under numbered keys."""
    value = parsed(value)
    if isinstance(value, dict):
        numbered = all(key.isdecimal() and len(key) < 10 for key in value)
        value = [value[key] for key in sorted(value, key=int)] if numbered else [value]
    if not isinstance(value, list):
        return []
    return [item for item in map(parsed, value) if isinstance(item, dict)]


def _numbered(attributes: dict[str, Any], *prefixes: str) -> list[dict[str, Any]]:
    """The list that was flattened into keys such as `PREFIX.0.message.role`."""
    for prefix in prefixes:
        tree: dict[str, Any] = {}
        for key, value in attributes.items():
            if key.startswith(f"{prefix}."):
                _put(tree, key[len(prefix) + 1 :].split(".", 10), value)
        numbered = {key: value for key, value in tree.items() if key.isdecimal()}
        if found := _items(numbered or attributes.get(prefix)):
            return found
    return []


def _put(tree: dict[str, Any], path: list[str], value: Any) -> None:
    """It is dropped if the path leads through another value."""
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
        if not isinstance(tree, dict):
            return
    tree[path[-1]] = value


def _unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """OpenInference wraps each thing in a map that names its kind."""
    inner = first(entry, "message", "tool_call", "message_content")
    return inner if isinstance(inner, dict) else entry


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = [_unwrapped(part) for part in _items(content)]
    known = ("type", "text", "function_call", "function_response", "toolUse", "toolResult")
    # Text that merely is JSON, such as a structured answer, stays text.
    is_parts = parts and all(first(part, *known) is not None for part in parts)
    if is_parts and not str(content).startswith('{"'):
        return parts
    return [{"text": _text_of(content)}]


def _text(content: Any) -> str:
    texts = (first(part, "text", "content") for part in _parts(content) if "text" in str(part.get("type", "text")))
    return "\n".join(as_text(text) for text in texts if text)


def _messages(entry: dict[str, Any]) -> Iterator[Message]:
    content = first(entry, "parts", "content", "contents")
    calls = [_call(_unwrapped(call)) for call in _items(entry.get("tool_calls"))]
    for part in _parts(content):
        use = _part_of_kind(part, ("tool_call", "tool_use"), ("function_call", "toolUse"))
        result = _part_of_kind(part, ("tool_call_response", "tool_result"), ("function_response", "toolResult"))
        if use:
            calls.append(_call(use))
        elif result:
            id = text_at(result, "id", "tool_use_id", "toolUseId")
            yield Message("tool", text_at(result, "response", "result", "content"), call_id=id or None)
    role = str(entry.get("role")).lower()
    text = _text(content)
    if role == "tool" and text:
        yield Message("tool", text, call_id=text_at(entry, "tool_call_id", "id") or None)
    elif text or calls:
        yield Message("assistant" if role in _ASSISTANT else "user", text, calls)


def _part_of_kind(part: dict[str, Any], types: tuple[str, ...], wrappers: tuple[str, ...]) -> Any:
    """A part names its kind in `type`, or else by the one key that wraps it."""
    return part if part.get("type") in types else first(part, *wrappers)


def _call(raw: Any) -> ToolCall:
    function = first(raw, "function") or raw
    args = parsed(first(function, "arguments", "args", "input", "tool.args"))
    name = text_at(function, "name", "tool.name")
    return ToolCall(text_at(raw, "id", "toolUseId"), name, {} if args is None else args)
