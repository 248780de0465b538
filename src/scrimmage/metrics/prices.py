"""What many replies cost. Asking genai-prices about each one would take most of the time of judging a long run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from scrimmage.history.models import cost

Usage = tuple[int, int, int]
"""Input tokens, output tokens, and how many of the input tokens were cached."""
Rates = tuple[float, float, float, float]
"""US dollars for a request, and for one input, output and cached token."""
PriceList = Callable[[str, int], Rates | None]
"""A model's rates in a request of so many input tokens; None for a model without a price."""

_BAND = 1000
"""Some models charge more for a whole request above a size, and such sizes are multiples of this."""


def total_cost(model: str, usages: Iterable[Usage], prices: PriceList) -> float | None:
    bands: dict[int, list[Usage]] = defaultdict(list)
    for usage in usages:
        bands[max(usage[0] - 1, 0) // _BAND].append(usage)
    total = 0.0
    for band, alike in bands.items():
        rates = prices(model, (band + 1) * _BAND)
        if rates is None:
            return None
        fee, per_given, per_made, per_cached = rates
        given, made, cached = map(sum, zip(*alike, strict=True))
        total += fee * len(alike) + (given - cached) * per_given + made * per_made + cached * per_cached
    return round(total, 9)


@lru_cache(maxsize=4096)
def look_up(model: str, size: int) -> Rates | None:
    """The `PriceList` of genai-prices."""
    fee = cost(model, {})
    if fee is None:
        return None
    plain, answered, cached = (
        cost(model, {"input_tokens": size, **more}) or 0
        for more in ({}, {"output_tokens": size}, {"cached_tokens": size})
    )
    return fee, (plain - fee) / size, (answered - plain) / size, (cached - fee) / size
