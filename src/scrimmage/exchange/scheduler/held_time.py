"""Stops the team's clock while something is held, or while an agent gets over a fault."""

import asyncio
from typing import NamedTuple

from scrimmage.exchange.scheduler.queue import Queue
from scrimmage.exchange.traffic import Traffic
from scrimmage.history import Event, Log
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.sandbox.clock import Clock

_TICK_SECONDS = 0.02


class _Recovery(NamedTuple):
    until: float
    requests: int
    """How many the agent had sent. It has recovered when it sends one more."""


class HeldTime:
    def __init__(self, queue: Queue, traffic: Traffic, log: Log, clock: Clock, recovery_seconds: float) -> None:
        self._queue = queue
        self._traffic = traffic
        self._log = log
        self._clock = clock
        self._recovery_seconds = recovery_seconds
        self._recoveries: dict[str | None, _Recovery] = {}

    def on_event(self, event: Event) -> None:
        if event.type == FaultInjected.TYPE:
            self._recoveries[event.agent] = _Recovery(event.t + self._recovery_seconds, self._requests(event.agent))

    async def run(self) -> None:
        clock = self._clock
        while not clock.held_enough:
            started = clock.now()
            await asyncio.sleep(_TICK_SECONDS)
            if self._queue or self._was_recovering(started):
                clock.held += clock.now() - started
        self._log.warn(f"replies were held for {clock.held:.0f} s in all, so the rest of the run went in no set order")
        self._traffic.change()

    def _was_recovering(self, moment: float) -> bool:
        return any(
            moment < recovery.until and recovery.requests == self._requests(agent)
            for agent, recovery in self._recoveries.items()
        )

    def _requests(self, agent: str | None) -> int:
        return self._traffic.requests(agent or "")
