"""What a model's name says: who made it, and what it costs."""

import re
from functools import cache
from typing import Any

from scrimmage.usage import Charge, Usage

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


def cost(model: str, usage: Usage) -> float | None:
    """US dollars for one reply, from the prices bundled with genai-prices; None for a model that has none."""
    total = 0.0
    for charge in usage.itemised():
        usd = cost_of_charge(charge.model or model, charge)
        if usd is None:
            return None
        total += usd
    return total


def cost_of_charge(model: str, charge: Charge) -> float | None:
    if model == SCRIPTED:
        return 0.0
    price = _price(model)
    if price is None:
        return None
    import genai_prices

    charge = charge.plausible()
    used = genai_prices.Usage(
        input_tokens=charge.input_tokens,
        output_tokens=charge.output_tokens,
        cache_read_tokens=charge.cached_tokens,
        cache_write_tokens=charge.cache_write_tokens,
        cache_write_1h_tokens=charge.cache_write_1h_tokens,
        output_image_tokens=charge.output_image_tokens,
        web_searches=charge.web_searches,
    )
    return float(price.calc_price(used)["total_price"])


@cache
def _price(model: str) -> Any:
    import genai_prices

    # A router's prefix is dropped, and Bedrock's names are known only under their provider.
    for name, provider in [(model, None), (model.rpartition("/")[2], None), (model, "aws")]:
        try:
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider).model_price
        except LookupError:
            continue
    return None
