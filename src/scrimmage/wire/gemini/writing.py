"""Writes a reply, a stream or an error."""

import math
from collections.abc import Sequence
from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply, Usage
from scrimmage.wire.writing import Split

_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    499: "CANCELLED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    parts = _parts(reply, (reply.thinking,), (reply.text,))
    return _chunk(parts or [{"text": ""}], prompt, serial, reply.usage)


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    parts = _parts(reply, split(reply.thinking), split(reply.text))
    # As with the real API, parallel calls arrive together, in the chunk that finishes.
    last = len(parts) - max(1, len(reply.calls))
    chunks = [_chunk([part], prompt, serial) for part in parts[:last]]
    chunks.append(_chunk(parts[last:] or [{"text": ""}], prompt, serial, reply.usage))
    return b"".join([b"data: %s\r\n\r\n" % chunk for chunk in chunks])


def write_error(refusal: Refusal) -> Any:
    usual = "INTERNAL" if refusal.status >= 500 else "INVALID_ARGUMENT"
    status = _STATUSES.get(refusal.status, usual)
    error = {"code": refusal.status, "message": refusal.message, "status": status}
    if refusal.retry_after is not None:  # Google's clients read this, and not the header.
        delay = f"{math.ceil(refusal.retry_after * 1000) / 1000:g}s"
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return {"error": error}


def write_stream_error(refusal: Refusal) -> bytes:
    return b"data: %s\r\n\r\n" % encode(write_error(refusal))


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, f"The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")


def _parts(reply: Reply, thoughts: Sequence[str], said: Sequence[str]) -> list[dict[str, Any]]:
    return [
        *({"text": text, "thought": True} for text in thoughts if text),
        *({"text": text} for text in said if text),
        *({"functionCall": {"id": call.id, "name": call.name, "args": call.args}} for call in reply.calls),
    ]


def _chunk(parts: list[dict[str, Any]], prompt: Prompt, serial: int, usage: Usage | None = None) -> bytes:
    """The one with `usage` is the last."""
    candidate: dict[str, Any] = {"content": {"role": "model", "parts": parts}, "index": 0}
    chunk: dict[str, Any] = {"candidates": [candidate], "modelVersion": prompt.model, "responseId": f"gen-{serial}"}
    if usage:
        candidate["finishReason"] = "STOP"
        chunk["usageMetadata"] = {
            "promptTokenCount": usage.input_tokens,
            "cachedContentTokenCount": usage.cached_tokens,
            "candidatesTokenCount": usage.output_tokens,
            "totalTokenCount": usage.input_tokens + usage.output_tokens,
        }
    return encode(chunk)
