"""Tells when it is the user's turn: the program waits for input, and has done all else that it will do."""

import asyncio
import math
from contextlib import closing
from typing import NamedTuple

from scrimmage.sandbox.activity import State, Thread, activity
from scrimmage.sandbox.alarms import has_alarm
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.reading import reading
from scrimmage.sandbox.waits import awaited
from scrimmage.stack.conversation.calls import Calls
from scrimmage.stack.conversation.keyboard import Keyboard
from scrimmage.stack.conversation.printed import Printed

_GAP = 0.01
_LONGEST_GAP = 0.05
_LOOP_TURNS = 20
"""Enough for our own event loop to take a request from its socket into the history."""
_A_DAY = 86_400
_AFTER_A_TIMER = 1.0
"""Seconds of silence after which a timer is taken for housekeeping, and not for a part of the turn."""
_AFTER_OTHER_WORK = 5.0
"""The same for a thread that never rests, a connection that stays open, or what may be the pause before a retry."""


class _Look(NamedTuple):
    patience: float
    """For how long it must stay so, with no news, before the turn is the user's."""
    news: object = None


class Turns:
    def __init__(
        self, process: Process, keyboard: Keyboard, printed: Printed, calls: Calls, tree: ProcessTree, clock: Clock
    ) -> None:
        self._process = process
        self._keyboard = keyboard
        self._printed = printed
        self._calls = calls
        self._tree = tree
        self._clock = clock
        self._pids: set[int] = set()
        self._family: set[int] = set()
        self._news_at_last_turn: object = None
        self.is_stuck = False
        """Whether, at the last look, nothing but input could ever have woken the program."""

    async def users_turn(self, most_patience: float = math.inf) -> bool:
        """False if the program exits first. With `most_patience`, it need not have finished its other work."""
        now = self._clock.now
        with closing(activity(self._tree.alive)) as threads:
            before = _Look(math.inf)
            states: dict[Thread, State] = {}
            began = since = now()
            while self._process.exit_code is None:
                earlier = states
                states = self._of_the_program(threads.look())
                look = self._look(states, most_patience)
                # A thread that has run between the two looks may have sent a request that is not yet known.
                patience = max(before.patience, look.patience, 0 if states == earlier else _AFTER_A_TIMER)
                if patience == math.inf or before.news != look.news:
                    since = now()
                elif look.news == self._news_at_last_turn:
                    return True
                elif now() - since >= self._clock.scaled(patience):
                    self._news_at_last_turn = look.news
                    return True
                before = look
                await asyncio.sleep(max(threads.gap, min(_GAP + (now() - began) / 20, _LONGEST_GAP)))
                for _ in range(_LOOP_TURNS):
                    await asyncio.sleep(0)
        return False

    def _look(self, states: dict[Thread, State], most_patience: float) -> _Look:
        self._tree.drain()
        self.is_stuck = False
        keyboard = self._keyboard
        asleep = {thread: state for thread, state in states.items() if not state.running}
        ways = {thread: reading(thread[0], state.call, keyboard.file) for thread, state in asleep.items()}
        if keyboard.is_closed or not any(ways.values()) or keyboard.has_unread():
            return _Look(math.inf)
        timers = [thread for thread, state in asleep.items() if has_alarm(state.call, _A_DAY)]
        # Exporters and pools keep timers in the background for ever. A turn's are in a main thread, or a plain sleep.
        may_wake = any(pid == tid or awaited(asleep[pid, tid].call) == "time to pass" for pid, tid in timers)
        is_blocked = any(pid == tid and way == "alone" for (pid, tid), way in ways.items())
        if self._calls.awaits_a_model:
            patience = math.inf
        elif len(asleep) < len(states) or self._calls.any_open:
            patience = _AFTER_OTHER_WORK
        elif may_wake:
            patience = _AFTER_OTHER_WORK if self._calls.last_failed and not is_blocked else _AFTER_A_TIMER
        else:
            patience = 0
            self.is_stuck = is_blocked and all(pid == tid for pid, tid in states)
        if patience > most_patience:
            return _Look(most_patience, (keyboard.strokes, None))
        # What is printed while the main thread waits for a line, such as a heartbeat, is no part of a turn.
        printed = 0 if is_blocked and patience else self._printed.changes
        return _Look(patience, (keyboard.strokes, self._calls.changes, printed))

    def _of_the_program(self, states: dict[Thread, State]) -> dict[Thread, State]:
        pids = {pid for pid, _ in states}
        if pids != self._pids:
            self._pids = pids
            self._family = {member.pid for member in self._tree.family(self._process.pid)}
        return {thread: state for thread, state in states.items() if thread[0] in self._family}
