"""The kinds of value that figures have, and how they are taken from whatever a team wrote."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeVar

from msgspec import Meta

Count = Annotated[int, Meta(ge=0)]
Rate = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]

N = TypeVar("N", int, float)


def rate(part: float, whole: float) -> float | None:
    """A rate with no cases is unknown, not zero."""
    return part / whole if whole else None


def mean(values: Sequence[float]) -> float | None:
    return rate(sum(values), len(values))


def quantile(ordered: Sequence[float], share: float) -> float:
    """Of sorted values, interpolating between neighbours."""
    place = share * (len(ordered) - 1)
    below = int(place)
    return ordered[below] + (ordered[min(below + 1, len(ordered) - 1)] - ordered[below]) * (place - below)


def case_folded(tally: Mapping[str, N]) -> dict[str, N]:
    """Names that differ only in letter case are one, spelt as the first of them."""
    spellings: dict[str, str] = {}
    folded: dict[str, N] = {}
    for name, amount in tally.items():
        spelling = spellings.setdefault(name.casefold(), name)
        folded[spelling] = folded.get(spelling, 0) + amount
    return folded


def ms(start: float, end: float) -> int:
    """Never negative, though a team's clock may run backwards."""
    return round((end - start) * 1000) if end > start else 0
