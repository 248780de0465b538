"""What a chooser tells the turnstile."""

from typing import Any, Protocol

from msgspec import Struct

from scrimmage.exchange.scheduler.queue import Waiting


class Release(Struct, frozen=True):
    one: Waiting
    notes: dict[str, Any] = {}
    """For the turn's event."""


class Wait(Struct, frozen=True):
    """Ask again after this long, or when something has arrived."""

    seconds: float


class Chooser(Protocol):
    def patience(self) -> float:
        """For how many seconds the next choice may wait for the team to go quiet."""

    def choose(self, timers: bool) -> Release | Wait:
        """Called when something waits, and that wait is over. Without `timers`, nothing more can come by itself."""

    def hung_up(self, one: Waiting) -> None:
        """Its client left before its turn."""
