"""Writes a reply, whole or as a stream."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.chat import gemini
from scrimmage.wire.model import Prompt, Reply, ToolCall, Usage
from scrimmage.wire.writing import CREATED, REFUSAL, Split, json_text

_COMPLETION = (
    b'{"id":"chatcmpl-%d","object":"chat.completion","created":%d,"model":%s,'
    b'"choices":[{"index":0,"message":%s,"logprobs":null,"finish_reason":"%s"}],"usage":%s}'
)
_USAGE = (
    b'{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,'
    b'"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}'
)
_ARGUMENTS = {"function": "arguments", "custom": "input"}
"""For each type of call, the field that holds them."""


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    message = encode(_message(reply, prompt))
    return _COMPLETION % (serial, CREATED, encode(prompt.model), message, _finish(reply), _usage(reply.usage))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    deltas = _deltas(_message(reply, prompt), prompt.model, split)
    head = b'data: {"id":"chatcmpl-%d","object":"chat.completion.chunk","created":%d,"model":%s,"choices":'
    head %= (serial, CREATED, encode(prompt.model))
    chunks = [b'%s[{"index":0,"delta":%s,"finish_reason":null}]}\n\n' % (head, encode(delta)) for delta in deltas]
    chunks.append(b'%s[{"index":0,"delta":{},"finish_reason":"%s"}]}\n\n' % (head, _finish(reply)))
    if prompt.stream_usage:  # Unasked, a chunk with no choices would break clients that read choices[0].
        chunks.append(b'%s[],"usage":%s}\n\n' % (head, _usage(reply.usage)))
    return b"".join(chunks) + b"data: [DONE]\n\n"


def _message(reply: Reply, prompt: Prompt) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        calls = [_call(call, prompt) for call in reply.calls]
        calls[0] |= gemini.signature(prompt, reply.calls[0].name)
        message["content"] = reply.text or None
        message["tool_calls"] = calls
    if reply.stop == "refusal":
        message["content"] = None
        message["refusal"] = reply.text or REFUSAL
    if reply.hosted:
        message["annotations"] = _citations(reply)
    return message


def _call(call: ToolCall, prompt: Prompt) -> dict[str, Any]:
    kind = "function"
    for tool in prompt.tools:
        if tool.freeform and tool.name == call.name:
            kind = "custom"
    return {"id": call.id, "type": kind, kind: {"name": call.name, _ARGUMENTS[kind]: json_text(call.args)}}


def _citations(reply: Reply) -> list[dict[str, Any]]:
    whole_text = {"start_index": 0, "end_index": len(reply.text)}
    return [
        {"type": "url_citation", "url_citation": {"url": page.url, "title": page.title, **whole_text}}
        for call in reply.hosted
        for page in call.pages
    ]


def _deltas(message: dict[str, Any], model: str, split: Split) -> list[dict[str, Any]]:
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": None if message["content"] is None else ""}]
    for field in ("reasoning_content", "content", "refusal"):
        if message.get(field):
            for piece in split(message[field]):
                deltas.append({field: piece})
    if "annotations" in message:
        deltas.append({"annotations": message["annotations"]})
    if "tool_calls" in message:
        calls = _call_deltas(message["tool_calls"], model, split)
        if len(deltas) == len(message["tool_calls"]) == 1:  # A call that is the whole reply opens in the first chunk.
            deltas[0] |= calls.pop(0)
        deltas += calls
    return deltas


def _call_deltas(calls: list[dict[str, Any]], model: str, split: Split) -> list[dict[str, Any]]:
    """OpenAI sends one call after another, each in pieces. Gemini sends them whole and together."""
    if gemini.version(model):
        return [{"tool_calls": [{"index": index, **call} for index, call in enumerate(calls)]}]
    deltas = []
    for index, call in enumerate(calls):
        kind = call["type"]
        field = _ARGUMENTS[kind]
        opening = {"index": index, "id": call["id"], "type": kind, kind: {"name": call[kind]["name"], field: ""}}
        deltas.append({"tool_calls": [opening]})
        for piece in split(call[kind][field]):
            deltas.append({"tool_calls": [{"index": index, kind: {field: piece}}]})
    return deltas


def _finish(reply: Reply) -> bytes:
    if reply.stop == "length":
        return b"length"
    if reply.stop == "safety":
        return b"content_filter"
    return b"tool_calls" if reply.calls else b"stop"


def _usage(usage: Usage) -> bytes:
    total = usage.input_tokens + usage.output_tokens
    return _USAGE % (usage.input_tokens, usage.output_tokens, total, usage.cached_tokens, usage.cache_write_tokens)
