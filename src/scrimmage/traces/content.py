"""The prompt and the reply of a model span, from the several places where instrumentations put them."""

import json
from collections.abc import Iterator
from typing import Any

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


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def first(fields: Any, *keys: str) -> Any:
    """The first of these keys that holds something."""
    if isinstance(fields, dict):
        for key in keys:
            if (value := fields.get(key)) is not None and value != "":
                return value
    return None


def prompt_of(span: Span) -> tuple[str, list[Message]]:
    """The system prompt and the conversation."""
    found = span.attributes
    adk = parsed(found.get("gcp.vertex.agent.llm_request"))
    notes = [
        {"role": note.name.split(".")[1], **note.attributes}
        for note in span.notes
        if note.name.startswith("gen_ai.") and note.name.endswith(".message")
    ]
    raw = _items(found.get("gen_ai.input.messages")) or _numbered(found, "llm.input_messages", "gen_ai.prompt")
    raw = raw or _items(first(adk, "contents")) or notes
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
    raw = raw or [
        {"content": first(n.attributes, "message", "content")} for n in span.notes if n.name == "gen_ai.choice"
    ]
    if not raw and (output := found.get("gen_ai.output")):
        calls = [item for item in _items(output) if "tool.name" in item]
        raw = [{"tool_calls": calls} if calls else {"content": as_text(output)}]
    parts = [message for entry in raw for message in _messages(_unwrapped(entry) | {"role": "assistant"})]
    text = "\n".join(part.text for part in parts if part.text)
    return Message("assistant", text, [call for part in parts for call in part.calls])


def tools_of(span: Span) -> list[Tool]:
    raw = _items(span.attributes.get("gen_ai.tool.definitions"))
    raw = raw or _numbered(span.attributes, "llm.tools", "llm.request.functions")
    listed = (parsed(first(entry.get("tool"), "json_schema")) or entry for entry in raw)
    return [
        Tool(str(name), as_text(first(tool, "description")), parsed(first(tool, "parameters", "input_schema")))
        for entry in listed
        if (name := first(tool := first(entry, "function") or entry, "name"))
    ]


def _items(value: Any) -> list[dict[str, Any]]:
    """The maps in a list, in JSON text, or under numbered keys."""
    value = parsed(value)
    if isinstance(value, dict):
        numbered = all(key.isdecimal() and len(key) < 10 for key in value)
        value = [value[key] for key in sorted(value, key=int)] if numbered else [value]
    return [item for item in map(parsed, value) if isinstance(item, dict)] if isinstance(value, list) else []


def _numbered(attributes: dict[str, Any], *prefixes: str) -> list[dict[str, Any]]:
    """The list that was flattened into keys such as `PREFIX.0.message.role`."""
    for prefix in prefixes:
        tree: dict[str, Any] = {}
        for key, value in attributes.items():
            if key.startswith(f"{prefix}."):
                *path, last = key[len(prefix) + 1 :].split(".", 10)
                node = tree
                for step in path:
                    node = node[step] if isinstance(node.get(step), dict) else node.setdefault(step, {})
                    if not isinstance(node, dict):
                        break
                else:
                    node[last] = value
        numbered = {key: value for key, value in tree.items() if key.isdecimal()}
        if found := _items(numbered or attributes.get(prefix)):
            return found
    return []


def _unwrapped(entry: dict[str, Any]) -> dict[str, Any]:
    """OpenInference wraps each thing in a map that names its kind."""
    inner = first(entry, "message", "tool_call", "message_content")
    return inner if isinstance(inner, dict) else entry


def _parts(content: Any) -> list[dict[str, Any]]:
    parts = [_unwrapped(part) for part in _items(content)]
    known = ("type", "text", "function_call", "function_response", "toolUse", "toolResult")
    # Text that merely is JSON, such as a structured answer, stays text.
    is_parts = parts and all(first(part, *known) is not None for part in parts)
    return parts if is_parts and not str(content).startswith('{"') else [{"text": as_text(content)}]


def _text(content: Any) -> str:
    texts = (first(part, "text", "content") for part in _parts(content) if "text" in str(part.get("type", "text")))
    return "\n".join(as_text(text) for text in texts if text)


def _messages(entry: dict[str, Any]) -> Iterator[Message]:
    content = first(entry, "parts", "content", "contents")
    calls = [_call(_unwrapped(call)) for call in _items(entry.get("tool_calls"))]
    for part in _parts(content):
        kind = part.get("type")
        if use := part if kind in ("tool_call", "tool_use") else first(part, "function_call", "toolUse"):
            calls.append(_call(use))
        elif result := (
            part if kind in ("tool_call_response", "tool_result") else first(part, "function_response", "toolResult")
        ):
            id = first(result, "id", "tool_use_id", "toolUseId")
            yield Message("tool", as_text(first(result, "response", "result", "content")), call_id=as_text(id) or None)
    role, text = str(entry.get("role")).lower(), _text(content)
    if role == "tool" and text:
        yield Message("tool", text, call_id=as_text(first(entry, "tool_call_id", "id")) or None)
    elif text or calls:
        yield Message("assistant" if role in _ASSISTANT else "user", text, calls)


def _call(raw: Any) -> ToolCall:
    function = first(raw, "function") or raw
    args = parsed(first(function, "arguments", "args", "input", "tool.args"))
    name = as_text(first(function, "name", "tool.name"))
    return ToolCall(as_text(first(raw, "id", "toolUseId")), name, {} if args is None else args)
