"""Tells when a team has done all that it can do without another reply."""

import asyncio
import math
import time

from scrimmage.exchange.traffic import Traffic
from scrimmage.sandbox.activity import Activity, State, Thread
from scrimmage.sandbox.alarms import has_alarm

PATIENCE = 6.0
"""Processor seconds that a thread may work without a break, as in starting up, before it counts as spinning."""
_PATIENCE_WITH_SPINNERS = 0.25
_WALL_FACTOR = 5
"""For a team that is never still although no one thread of it spins, and for a crowded machine."""
_LINGER = 0.12
"""Catches every thread that polls ten times a second or more."""
_BRIEF = 0.005
"""Most bursts of work are shorter than this, and the event loop cannot sleep for less than a millisecond."""
_NAP = 0.00005
_REACTION = 0.001
"""A reply wakes someone. Until a glance shows that, or for this long, a look would be wasted."""
_LOOP_TURNS = 20
"""Enough for our own event loop to take a request from the socket to the scheduler. A megabyte takes five."""


class Quiet:
    def __init__(
        self, activity: Activity, traffic: Traffic, *, horizon: float, spins: bool, lingers: bool, own_timers: bool
    ) -> None:
        """Timers beyond `horizon` seconds do not count. `own_timers` are Scrimmage's, such as a delay's."""
        self._activity = activity
        self._traffic = traffic
        self._horizon = horizon
        self._lingers = lingers
        self._own_timers = own_timers
        self.spins = spins
        self._spinners: set[Thread] = set()
        self._sleepers: dict[Thread, State] = {}
        """The threads that may wake by themselves, as of the last quiet moment."""
        self._last: dict[Thread, State] = {}
        """All threads, as of the last quiet moment."""
        self._slow: dict[Thread, State] = {}
        self._first: dict[Thread, State] = {}
        """Each thread as it was first seen at work, since the last quiet moment."""

    @property
    def timers(self) -> bool:
        """Whether the quiet team may move again without a reply."""
        return bool(self._sleepers or self.spins or self._own_timers)

    async def settle(self, limit: float = math.inf) -> bool:
        """Returns once a look finds every thread asleep, and none has run since all that was sent was taken in.

        False if the team is still at work after `limit` seconds.
        """
        started = time.monotonic()
        before = self._last
        looked = False  # Whether `before` is from a look, and not from a glance.
        while (waited := time.monotonic() - started) < self._patience * _WALL_FACTOR:
            if waited >= limit:
                return self._busy(self._activity.look()) is None
            pause = min(waited / 20, 0.01) if looked else 0
            if busy := self._busy(before):
                await self._outwait(busy, started, limit)
            elif await self._take_in(self._activity.gap or pause):
                pass  # Whoever sent it may still be at work.
            elif waited < _REACTION and before == self._last:
                time.sleep(_NAP)
            else:
                after = self._activity.look()
                if self._is_still(before, after, looked):
                    self._first.clear()
                    self._last = after
                    return True
                before = after
                looked = True
                continue
            before = self._activity.glance()
            looked = False
        self.spins = True
        return True

    async def linger(self, limit: float) -> bool:
        """Gives each thread that polls one look at what the last reply changed. Whether there was one to wait for."""
        due = {thread: state for thread, state in self._sleepers.items() if self._slow.get(thread) != state}
        if not (due and self._lingers):
            return False
        deadline = time.monotonic() + min(_LINGER, limit)
        while due and time.monotonic() < deadline:
            await asyncio.sleep(self._activity.gap or 0.002)
            due = {thread: state for thread, state in due.items() if self._activity.state(thread) == state}
        if limit >= _LINGER:
            self._slow |= due
        return True

    @property
    def _patience(self) -> float:
        return _PATIENCE_WITH_SPINNERS if self.spins else PATIENCE

    async def _take_in(self, seconds: float) -> bool:
        """Lets our own event loop deal with what the team has sent. Whether there was anything."""
        changes = self._traffic.changes
        await asyncio.sleep(seconds)
        for _ in range(_LOOP_TURNS):
            if changes != self._traffic.changes:
                break
            await asyncio.sleep(0)
        return changes != self._traffic.changes

    def _is_still(self, before: dict[Thread, State], after: dict[Thread, State], looked: bool) -> bool:
        """If so, it notes which threads may wake by themselves."""
        if after.keys() != before.keys() or self._busy(after):
            return False
        sleepers = {thread: state for thread, state in after.items() if has_alarm(state.call, self._horizon)}
        for thread in self._spinners:
            sleepers.pop(thread, None)
        if after != before:
            moved = {thread for thread, state in after.items() if state != before[thread]} - self._spinners
            # A thread that polls may have woken in between, but only a look shows that it had gone to sleep before.
            if moved and not (looked and moved <= sleepers.keys()):
                return False
        self._sleepers = sleepers
        return True

    def _busy(self, look: dict[Thread, State]) -> Thread | None:
        running = [thread for thread, state in look.items() if state.running]
        self._spinners.intersection_update(running)
        for thread in running:
            if self._has_spun(thread, look[thread]):
                self._spinners.add(thread)
                self.spins = True
        return next((thread for thread in running if thread not in self._spinners), None)

    def _has_spun(self, thread: Thread, state: State) -> bool:
        return state.cpu - self._first.setdefault(thread, state).cpu > self._patience

    async def _outwait(self, thread: Thread, started: float, limit: float) -> None:
        """Watches only this thread while it runs, which costs the team next to nothing."""
        while (waited := time.monotonic() - started) < min(limit, self._patience * _WALL_FACTOR):
            if waited < _BRIEF and not self._activity.gap:
                time.sleep(max(waited / 10, _NAP))
            await asyncio.sleep(self._activity.gap or min(waited / 10, 0.005))
            state = self._activity.state(thread)
            if state is None or not state.running or self._has_spun(thread, state):
                return
