"""Anthropic Messages."""

import re
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.text.encoding import encode
from scrimmage.wire.model import ANY_TOOL, Message, Prompt, Refusal, Reply, Tool, ToolCall, Usage
from scrimmage.wire.reading import (
    ABSENT,
    Memo,
    arguments,
    count,
    results_then_user,
    split_system,
    string,
    text_of,
    texts,
)
from scrimmage.wire.writing import json_text, named_events, pieces

NAME = "messages"
PROVIDER = "anthropic"
ENDING = re.compile(rb'"type": ?"message_(?:delta|stop)"')

_SIGNATURE = "c2NyaW1tYWdl"
_ERRORS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class _Request(Struct):
    messages: list[Raw]
    model: str = ""
    system: Raw = ABSENT
    tools: Raw = ABSENT
    stream: bool | None = None
    tool_choice: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None
    output_format: dict[str, Any] | None = None


_decode = Decoder(_Request).decode
_system = Memo(text_of)


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    system, messages = split_system(_system(request.system), map(_turn, request.messages))
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=_tools(request.tools),
        stream=bool(request.stream),
        schema=_schema(request),
        must_call=_must_call(request.tool_choice or {}),
    )


def _schema(request: _Request) -> Any:
    shape = (request.output_config or {}).get("format") or request.output_format
    return shape.get("schema", {}) if shape else None


def _must_call(choice: dict[str, Any]) -> str | None:
    if choice.get("type") == "any":
        return ANY_TOOL
    return string(choice.get("name")) or None


@Memo
def _turn(message: Any) -> list[Message]:
    role = message["role"]
    content = message["content"]
    blocks = content if isinstance(content, list) else []
    if role == "assistant":
        return [Message("assistant", text_of(content), _calls(blocks))]
    if role == "system":
        return [Message("system", text_of(content))]
    results = [message for block in blocks if block.get("type") == "tool_result" for message in _result(block)]
    return results_then_user(results, texts(content))


def _result(block: Any) -> list[Message]:
    """Claude Code appends its reminders to a tool's result."""
    text, opening, reminder = text_of(block.get("content")).partition("\n\n<system-reminder>")
    result = Message("tool", text, [], string(block["tool_use_id"]), bool(block.get("is_error")))
    if not opening:
        return [result]
    return [Message("system", opening.lstrip() + reminder), result]


def _calls(blocks: list[Any]) -> list[ToolCall]:
    uses = [block for block in blocks if block.get("type") == "tool_use"]
    return [ToolCall(string(use.get("id")), string(use["name"]), arguments(use.get("input"))) for use in uses]


@Memo
def _tools(tools: Any) -> list[Tool]:
    return [
        Tool(string(tool.get("name") or tool["type"]), string(tool.get("description")), tool.get("input_schema"))
        for tool in tools or ()
    ]


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return encode(_message(reply, prompt, serial))


def write_stream(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    message = _message(reply, prompt, serial)
    opening: dict[str, Any] = message | {
        "content": [],
        "stop_reason": None,
        "usage": message["usage"] | {"output_tokens": 0},
    }
    events: list[dict[str, Any]] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        empty, deltas = _deltas(block)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events += [{"type": "message_delta", "delta": stop, "usage": message["usage"]}, {"type": "message_stop"}]
    return named_events(events)


def write_error(refusal: Refusal) -> Any:
    usual = "api_error" if refusal.status >= 500 else "invalid_request_error"
    kind = _ERRORS.get(refusal.status, usual)
    return {"type": "error", "error": {"type": kind, "message": refusal.message}}


def _message(reply: Reply, prompt: Prompt, serial: int) -> dict[str, Any]:
    content: list[dict[str, Any]] = []
    if reply.thinking:
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": _SIGNATURE})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.args} for call in reply.calls]
    usage = reply.usage
    return {
        "id": f"msg_{serial}",
        "type": "message",
        "role": "assistant",
        "model": prompt.model,
        "content": content,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": max(0, usage.input_tokens - usage.cached_tokens),
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": usage.cached_tokens,
            "output_tokens": usage.output_tokens,
        },
    }


def _deltas(block: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a block opens without, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(block["thinking"])]
        return {"thinking": "", "signature": ""}, [*deltas, {"type": "signature_delta", "signature": _SIGNATURE}]
    parts = pieces(json_text(block["input"]))
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in parts]


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    blocks: dict[int, dict[str, Any]] = {}
    usage: dict[str, Any] = {}
    for event in events:
        message = event.get("message", event)
        usage |= {key: value for key, value in (message.get("usage") or {}).items() if value is not None}
        blocks |= enumerate(message.get("content") or ())
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "thinking", "partial_json"}:
                block[key] = block.get(key, "") + event["delta"][key]
    whole = [block | {"input": block.get("partial_json") or block.get("input")} for block in blocks.values()]
    cached = count(usage.get("cache_read_input_tokens"))
    given = count(usage.get("input_tokens")) + count(usage.get("cache_creation_input_tokens")) + cached
    return Reply(
        "".join(texts(whole)),
        _calls(whole),
        "".join(string(block.get("thinking")) for block in whole),
        Usage(given, count(usage.get("output_tokens")), cached),
    )
