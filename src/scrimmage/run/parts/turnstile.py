"""Holds every reply and board call, and lets one through each time the team has gone quiet."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from typing import Any

from scrimmage.exchange.point import Point
from scrimmage.exchange.scheduler.choosing import Chooser, Release, Wait
from scrimmage.exchange.scheduler.order import Search
from scrimmage.exchange.scheduler.pinned import Pinned
from scrimmage.exchange.scheduler.queue import Line, Waiting
from scrimmage.exchange.scheduler.quiet import Quiet
from scrimmage.exchange.scheduler.staleness import Staleness
from scrimmage.exchange.scheduler.strategies import Searching
from scrimmage.history import Event
from scrimmage.models.call import Answerer, Call, Outcome
from scrimmage.run.prompts import call_texts
from scrimmage.run.stage import Stage
from scrimmage.sandbox.activity import activity
from scrimmage.text.words import listing

_SHORTEST_WAIT = 0.001
_BUSY_WAIT = 0.02
"""Before the next look at a team that is still at work."""
_RECOVERY_SECONDS = 30
"""For how long at most the clock waits for an agent to ask again after a fault."""


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    turnstile = _Turnstile(stage)
    stage.layers.insert(0, turnstile.note)
    stage.layers.append(turnstile.count)
    stage.gates.append(turnstile.hold)
    turning = stage.supervisor.start(turnstile.turn())
    if stage.job.search or stage.scenario.regression_of:
        stage.log.watch(turnstile.allow_recovery, needs="fault.injected")
    try:
        yield
    finally:
        turning.cancel()
        stage.gates.remove(turnstile.hold)
        if stage.supervisor.ending != "interrupted":
            turnstile.finish()


class _Turnstile:
    def __init__(self, stage: Stage) -> None:
        scenario, order = stage.scenario, stage.scenario.order
        self._stage, self._line, self._search = stage, Line(), stage.job.search or Search()
        self.chooser: Chooser = Searching(self._search, self._line)
        self._staleness = None
        if order:
            recorded = order.whole or scenario.regression_of is not None
            self.chooser = pinned = Pinned(order, self._line, self._diverged, recorded)
            if not order.whole:  # A whole order, as in a replay, diverges at any difference.
                self._staleness = Staleness(order, pinned, self._line, scenario.name, scenario.regression_of)
        self._max_hold = order.max_hold if order else self._search.max_hold
        self._quiet = Quiet(activity(stage.tree.alive), self._progress, self._max_hold * 2, self._search.spins)
        self._own_timers = bool(scenario.steps) or any(f.do in ("delay", "pause") or f.for_ for f in scenario.faults)
        self._texts: dict[tuple[str, int], list[str]] = {}
        self._passes: dict[Waiting, asyncio.Future[None]] = {}
        self._changed = asyncio.Event()
        self._changes = self._answering = 0
        self._idling = False
        self._recovering: dict[str | None, float] = {}
        """For each agent that has not asked again since a fault, when its time for that is up."""

    def allow_recovery(self, event: Event) -> None:
        if event.type == "fault.injected":
            seconds = self._stage.clock.scaled(min(_RECOVERY_SECONDS, self._stage.scenario.timeout))
            self._recovering[event.agent] = event.t + seconds

    async def note(self, call: Call, answer: Answerer) -> Outcome:
        self._recovering.pop(call.agent, None)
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
        one = Waiting(point, texts, since=self._stage.log.now())
        passed = self._passes[one] = asyncio.get_running_loop().create_future()
        self._line.newcomers.append(one)
        if self._staleness:
            self._staleness.see(one)
        self._change()
        try:
            await _either(passed, point.hung_up() if point.hung_up else None)
        finally:
            del self._passes[one]
            if one in self._line.newcomers:
                self.chooser.hung_up(one)
                self._line.newcomers.remove(one)
            elif one in self._line.waiting:
                self._tick()
                self.chooser.hung_up(one)
                self._record(one, released=False, notes={"hung_up": True, "stalled": self._max_hold * self._idling})
                self._change()

    async def turn(self) -> None:
        line = self._line
        self._stage.supervisor.start(self._stop_the_clock())
        while True:
            while not line:
                await self._next_change(None)
            notes = await self._await_quiet()
            if not line:
                continue
            choice = self._choose(timers="timers" in notes)
            if isinstance(choice, Wait):
                self._idling = "hurried" not in notes
                seconds = choice.seconds if self._idling else min(choice.seconds, _BUSY_WAIT)
                await self._next_change(max(seconds, _SHORTEST_WAIT))
                self._tick()
                self._idling = False
                continue
            self._record(choice.one, released=True, notes=choice.notes | notes)
            self._passes[choice.one].set_result(None)
            await self._let_through()

    def finish(self) -> None:
        """Says what became of a pinned order."""
        pinned, scenario, log = self.chooser, self._stage.scenario, self._stage.log
        if not isinstance(pinned, Pinned):
            return
        pinned.finish()
        for message in self._staleness.findings() if self._staleness else ():
            log.unmet(message)
        if pinned.doubts and not scenario.faults:  # A team that gets over a fault asks for more than one that did not.
            log.warn(f"the team has changed since its order was pinned: {listing(pinned.doubts)}")

    def _choose(self, timers: bool) -> Release | Wait:
        if self._spent:
            return Release(self._line.waiting[0], {"forced": True})
        left = self._line.time_left(self._max_hold)
        if self._answering and left > 0:
            return Wait(left)
        return self.chooser.choose(timers)

    async def _await_quiet(self) -> dict[str, Any]:
        quiet, line, log = self._quiet, self._line, self._stage.log
        self._tick()
        deadline = log.now() + (0 if self._spent else self.chooser.patience())
        settled = await quiet.settle(deadline - log.now())
        self._tick()
        arrived = len(line.newcomers)
        if settled and self._search.linger and await quiet.linger(deadline - log.now()):
            line.advance(log.now(), idle=True)
            settled = await quiet.settle(deadline - log.now())
            self._tick()
        notes = {
            "late": len(line.newcomers) > arrived,
            "spins": quiet.spins,
            "hurried": not settled,
            "timers": quiet.timers or self._own_timers or not settled,
        }
        line.admit()
        return {name: True for name, holds in notes.items() if holds}

    def _tick(self) -> None:
        self._line.advance(self._stage.log.now(), self._idling)

    @property
    def _spent(self) -> bool:
        """Whether the run has been held for as long as it may be. From then on the team runs free."""
        return self._stage.clock.held >= self._stage.clock.most_held

    async def _let_through(self) -> None:
        """Returns when nothing of ours keeps the released reply from its socket."""
        await asyncio.sleep(0)
        self._stage.drain()

    async def _stop_the_clock(self) -> None:
        """Time in which something is held, or an agent gets over a fault, counts against no time limit."""
        stage = self._stage
        while not self._spent:
            started = stage.log.now()
            await asyncio.sleep(0.02)
            if self._line or started < max(self._recovering.values(), default=0):
                stage.clock.held += stage.log.now() - started
        stage.log.warn(
            f"replies were held for {stage.clock.held:.0f} s in all, so the rest of the run went in no set order"
        )
        self._change()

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
