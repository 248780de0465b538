"""OpenAI Chat Completions."""

import re
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.text.encoding import encode
from scrimmage.wire.chat_assembly import Assembly
from scrimmage.wire.model import ANY_TOOL, Message, Prompt, Refusal, Reply, Tool, ToolCall, Usage
from scrimmage.wire.reading import ABSENT, Memo, arguments, from_user, split_system, string, text_of, texts
from scrimmage.wire.writing import CREATED, json_text, pieces

NAME = "chat"
PROVIDER = "openai"
ENDING = re.compile(rb'"finish_reason": ?"|data: ?\[DONE\]')

_COMPLETION = (
    b'{"id":"chatcmpl-%d","object":"chat.completion","created":%d,"model":%s,'
    b'"choices":[{"index":0,"message":%s,"logprobs":null,"finish_reason":"%s"}],"usage":%s}'
)
_USAGE = b'{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}'

_ERRORS = {
    401: ("invalid_request_error", "invalid_api_key"),
    402: ("insufficient_quota", "insufficient_quota"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
}


class _Request(Struct):
    messages: list[Raw]
    model: str = ""
    tools: Raw = ABSENT
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    tool_choice: dict[str, Any] | str | None = None


_decode = Decoder(_Request).decode


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    system, messages = split_system("", map(_turn, request.messages))
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=_tools(request.tools),
        stream=bool(request.stream),
        schema=_schema(request.response_format),
        must_call=_must_call(request.tool_choice),
        stream_usage=bool(request.stream_options and request.stream_options.get("include_usage")),
    )


def _schema(shape: dict[str, Any] | None) -> Any:
    if not shape or shape.get("type") == "text":
        return None
    return shape.get("json_schema", {}).get("schema", {})


def _must_call(choice: dict[str, Any] | str | None) -> str | None:
    if isinstance(choice, dict):
        return string(choice.get("function", {}).get("name"))
    return ANY_TOOL if choice == "required" else None


@Memo
def _turn(message: Any) -> list[Message]:
    role = message["role"]
    content = message.get("content")
    if role == "assistant":
        return [Message("assistant", text_of(content), [_call(call) for call in message.get("tool_calls") or ()])]
    if role in ("tool", "function"):
        return [Message("tool", text_of(content), call_id=string(message.get("tool_call_id")))]
    if role in ("system", "developer"):
        return [Message("system", text_of(content))]
    return from_user(texts(content))


def _call(call: Any) -> ToolCall:
    if custom := call.get("custom"):
        return ToolCall(string(call.get("id")), string(custom["name"]), string(custom.get("input")))
    function = call["function"]
    return ToolCall(string(call.get("id")), string(function["name"]), arguments(function.get("arguments")))


@Memo
def _tools(tools: Any) -> list[Tool]:
    described = [tool.get("function") or tool.get("custom") or {"name": tool["type"]} for tool in tools or ()]
    return [Tool(string(tool["name"]), string(tool.get("description")), tool.get("parameters")) for tool in described]


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        message["content"] = reply.text or None
        message["tool_calls"] = [_written_call(call, json_text(call.args)) for call in reply.calls]
    finish = _finish(reply).encode()
    return _COMPLETION % (serial, CREATED, encode(prompt.model), encode(message), finish, _written_usage(reply.usage))


def write_stream(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": ""}]
    for field, text in (("reasoning_content", reply.thinking), ("content", reply.text)):
        for piece in pieces(text):
            deltas.append({field: piece})
    for index, call in enumerate(reply.calls):
        deltas.append({"tool_calls": [{"index": index, **_written_call(call, "")}]})
        for piece in pieces(json_text(call.args)):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    head = b'data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":%d,"model":%s,"choices":'
    head %= (serial, CREATED, encode(prompt.model))
    chunks = [b'%s[{"index":0,"delta":%s,"finish_reason":null}]}\n\n' % (head, encode(delta)) for delta in deltas]
    chunks.append(b'%s[{"index":0,"delta":{},"finish_reason":"%s"}]}\n\n' % (head, _finish(reply).encode()))
    if prompt.stream_usage:  # Unasked, a chunk with no choices would break clients that read choices[0].
        chunks.append(b'%s[],"usage":%s}\n\n' % (head, _written_usage(reply.usage)))
    return b"".join(chunks) + b"data: [DONE]\n\n"


def write_error(refusal: Refusal) -> Any:
    usual = "server_error" if refusal.status >= 500 else "invalid_request_error"
    kind, code = _ERRORS.get(refusal.status, (usual, None))
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": code}}


def _finish(reply: Reply) -> str:
    return "tool_calls" if reply.calls else "stop"


def _written_call(call: ToolCall, args: str) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": args}}


def _written_usage(usage: Usage) -> bytes:
    total = usage.input_tokens + usage.output_tokens
    return _USAGE % (usage.input_tokens, usage.output_tokens, total, usage.cached_tokens)


def read_reply(chunks: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    if not any("choices" in chunk for chunk in chunks):
        raise ValueError("it holds no choices")
    assembly = Assembly()
    for chunk in chunks:
        assembly.add(chunk)
    return assembly.reply()
