"""Holds every exchange, and lets one through each time the team has gone quiet."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import asdict, replace

from scrimmage.exchange.base import Exchange
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.scheduler.choosing import Chooser, Release, Wait
from scrimmage.exchange.scheduler.order import STALL
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.exchange.scheduler.quiet import Quiet
from scrimmage.exchange.traffic import Traffic
from scrimmage.history import Log
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.sandbox.clock import Clock

_SHORTEST_WAIT = 0.001
_BUSY_WAIT = 0.02
"""Before the next look at a team that is still at work."""


class _Moment(Struct, frozen=True):
    """How the team stood when a choice was made. These are fields of `ObservedTurn`."""

    late: bool
    spins: bool
    hurried: bool
    timers: bool


class Scheduler:
    """Give `hold` to the pipeline, and keep `run` going in the background."""

    def __init__(
        self,
        queue: Queue,
        chooser: Chooser,
        quiet: Quiet,
        *,
        traffic: Traffic,
        choices: Choices,
        log: Log,
        clock: Clock,
        drain: Callable[[], None],
        max_hold: float,
    ) -> None:
        self._queue = queue
        self._chooser = chooser
        self._quiet = quiet
        self._traffic = traffic
        self._choices = choices
        self._log = log
        self._clock = clock
        self._drain = drain
        self._max_hold = max_hold
        self._turns: dict[Held, asyncio.Future[None]] = {}
        self._idling = False
        """Whether a quiet team is being kept waiting on purpose."""
        self._stopped = False

    async def hold(self, exchange: Exchange) -> None:
        """Returns when it is the exchange's turn, or when its client has gone."""
        if self._stopped:
            return
        held = Held(exchange, since=self._log.now())
        turn = self._turns[held] = asyncio.get_running_loop().create_future()
        self._queue.newcomers.append(held)
        self._chooser.arrived(held)
        self._traffic.change()
        try:
            await _turn_or_hang_up(turn, exchange)
        finally:
            del self._turns[held]
            self._withdraw(held)

    async def run(self) -> None:
        while True:
            while not self._queue:
                await self._next_change(None)
            moment = await self._await_quiet()
            if not self._queue:
                continue
            choice = self._choose(moment.timers)
            if isinstance(choice, Wait):
                await self._wait(choice.seconds, moment)
            else:
                await self._release(choice, moment)

    def stop(self) -> None:
        """What comes from now on is not held."""
        self._stopped = True

    async def _await_quiet(self) -> _Moment:
        queue = self._queue
        now = self._log.now
        self._tick()
        deadline = now() + (0 if self._clock.held_enough else self._chooser.patience())
        settled = await self._quiet.settle(deadline - now())
        self._tick()
        arrived = len(queue.newcomers)
        if settled and await self._quiet.linger(deadline - now()):
            queue.advance(now(), idle=True)
            settled = await self._quiet.settle(deadline - now())
            self._tick()
        late = len(queue.newcomers) > arrived
        queue.admit()
        return _Moment(late, self._quiet.spins, hurried=not settled, timers=self._quiet.timers or not settled)

    def _choose(self, timers: bool) -> Release | Wait:
        if self._clock.held_enough:  # From here on the team runs free.
            return Release(self._queue.waiting[0], forced=True)
        left = self._queue.time_left(self._max_hold)
        # A real model takes its time, and its reply should have the same chance as those that are here already.
        if self._traffic.answering and left > 0:
            return Wait(left)
        return self._chooser.choose(timers)

    async def _wait(self, seconds: float, moment: _Moment) -> None:
        if moment.hurried:
            seconds = min(seconds, _BUSY_WAIT)
        self._idling = not moment.hurried
        await self._next_change(max(seconds, _SHORTEST_WAIT))
        self._tick()
        self._idling = False

    async def _release(self, release: Release, moment: _Moment) -> None:
        self._drain()
        turn = self._queue.release(release.held)
        turn = replace(turn, forced=release.forced, stalled=release.stalled or None, missed=release.missed)
        self._record(release.held, replace(turn, **asdict(moment)))
        self._turns[release.held].set_result(None)
        await asyncio.sleep(0)  # So that nothing of ours keeps the released reply from its socket.
        self._drain()

    def _withdraw(self, held: Held) -> None:
        """Takes out one whose client has hung up. One that was released is out already."""
        if held in self._queue.newcomers:
            self._chooser.hung_up(held)
            self._queue.newcomers.remove(held)
        elif held in self._queue.waiting:
            self._tick()
            self._chooser.hung_up(held)
            self._drain()
            stalled = self._max_hold if self._idling else 0.0
            self._record(held, replace(self._queue.remove(held), hung_up=True, stalled=stalled))
            self._traffic.change()

    def _record(self, held: Held, turn: ObservedTurn) -> None:
        if turn.stalled:
            self._choices.record(STALL, held.site, True)
        self._log.write(turn, source="chaos", agent=held.agent or None)

    def _tick(self) -> None:
        self._queue.advance(self._log.now(), self._idling)

    async def _next_change(self, seconds: float | None) -> None:
        self._traffic.changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._traffic.changed.wait()


async def _turn_or_hang_up(turn: asyncio.Future[None], exchange: Exchange) -> None:
    if exchange.request is None:
        await asyncio.shield(turn)
        return
    hang_up = asyncio.ensure_future(exchange.request.hung_up())
    try:
        await asyncio.wait([turn, hang_up], return_when=asyncio.FIRST_COMPLETED)
    finally:
        hang_up.cancel()
