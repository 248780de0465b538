"""Writes a reply, a stream or an error."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.signatures import sign
from scrimmage.wire.writing import Split, json_text, named_events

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


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return encode(_message(reply, prompt, serial))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    message = _message(reply, prompt, serial)
    opening: dict[str, Any] = message | {
        "content": [],
        "stop_reason": None,
        "usage": message["usage"] | {"output_tokens": 0},
    }
    events: list[dict[str, Any]] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        empty, deltas = _deltas(block, split)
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


def write_stream_error(refusal: Refusal) -> bytes:
    return named_events([write_error(refusal)])


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, f"prompt is too long: {tokens} tokens > {window} maximum")


def _message(reply: Reply, prompt: Prompt, serial: int) -> dict[str, Any]:
    content: list[dict[str, Any]] = []
    if reply.thinking:
        content.append({"type": "thinking", "thinking": reply.thinking, "signature": sign(reply.thinking)})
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


def _deltas(block: dict[str, Any], split: Split) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a block opens without, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in split(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in split(block["thinking"])]
        return {"thinking": "", "signature": ""}, [
            *deltas,
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    parts = split(json_text(block["input"]))
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in parts]
