"""What a chooser tells the scheduler."""

from typing import Protocol

from msgspec import Struct

from scrimmage.exchange.scheduler.queue import Held


class Release(Struct, frozen=True):
    """The other fields go into the `observed.turn`."""

    held: Held
    forced: bool = False
    stalled: float = 0
    missed: list[str] = []


class Wait(Struct, frozen=True):
    """Ask again after this long, or when something has arrived."""

    seconds: float


class Chooser(Protocol):
    def patience(self) -> float:
        """For how many seconds the next choice may wait for the team to go quiet."""

    def choose(self, timers: bool) -> Release | Wait:
        """Called when something is held, and that wait is over. Without `timers`, nothing more can come by itself."""

    def arrived(self, held: Held) -> None:
        """It has just joined the queue."""

    def hung_up(self, held: Held) -> None:
        """Its client left before its turn."""

    def finish(self) -> None:
        """The team has stopped."""
