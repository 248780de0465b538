"""Spans that tell of no call, or of one that the gateway has written."""

from msgspec import UNSET, UnsetType

from scrimmage.history.payload import Payload


class ObservedSpan(Payload, frozen=True):
    TYPE = "observed.span"

    name: str
    kind: str
    start: float
    end: float
    request: int | None
    """The `seq` of the `model.requested` that it was paired with."""
    error: str | UnsetType = UNSET
    """For the outermost span of an imported trace: what the program ended in."""
