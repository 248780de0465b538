"""Ollama's /api/generate, which takes one prompt and gives one text."""

from functools import partial
from typing import Any

from scrimmage.wire.ollama import (
    ENDING,
    FRAMING,
    PROVIDER,
    overflow,
    read_prompt,
    read_reply,
    write_error,
    write_stream_error,
    writing,
)

__all__ = [
    "ENDING",
    "FRAMING",
    "PROVIDER",
    "overflow",
    "read_prompt",
    "read_reply",
    "write_error",
    "write_stream_error",
]

NAME = "generate"


def _as_response(part: writing.Part) -> dict[str, Any]:
    others = {key: value for key, value in part.items() if key != "content"}
    return {"response": part.get("content", "")} | others


write_reply = partial(writing.write_reply, shape=_as_response)
write_stream = partial(writing.write_stream, shape=_as_response)
