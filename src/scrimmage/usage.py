"""What a reply is billed for."""

from msgspec import Struct, field

CHARACTERS_PER_TOKEN = 4
"""For estimates, where no model has counted."""
_MOST = 2**53


class Charge(Struct, frozen=True, omit_defaults=True, gc=False):
    """One line of a reply's bill: a pass of some model over a prompt."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    """Those of `cache_write_tokens` that are kept for an hour, which costs more."""
    output_image_tokens: int = 0
    """Those of `output_tokens` that are an image, which costs more."""
    web_searches: int = 0
    model: str = ""
    """Where it is not the one that was asked."""

    def plausible(self) -> "Charge":
        """A team's own log may hold any numbers, such as a part that is greater than its whole."""
        if self._is_plain():
            return self
        given = _count(self.input_tokens)
        made = _count(self.output_tokens)
        cached = min(_count(self.cached_tokens), given)
        written = min(_count(self.cache_write_tokens), given - cached)
        return Charge(
            input_tokens=given,
            output_tokens=made,
            cached_tokens=cached,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(_count(self.cache_write_1h_tokens), written),
            output_image_tokens=min(_count(self.output_image_tokens), made),
            web_searches=_count(self.web_searches),
            model=self.model,
        )

    def _is_plain(self) -> bool:
        """Most charges are plausible as they are, and this is quick to see."""
        return (
            0 <= self.cached_tokens <= self.cached_tokens + self.cache_write_tokens <= self.input_tokens < _MOST
            and 0 <= self.output_tokens < _MOST
            and not (self.cache_write_1h_tokens or self.output_image_tokens or self.web_searches)
        )


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """All that is billed for a reply. A default from a factory is stored even while the field has it."""

    input_tokens: int = field(default_factory=int)
    """Those read from the cache and those written to it included."""
    output_tokens: int = field(default_factory=int)
    cached_tokens: int = field(default_factory=int)
    cache_write_tokens: int = 0
    charges: list[Charge] = []
    """The same tokens line by line, where the totals alone do not give the price."""

    @classmethod
    def of(cls, charges: list[Charge]) -> "Usage":
        totals = (
            sum(charge.input_tokens for charge in charges),
            sum(charge.output_tokens for charge in charges),
            sum(charge.cached_tokens for charge in charges),
            sum(charge.cache_write_tokens for charge in charges),
        )
        if charges == [Charge(*totals)]:
            return cls(*totals)
        return cls(*totals, charges)

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def uncached_tokens(self) -> int:
        """The input as Anthropic and Bedrock count it."""
        return max(0, self.input_tokens - self.cached_tokens - self.cache_write_tokens)

    @property
    def largest_prompt(self) -> int:
        if not self.charges:
            return self.input_tokens
        return max(charge.input_tokens for charge in self.charges)

    def itemised(self) -> list[Charge]:
        return self.charges or [
            Charge(self.input_tokens, self.output_tokens, self.cached_tokens, self.cache_write_tokens)
        ]


def _count(number: int) -> int:
    return number if 0 < number < _MOST else 0
