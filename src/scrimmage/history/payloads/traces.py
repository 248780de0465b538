"""Spans that a team sent beside its traffic through the gateway."""

from scrimmage.history.payload import Payload


class ObservedSpan(Payload, frozen=True):
    TYPE = "observed.span"

    name: str
    kind: str
    start: float
    end: float
    request: int | None
    """The `seq` of the `model.requested` that it was paired with."""
