"""Holds every reply and board call, and lets one through each time the team has gone quiet."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from typing import Any

from scrimmage.chaos.choosing import Chooser, Wait
from scrimmage.chaos.line import Line, Waiting
from scrimmage.chaos.order import Search
from scrimmage.chaos.pinned import Pinned
from scrimmage.chaos.point import Point
from scrimmage.chaos.strategies import Searching
from scrimmage.gateway.call import Answerer, Call, Outcome
from scrimmage.run.prompts import call_texts
from scrimmage.run.quiet import Quiet
from scrimmage.run.stage import Stage
from scrimmage.sandbox.activity import activity

_SHORTEST_WAIT = 0.001


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    turnstile = _Turnstile(stage)
    stage.layers.insert(0, turnstile.note)
    stage.layers.append(turnstile.count)
    stage.gates.append(turnstile.hold)
    turning = stage.start(turnstile.turn())
    try:
        yield
    finally:
        turning.cancel()
        stage.gates.remove(turnstile.hold)
        if isinstance(turnstile.chooser, Pinned) and stage.ending != "interrupted":
            turnstile.chooser.finish()


class _Turnstile:
    def __init__(self, stage: Stage) -> None:
        scenario, order = stage.scenario, stage.scenario.order
        self._stage, self._line, self._search = stage, Line(), stage.job.search or Search()
        self.chooser: Chooser = (
            Pinned(order, self._line, self._diverged) if order else Searching(self._search, self._line)
        )
        self._max_hold = order.max_hold if order else self._search.max_hold
        self._quiet = Quiet(activity(stage.tree.alive), self._progress, self._max_hold * 2, self._search.spins)
        self._own_timers = bool(scenario.steps) or any(f.do in ("delay", "pause") or f.for_ for f in scenario.faults)
        self._texts: dict[tuple[str, int], list[str]] = {}
        self._passes: dict[Waiting, asyncio.Future[None]] = {}
        self._changed = asyncio.Event()
        self._changes = self._answering = 0
        self._idling = False

    async def note(self, call: Call, answer: Answerer) -> Outcome:
        self._texts[call.agent, call.number] = call_texts(call)
        return await answer(call)

    async def count(self, call: Call, answer: Answerer) -> Outcome:
        """A real model takes its time, and its reply should have the same chance as those that are here already."""
        self._answering += 1
        try:
            return await answer(call)
        finally:
            self._answering -= 1
            self._change()

    async def hold(self, point: Point) -> None:
        texts = self._texts.pop((point.agent, point.call), []) if point.kind == "model" else []
        one = Waiting(point, texts)
        passed = self._passes[one] = asyncio.get_running_loop().create_future()
        self._line.newcomers.append(one)
        self._change()
        try:
            await _either(passed, point.hung_up() if point.hung_up else None)
        finally:
            del self._passes[one]
            if one in self._line.newcomers:
                self.chooser.hung_up(one)
                self._line.newcomers.remove(one)
            elif one in self._line.waiting:
                self.chooser.hung_up(one)
                self._record(one, released=False, notes={"hung_up": True, "stalled": self._max_hold * self._idling})
                self._change()

    async def turn(self) -> None:
        stage, line = self._stage, self._line
        # A team that polls for ever always has something waiting, and must still run into its timeout.
        allowance = 30 + 2 * stage.scaled(stage.scenario.timeout)
        stage.start(self._stop_the_clock(allowance))
        while True:
            while not line:
                await self._next_change(None)
            notes = await self._await_quiet()
            if not line:
                continue
            left = self._max_hold - line.held(line.waiting[0])
            timers = self._quiet.timers or self._own_timers
            choice = Wait(left) if self._answering and left > 0 else self.chooser.choose(timers)
            if isinstance(choice, Wait):
                started, self._idling = stage.log.now(), True
                await self._next_change(max(choice.seconds, _SHORTEST_WAIT))
                self._idling = False
                line.clock += stage.log.now() - started
                continue
            self._record(choice.one, released=True, notes=choice.notes | notes | ({"timers": True} if timers else {}))
            self._passes[choice.one].set_result(None)
            await self._let_through()

    async def _await_quiet(self) -> dict[str, Any]:
        quiet, line, log = self._quiet, self._line, self._stage.log
        await quiet.settle()
        arrived, started = len(line.newcomers), log.now()
        if self._search.linger and await quiet.linger():
            line.clock += log.now() - started
            await quiet.settle()
        notes = {"late": len(line.newcomers) > arrived, "spins": quiet.spins}
        line.admit()
        return {name: True for name, holds in notes.items() if holds}

    async def _let_through(self) -> None:
        """Returns when nothing of ours keeps the released reply from its socket."""
        await asyncio.sleep(0)
        self._stage.drain()

    async def _stop_the_clock(self, allowance: float) -> None:
        """Time in which something is held does not count against the run's timeout."""
        stage = self._stage
        while stage.held < allowance:
            started = stage.log.now()
            await asyncio.sleep(0.02)
            if self._line:
                stage.held += stage.log.now() - started

    def _record(self, one: Waiting, released: bool, notes: dict[str, Any]) -> None:
        self._stage.drain()
        data = self._line.leave(one, released) | notes
        self._stage.log.add("observed.turn", data, source="chaos", agent=one.point.agent)

    def _diverged(self, turn: int, message: str) -> None:
        self._stage.log.add("observed.divergence", {"turn": turn, "message": message}, source="chaos")
        self._stage.log.warn(f"the run diverged from its order at turn {turn}: {message}")

    def _progress(self) -> tuple[int, int]:
        return self._changes, len(self._texts)

    def _change(self) -> None:
        self._changes += 1
        self._changed.set()

    async def _next_change(self, seconds: float | None) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()


async def _either(first: asyncio.Future[None], second: Awaitable[None] | None) -> None:
    if second is None:
        return await asyncio.shield(first)
    other = asyncio.ensure_future(second)
    try:
        await asyncio.wait([first, other], return_when=asyncio.FIRST_COMPLETED)
    finally:
        other.cancel()
