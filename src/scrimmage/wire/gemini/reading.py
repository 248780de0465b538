"""Reads what a provider replied."""

from typing import Any

from scrimmage.usage import Charge, Usage
from scrimmage.wire.gemini.request import read_calls
from scrimmage.wire.gemini.signing import is_gemini_3
from scrimmage.wire.model import Reply, Stop
from scrimmage.wire.reading import count, string, texts

_STOPS: dict[str, Stop] = {
    "MAX_TOKENS": "length",
    "PROHIBITED_CONTENT": "refusal",
    "IMAGE_PROHIBITED_CONTENT": "refusal",
    "SAFETY": "safety",
    "IMAGE_SAFETY": "safety",
    "RECITATION": "safety",
    "IMAGE_RECITATION": "safety",
    "BLOCKLIST": "safety",
    "SPII": "safety",
    "MODEL_ARMOR": "safety",
}


def read_reply(chunks: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    from scrimmage.wire.gemini.hosted import read_hosted

    parts: list[Any] = []
    response: dict[str, Any] = {}
    candidate: dict[str, Any] = {}
    for chunk in chunks:
        response |= chunk
        for first in (chunk.get("candidates") or [])[:1]:
            parts += (first.get("content") or {}).get("parts") or ()
            candidate |= {key: value for key, value in first.items() if value}
    stop = _STOPS.get(candidate.get("finishReason", ""))
    if (response.get("promptFeedback") or {}).get("blockReason"):
        stop = "safety"
    return Reply(
        text="".join(texts([part for part in parts if not part.get("thought")])),
        calls=read_calls(parts),
        thinking="".join(texts([part for part in parts if part.get("thought")])),
        usage=_usage(response, candidate),
        stop=stop,
        hosted=read_hosted(parts, candidate),
    )


def _usage(response: dict[str, Any], candidate: dict[str, Any]) -> Usage:
    usage = response.get("usageMetadata") or {}
    queries = (candidate.get("groundingMetadata") or {}).get("webSearchQueries") or ()
    searches = len(set(filter(None, queries)))
    if not is_gemini_3(string(response.get("modelVersion"))):  # Earlier models bill a grounded reply once.
        searches = min(searches, 1)
    images = [each for each in usage.get("candidatesTokensDetails") or () if each.get("modality") == "IMAGE"]
    charge = Charge(
        input_tokens=count(usage.get("promptTokenCount")) + count(usage.get("toolUsePromptTokenCount")),
        output_tokens=count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
        cached_tokens=count(usage.get("cachedContentTokenCount")),
        output_image_tokens=sum(count(each.get("tokenCount")) for each in images),
        web_searches=searches,
    )
    return Usage.of([charge])
