"""What a model's name says: who made it, and what it costs."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

SCRIPTED = "scripted"
"""The model that a built-in agent asks for when the scenario names none. It is free."""

_VENDORS = {
    "anthropic": r"claude|sonnet|opus|haiku",
    "openai": r"gpt|chatgpt|codex|o\d",
    "google": r"gemini|gemma",
    "meta": r"llama|codellama",
    "mistral": r"mistral|mixtral|codestral|devstral|magistral|ministral",
    "deepseek": r"deepseek",
    "alibaba": r"qwen|qwq",
    "xai": r"grok",
    "cohere": r"command-[ar]",
    "moonshot": r"kimi",
    "zhipu": r"glm",
}


@cache
def vendor(model: str) -> str | None:
    """Who made the model, whoever serves it: `us.anthropic.claude-x` and `openrouter/claude-x` are both anthropic."""
    makers_by_place = {}
    for maker, names in _VENDORS.items():
        if found := re.search(rf"(?<![a-z0-9])(?:{names})", model.lower()):
            makers_by_place[found.start()] = maker
    # The earliest name wins, since deepseek-r1-distill-llama is DeepSeek's.
    return makers_by_place[min(makers_by_place)] if makers_by_place else None


def cost(model: str, usage: Mapping[str, Any]) -> float | None:
    """US dollars for one reply, from the prices bundled with genai-prices; None for a model that has none."""
    if model == SCRIPTED:
        return 0.0
    price = _price(model)
    if price is None:
        return None
    from genai_prices import Usage

    given = int(usage.get("input_tokens") or 0)
    used = Usage(
        input_tokens=given,
        output_tokens=int(usage.get("output_tokens") or 0),
        cache_read_tokens=min(given, int(usage.get("cached_tokens") or 0)) or None,
    )
    return float(price.calc_price(used)["total_price"])


@cache
def _price(model: str) -> Any:
    from genai_prices import Usage, calc_price

    # A router's prefix is dropped, and Bedrock's names are known only under their provider.
    for name, provider in [(model, None), (model.rpartition("/")[2], None), (model, "aws")]:
        try:
            return calc_price(Usage(), name, provider_id=provider).model_price
        except LookupError:
            continue
    return None
