"""What a chooser tells the turnstile."""

from typing import Any, Protocol

from msgspec import Struct

from scrimmage.chaos.line import Waiting


class Release(Struct, frozen=True):
    one: Waiting
    notes: dict[str, Any] = {}
    """For the turn's event."""


class Wait(Struct, frozen=True):
    """Ask again after this long, or when something has arrived."""

    seconds: float


class Chooser(Protocol):
    def choose(self, timers: bool) -> Release | Wait:
        """Called when the team is quiet and something waits. Without `timers`, nothing more can come by itself."""

    def hung_up(self, one: Waiting) -> None:
        """Its client left before its turn."""
