"""A check's answer."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.history.events import Event


class Verdict(Struct, frozen=True):
    """Pass, fail or unknown, with the events behind it. Unknown fails a test too: no evidence is not a pass."""

    outcome: Literal["pass", "fail", "unknown"]
    message: str = ""
    events: tuple[int, ...] = ()
    details: dict[str, Any] = {}

    @classmethod
    def passed(cls, warning: str = "") -> "Verdict":
        return cls("pass", warning)

    @classmethod
    def failed(cls, message: str, *events: Event) -> "Verdict":
        return cls("fail", message, _cite(events))

    @classmethod
    def unknown(cls, message: str, *events: Event) -> "Verdict":
        return cls("unknown", message, _cite(events))

    def detailed(self, **details: Any) -> "Verdict":
        """This verdict with further fields of the failure's record, such as `expected` and `actual`."""
        return replace(self, details=self.details | details)


def _cite(events: tuple[Event, ...]) -> tuple[int, ...]:
    return tuple(sorted({event.seq for event in events}))


def who(event: Event) -> str:
    """The subject of a sentence about the event."""
    return event.agent or "the team"
