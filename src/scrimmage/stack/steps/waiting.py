"""Waits for events and conditions."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from scrimmage.history import Event, EventPattern, History
from scrimmage.run.stage import Stage
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.text.words import counted

T = TypeVar("T")

MAX_BACKLOG = 10_000


async def until(stage: Stage, attempt: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Tries until `attempt` no longer fails. If time runs out, the last failure says what was missing."""
    last, pause = StepFailed("it never answered"), 0.01
    with suppress(TimeoutError):
        async with stage.clock.time_limit(seconds):
            while True:
                try:
                    return await attempt()
                except StepFailed as failure:
                    last = failure
                await asyncio.sleep(pause := min(pause * 1.3, 0.5))
    raise StepFailed(f"after {seconds:g} s, {last.message}", *last.events, **last.details | {"failure_type": "timeout"})


class Backlog:
    """The events that some wait may still want. It is bounded, so that memory stays flat in a long run."""

    def __init__(self, stage: Stage, patterns: Iterable[EventPattern]) -> None:
        self._stage = stage
        self._patterns = list({str(loose): loose for loose in map(_without_variables, patterns)}.values())
        self._events: dict[int, Event] = {}
        self._arrived = asyncio.Event()
        if self._patterns:
            for event in History.load(stage.log.folder.path):
                self._offer(event)
            stage.log.watch(self._offer)

    def _offer(self, event: Event) -> None:
        if any(pattern.matches(event) for pattern in self._patterns):
            self._events[event.seq] = event
            self._arrived.set()
            if len(self._events) > MAX_BACKLOG:
                del self._events[next(iter(self._events))]

    async def take(self, pattern: EventPattern, count: int, seconds: float) -> Event:
        """The last of the `count` oldest events that fit and that no other wait has taken."""
        found, looked_at = 0, 0
        self._stage.drain()
        with suppress(TimeoutError):
            async with self._stage.clock.time_limit(seconds):
                while True:
                    self._arrived.clear()
                    for event in [event for seq, event in self._events.items() if seq > looked_at]:
                        looked_at = event.seq
                        if pattern.matches(event):
                            del self._events[event.seq]
                            if (found := found + 1) == count:
                                return event
                    await self._arrived.wait()
        raise self._missed(pattern, found, count, seconds)

    def _missed(self, pattern: EventPattern, found: int, count: int, seconds: float) -> StepFailed:
        history = History.load(self._stage.log.folder.path)
        message = f"{f'only {found} of {count}' if found else 'no'} {pattern} came within {seconds:g} s"
        near = EventPattern(pattern.type).find(history)
        if (earlier := len(pattern.find(history)) - found) > 0:
            message += f", apart from {earlier} that earlier waits took"
        elif near and not found:
            message += f"; {counted(len(near), 'other event')} had that type"
        return StepFailed(message, *(event.seq for event in near[-3:]), failure_type="timeout")


def _without_variables(pattern: EventPattern) -> EventPattern:
    """A pattern that fits whatever this one may come to fit once its variables are filled in."""
    type, agent, task = (None if "${" in str(name) else name for name in (pattern.type, pattern.agent, pattern.task))
    data = {field: value for field, value in pattern.data.items() if "${" not in repr(value)}
    return EventPattern(type or "*", agent, task, data)
