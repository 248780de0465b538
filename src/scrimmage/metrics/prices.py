"""What many replies cost. Asking genai-prices about each one would take most of the time of judging a long run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from scrimmage.history.models import cost_of_charge
from scrimmage.usage import Charge

_BAND = 1000
"""Some models charge more for a whole request above a size, and such sizes are multiples of this."""


class Rates(NamedTuple):
    """US dollars for a request, and what one more of each count of a `Charge` adds."""

    fee: float
    input: float
    output: float
    cached: float
    cache_write: float
    cache_write_1h: float
    output_image: float
    web_search: float

    def cost(self, charge: Charge) -> float:
        return (
            self.fee
            + self.input * charge.input_tokens
            + self.output * charge.output_tokens
            + self.cached * charge.cached_tokens
            + self.cache_write * charge.cache_write_tokens
            + self.cache_write_1h * charge.cache_write_1h_tokens
            + self.output_image * charge.output_image_tokens
            + self.web_search * charge.web_searches
        )


PriceList = Callable[[str, int], Rates | None]
"""A model's rates in a request of so many input tokens; None for a model without a price."""


def total_cost(model: str, charges: Iterable[Charge], prices: PriceList) -> float | None:
    bands: dict[int, list[Charge]] = defaultdict(list)
    for charge in charges:
        bands[max(charge.input_tokens - 1, 0) // _BAND].append(charge)
    total = 0.0
    for band, alike in bands.items():
        rates = prices(model, (band + 1) * _BAND)
        if rates is None:
            return None
        total += sum(map(rates.cost, alike))
    return round(total, 9)


@lru_cache(maxsize=4096)
def look_up(model: str, size: int) -> Rates | None:
    """The `PriceList` of genai-prices."""
    fee = cost_of_charge(model, Charge())
    if fee is None:
        return None

    def each(charge: Charge) -> float:
        return (cost_of_charge(model, charge) or 0) / size

    plain = each(Charge(size))
    answered = each(Charge(size, output_tokens=size))
    written = each(Charge(size, cache_write_tokens=size))
    return Rates(
        fee=fee,
        input=plain - fee / size,
        output=answered - plain,
        cached=each(Charge(size, cached_tokens=size)) - plain,
        cache_write=written - plain,
        cache_write_1h=each(Charge(size, cache_write_tokens=size, cache_write_1h_tokens=size)) - written,
        output_image=each(Charge(size, output_tokens=size, output_image_tokens=size)) - answered,
        web_search=each(Charge(size, web_searches=size)) - plain,
    )
