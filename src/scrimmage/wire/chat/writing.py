"""Writes a reply, a stream or an error."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply, ToolCall, Usage
from scrimmage.wire.writing import CREATED, Split, json_text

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


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.calls:
        message["content"] = reply.text or None
        message["tool_calls"] = [_written_call(call, json_text(call.args)) for call in reply.calls]
    finish = _finish(reply).encode()
    return _COMPLETION % (serial, CREATED, encode(prompt.model), encode(message), finish, _written_usage(reply.usage))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    deltas: list[dict[str, Any]] = [{"role": "assistant", "content": ""}]
    for field, text in (("reasoning_content", reply.thinking), ("content", reply.text)):
        for piece in split(text):
            deltas.append({field: piece})
    for index, call in enumerate(reply.calls):
        deltas.append({"tool_calls": [{"index": index, **_written_call(call, "")}]})
        for piece in split(json_text(call.args)):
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
    return {"error": {"message": refusal.message, "type": kind, "param": refusal.param, "code": refusal.code or code}}


def write_stream_error(refusal: Refusal) -> bytes:
    return b"data: %s\n\n" % encode(write_error(refusal))


def overflow(tokens: int, window: int) -> Refusal:
    message = (
        f"This model's maximum context length is {window} tokens. However, your messages resulted in {tokens} tokens. "
        "Please reduce the length of the messages."
    )
    return Refusal(400, message, code="context_length_exceeded", param="messages")


def _finish(reply: Reply) -> str:
    return "tool_calls" if reply.calls else "stop"


def _written_call(call: ToolCall, args: str) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": args}}


def _written_usage(usage: Usage) -> bytes:
    total = usage.input_tokens + usage.output_tokens
    return _USAGE % (usage.input_tokens, usage.output_tokens, total, usage.cached_tokens)
