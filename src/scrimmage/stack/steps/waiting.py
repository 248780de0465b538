"""Waits for events and conditions."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import TypeVar

from scrimmage.history import Event, EventPattern, History, Log
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.sandbox.clock import Clock
from scrimmage.scenario.steps import Step, all_steps
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.text.words import counted

T = TypeVar("T")

MAX_BACKLOG = 10_000


async def until(attempt: Callable[[], Awaitable[T]], seconds: float, clock: Clock) -> T:
    """Tries until `attempt` no longer fails. If time runs out, the last failure says what was missing."""
    last = StepFailed("it never answered")
    pause = 0.01
    with suppress(TimeoutError):
        async with clock.time_limit(seconds):
            while True:
                try:
                    return await attempt()
                except StepFailed as failure:
                    last = failure
                pause = min(pause * 1.3, 0.5)
                await asyncio.sleep(pause)
    raise StepFailed(f"after {seconds:g} s, {last.message}", *last.events, **last.details | {"failure_type": "timeout"})


class Backlog:
    """The events that some wait may still want. It is bounded, so that memory stays flat in a long run."""

    def __init__(self, steps: Sequence[Step], log: Log, clock: Clock, expected_failures: Collection[str]) -> None:
        self._log = log
        self._needs_its_script = "script" not in expected_failures
        self._is_hopeless = False
        """A request got no answer. That fails the run, so waiting on would only cost the user time."""
        self._clock = clock
        patterns = [step.wait.event for step in all_steps(steps) if step.wait and step.wait.event]
        self._patterns = list({str(loose): loose for loose in map(_without_variables, patterns)}.values())
        self._events: dict[int, Event] = {}
        self._arrived = asyncio.Event()
        if self._patterns:
            for event in History.load(log.folder.path):
                self._offer(event)
            log.watch(self._offer)

    def _offer(self, event: Event) -> None:
        if event.type == ObservedFailure.TYPE and event.get("check") == "script" and self._needs_its_script:
            self._is_hopeless = True
            self._arrived.set()
        if any(pattern.matches(event) for pattern in self._patterns):
            self._events[event.seq] = event
            self._arrived.set()
            if len(self._events) > MAX_BACKLOG:
                del self._events[next(iter(self._events))]

    async def take(self, pattern: EventPattern, count: int, seconds: float) -> Event:
        """The last of the `count` oldest events that fit and that no other wait has taken."""
        found = 0
        looked_at = 0
        with suppress(TimeoutError):
            async with self._clock.time_limit(seconds):
                while True:
                    self._arrived.clear()
                    for event in [event for seq, event in self._events.items() if seq > looked_at]:
                        looked_at = event.seq
                        if pattern.matches(event):
                            del self._events[event.seq]
                            found += 1
                            if found == count:
                                return event
                    if self._is_hopeless:
                        raise StepFailed(
                            f"it gave up waiting for {pattern}, since the script left a request unanswered"
                        )
                    await self._arrived.wait()
        raise self._missed(pattern, found, count, seconds)

    def _missed(self, pattern: EventPattern, found: int, count: int, seconds: float) -> StepFailed:
        history = History.load(self._log.folder.path)
        how_many = f"only {found} of {count}" if found else "no"
        message = f"{how_many} {pattern} came within {seconds:g} s"
        near = EventPattern(pattern.type).find(history)
        earlier = len(pattern.find(history)) - found
        if earlier > 0:
            message += f", apart from {earlier} that earlier waits took"
        elif near and not found:
            message += f"; {counted(len(near), 'other event')} had that type"
        return StepFailed(message, *(event.seq for event in near[-3:]), failure_type="timeout")


def _without_variables(pattern: EventPattern) -> EventPattern:
    """A pattern that fits whatever this one may come to fit once its variables are filled in."""
    type, agent, task = (None if "${" in str(name) else name for name in (pattern.type, pattern.agent, pattern.task))
    data = {field: value for field, value in pattern.data.items() if "${" not in repr(value)}
    return EventPattern(type or "*", agent, task, data)
