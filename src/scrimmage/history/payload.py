"""What every payload can do: name its type, and be read from events."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

from msgspec import Struct, to_builtins

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.lenient import convert_all, convert_one


class Payload(Struct, frozen=True, omit_defaults=True, gc=False):
    """A field with no default is always stored, even as null. One with a default is left out while it has that value.

    Reading never fails, since a team's log may hold anything: see `lenient`.
    """

    TYPE: ClassVar[str]

    @classmethod
    def of(cls, event: Event) -> Self:
        """The event's data in this shape, whatever its type."""
        return convert_one(cls, event.data)

    @classmethod
    def each(cls, history: History) -> Iterator[tuple[Event, Self]]:
        """The events of this type in order, each with its payload."""
        events = history.of(cls.TYPE)
        return zip(events, _payloads(history, cls) if events else (), strict=True)

    @classmethod
    def all(cls, history: History) -> list[Self]:
        """The payloads of this type in order, without their events."""
        return list(_payloads(history, cls))

    @classmethod
    def latest(cls, history: History) -> Self | None:
        event = history.latest(cls.TYPE)
        return cls.of(event) if event else None

    def to_data(self) -> dict[str, Any]:
        """As it is stored."""
        data: dict[str, Any] = to_builtins(self, enc_hook=str)
        return data


def in_order(history: History, *kinds: type[Payload]) -> Iterator[tuple[Event, Payload]]:
    """`Payload.each` for several types at once."""
    payloads = {kind.TYPE: iter(_payloads(history, kind)) for kind in kinds}
    events = history.of(*payloads)
    return zip(events, [next(payloads[event.type]) for event in events], strict=True)


@view
def _payloads(history: History, kind: type[Payload]) -> list[Any]:
    return convert_all(kind, [event.data for event in history.of(kind.TYPE)])
