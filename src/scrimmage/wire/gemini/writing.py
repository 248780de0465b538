"""Writes a reply, a stream or an error."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.json import format as indented

from scrimmage.text.encoding import encode
from scrimmage.wire.gemini.signing import is_gemini_3, signs
from scrimmage.wire.model import Prompt, Refusal, Reply, ToolCall
from scrimmage.wire.signatures import sign, sign_call
from scrimmage.wire.writing import Split

Part = dict[str, Any]

_FINISH_REASONS = {None: "STOP", "length": "MAX_TOKENS", "refusal": "PROHIBITED_CONTENT", "safety": "SAFETY"}
_BLOCKED = {"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "HIGH", "blocked": True}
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
    if reply.stop == "safety":  # All that the model wrote is withheld.
        return _last_chunk([], reply, prompt, serial)
    said = _text_parts([reply.text])
    calls = _call_parts(reply)
    if signs(reply, prompt):
        _sign(said, calls, reply, prompt)
    return _last_chunk(_opening_parts(reply, prompt, [reply.thinking]) + said + calls, reply, prompt, serial)


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    """A call's arguments are never split."""
    opening = _opening_parts(reply, prompt, split(reply.thinking))
    said = _text_parts(split(reply.text))
    calls = _call_parts(reply)
    if reply.stop == "safety":
        ahead = opening + said
        last = []
    elif is_gemini_3(prompt.model):  # Each call has a chunk of its own, and an empty text finishes.
        ahead = opening + said + calls
        last = [{"text": ""}]
        if ahead:
            _sign(last, calls, reply, prompt)
    else:  # Parallel calls arrive together, in the chunk that finishes.
        last = calls or said[-1:]
        ahead = opening + (said if calls else said[:-1])
        if signs(reply, prompt):
            _sign(said, calls, reply, prompt)
    chunks = [_chunk({"content": {"role": "model", "parts": [part]}, "index": 0}, prompt, serial) for part in ahead]
    chunks.append(_last_chunk(last, reply, prompt, serial))
    return b"".join([b"data: %s\r\n\r\n" % chunk for chunk in chunks])


def sent_calls(reply: Reply) -> list[ToolCall]:
    """Gemini sends a call whole or not at all."""
    if reply.stop == "safety":
        return []
    return reply.whole_calls


def write_error(refusal: Refusal) -> Any:
    usual = "INTERNAL" if refusal.status >= 500 else "INVALID_ARGUMENT"
    status = refusal.code or _STATUSES.get(refusal.status, usual)
    error = {"code": refusal.status, "message": refusal.message, "status": status}
    if refusal.retry_after is not None:  # Google's clients read this, and not the header.
        delay = f"{math.ceil(refusal.retry_after * 1000) / 1000:g}s"
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return {"error": error}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    """It is no event, but bare JSON after the last one."""
    return indented(encode(write_error(refusal))) + b"\n"


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, f"The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")


def _opening_parts(reply: Reply, prompt: Prompt, thoughts: Sequence[str]) -> list[Part]:
    parts: list[Part] = [{"text": text, "thought": True} for text in thoughts if text]
    if reply.hosted:
        from scrimmage.wire.gemini.hosted import hosted_parts

        parts += hosted_parts(reply, prompt)
    return parts


def _text_parts(said: Sequence[str]) -> list[Part]:
    return [{"text": text} for text in said if text]


def _call_parts(reply: Reply) -> list[Part]:
    return [{"functionCall": {"id": call.id, "name": call.name, "args": call.args}} for call in sent_calls(reply)]


def _sign(said: list[Part], calls: list[Part], reply: Reply, prompt: Prompt) -> None:
    """The first call carries the signature, and the text does where there is no call."""
    if calls:
        calls[0]["thoughtSignature"] = sign_call(reply.calls[0].name, prompt.live)
    elif said and not prompt.live:
        said[0]["thoughtSignature"] = sign(reply.text)


def _last_chunk(parts: list[Part], reply: Reply, prompt: Prompt, serial: int) -> bytes:
    candidate: dict[str, Any] = {
        "content": {"role": "model", "parts": parts or [{"text": ""}]},
        "index": 0,
        "finishReason": _FINISH_REASONS[reply.stop],
    }
    if reply.stop == "safety":
        candidate["content"] = {}
        candidate["safetyRatings"] = [_BLOCKED]
    elif reply.stop and not parts:
        candidate["content"] = {"role": "model"}
    elif reply.hosted:
        from scrimmage.wire.gemini.hosted import grounding

        candidate |= grounding(reply)
    usage = reply.usage
    counts = {
        "promptTokenCount": usage.input_tokens,
        "cachedContentTokenCount": usage.cached_tokens,
        "candidatesTokenCount": usage.output_tokens,
        "totalTokenCount": usage.input_tokens + usage.output_tokens,
    }
    return _chunk(candidate, prompt, serial, counts)


def _chunk(candidate: dict[str, Any], prompt: Prompt, serial: int, counts: dict[str, int] | None = None) -> bytes:
    chunk: dict[str, Any] = {"candidates": [candidate], "modelVersion": prompt.model, "responseId": f"gen-{serial}"}
    if counts:
        chunk["usageMetadata"] = counts
    return encode(chunk)
