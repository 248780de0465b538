"""Reads what a provider replied."""

from typing import Any

from scrimmage.wire.gemini.request import read_calls
from scrimmage.wire.model import Reply, Usage
from scrimmage.wire.reading import count, texts


def read_reply(chunks: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    firsts = [chunk["candidates"][0] for chunk in chunks if chunk.get("candidates")]
    parts = [part for first in firsts for part in (first.get("content") or {}).get("parts") or ()]
    usage: Any = next((chunk["usageMetadata"] for chunk in reversed(chunks) if "usageMetadata" in chunk), {})
    return Reply(
        "".join(texts([part for part in parts if not part.get("thought")])),
        read_calls(parts),
        "".join(texts([part for part in parts if part.get("thought")])),
        Usage(
            count(usage.get("promptTokenCount")) + count(usage.get("toolUsePromptTokenCount")),
            count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
            count(usage.get("cachedContentTokenCount")),
        ),
    )
