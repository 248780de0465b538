"""Chat Completions as OpenRouter speaks it. Its own client insists on the differences."""

from typing import Any

from msgspec.structs import replace

from scrimmage.text.encoding import encode
from scrimmage.wire import chat
from scrimmage.wire.chat import ENDING, FRAMING, NAME, read_prompt, read_reply
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.reading import parse
from scrimmage.wire.writing import CREATED, Split

__all__ = ["ENDING", "FRAMING", "NAME", "read_prompt", "read_reply"]

PROVIDER = "openrouter"


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return _reworded(parse(chat.write_reply(reply, prompt, serial)) | {"system_fingerprint": None}, prompt)


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    """It reports usage unasked, and no chunk lacks a choice."""
    chunks = list(FRAMING.events(chat.write_stream(reply, replace(prompt, stream_usage=True), serial, split)))
    chunks[-1]["choices"] = [{"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None}]
    events = [FRAMING.frame(_reworded(chunk, prompt)) for chunk in chunks]
    return b"".join([b": OPENROUTER PROCESSING\n\n", *events, FRAMING.frame(b"[DONE]")])


def write_error(refusal: Refusal) -> Any:
    error: dict[str, Any] = {"code": refusal.status, "message": refusal.message}
    if refusal.code:
        error["metadata"] = {"error_type": refusal.code}
    return {"error": error}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    head = {"id": "gen-error", "object": "chat.completion.chunk", "created": CREATED, "model": ""}
    choice = {"index": 0, "delta": {"content": ""}, "finish_reason": "error"}
    return FRAMING.frame(encode(head | write_error(refusal) | {"choices": [choice]}))


def overflow(tokens: int, window: int) -> Refusal:
    message = (
        f"This endpoint's maximum context length is {window} tokens. However, you requested about {tokens} tokens. "
        "Please reduce the length of either one."
    )
    return Refusal(400, message, code="context_length_exceeded")


def _reworded(completion: dict[str, Any], prompt: Prompt) -> bytes:
    for choice in completion["choices"]:
        choice["native_finish_reason"] = choice["finish_reason"]
        part = choice.get("message") or choice["delta"]
        thinking = part.pop("reasoning_content", None)
        if thinking:
            part["reasoning"] = thinking
            part["reasoning_details"] = [{"type": "reasoning.text", "text": thinking, "format": "unknown", "index": 0}]
    return encode(completion | {"provider": prompt.model.partition("/")[0]})
