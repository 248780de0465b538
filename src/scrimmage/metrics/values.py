"""The kinds of value that figures have, and how they are taken from whatever a team wrote."""

from collections.abc import Sequence
from math import isfinite
from typing import Annotated, Any

from msgspec import Meta

from scrimmage.history import Event

Count = Annotated[int, Meta(ge=0)]
Rate = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]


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


def ms(start: float, end: float) -> int:
    """Never negative, though a team's clock may run backwards."""
    return round((end - start) * 1000) if end > start else 0


def number(value: Any) -> float | None:
    """A finite number, also from text, which is all that a log line holds."""
    if value is None or isinstance(value, bool):
        return None
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if isfinite(found) else None


def text(event: Event | None, *fields: str) -> str | None:
    """The first of these fields that holds something."""
    if event is not None and event.data:
        for field in fields:
            if (value := event.data.get(field)) is not None and value != "":
                return str(value)
    return None


def names(value: Any) -> list[str]:
    """A field that holds one name or a list of them."""
    return [str(name) for name in value] if isinstance(value, list) else [] if value in (None, "") else [str(value)]
