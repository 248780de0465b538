"""The team's calls that Scrimmage has yet to answer."""

import asyncio

from scrimmage.history import Event, Log
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.payloads.watched import ENDINGS
from scrimmage.sandbox.clock import Clock

_REQUESTS = (ModelRequested.TYPE, "http.requested", "mcp.called")
_SOURCES = ("gateway", "outside")
_REST_SECONDS = 1.0
_MOST_SECONDS = 30.0
_TICK = 0.05


class Calls:
    def __init__(self, log: Log, clock: Clock) -> None:
        self._clock = clock
        self._open: dict[int, str] = {}
        """The type of each request, by its `seq`."""
        self._hanging: set[int] = set()
        self.changes = 0
        self.last_failed = False
        """If so, the team may be about to try again."""
        log.watch(self._on_event)

    @property
    def any_open(self) -> bool:
        return bool(self._open)

    @property
    def awaits_a_model(self) -> bool:
        return ModelRequested.TYPE in self._open.values()

    async def rest(self) -> None:
        """Returns when the team has been answered and has asked nothing more for a while, or clearly will not stop."""
        now = self._clock.team_time
        deadline = now() + self._clock.scaled(_MOST_SECONDS)
        changes = self.changes
        since = now()
        while now() < deadline and now() - since < self._clock.scaled(_REST_SECONDS):
            await asyncio.sleep(_TICK)
            if changes != self.changes or self._open.keys() - self._hanging:
                changes = self.changes
                since = now()

    def _on_event(self, event: Event) -> None:
        if event.type == FaultInjected.TYPE and event.get("do") == "hang":
            self._hanging.add(event.get("request"))
        elif event.source in _SOURCES and event.type in _REQUESTS:
            self._open[event.seq] = event.type
            self.changes += 1
        elif event.source in _SOURCES and event.type in ENDINGS:
            self._open.pop(event.get("request"), None)
            self.last_failed = event.type.endswith("failed") or (event.get("status") or 0) >= 429
            self.changes += 1
