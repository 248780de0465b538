"""Watches for a team that does nothing, awaits nothing of Scrimmage's, and does not end."""

import asyncio
import signal
from collections import Counter, defaultdict
from collections.abc import Container
from contextlib import suppress
from typing import Self

from scrimmage.history import Event, Log
from scrimmage.history.payloads.watched import ENDINGS, ObservedIdle, ObservedListening
from scrimmage.sandbox.activity import State, Thread, activity
from scrimmage.sandbox.alarms import has_alarm
from scrimmage.sandbox.processes import GRACE_SECONDS, ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.sandbox.waits import awaited, catches_alarm, expects_others, listening_ports

_TICK = 0.25
_CERTAIN_TICKS = 8
_IDLE_TICKS = 10
"""For a team that has timers. It must also have been idle for a share of the run."""
_IDLE_SHARE = 0.25
_PAUSE_FACTOR = 2.5
"""More than the 2 by which a back-off grows."""
_BUSY_TICKS = 4
"""A heartbeat is not caught at work so many times running, even on a crowded machine."""
_BUSY_SHARE = 0.05
_A_DAY = 86_400
_OPENS = ("model.requested", "http.requested", "mcp.called", "step.started")
_CLOSES = (*ENDINGS, "step.finished")


class Idleness:
    """Enter it once the team has started. It ends the run as soon as no thread can ever wake."""

    def __init__(
        self, tree: ProcessTree, our_ports: Container[int] | None, log: Log, supervisor: Supervisor, may_serve: bool
    ) -> None:
        """If it `may_serve`, the run also ends when the team has begun by waiting for a client."""
        self._may_serve = may_serve
        self._tree = tree
        self._our_ports = our_ports
        self._log = log
        self._supervisor = supervisor
        self._threads = activity(tree.alive)
        self._open: set[int | str] = set()
        self._longest_pause = 0.0
        """That the team has ended by itself, as under a rate limiter."""
        self._last: dict[Thread, State] = {}
        self._busy_ticks = 0
        self._pids: set[int] = set()
        self._team: set[int] = set()
        """Those of `_pids` that are not Scrimmage's, as the parent of warm starts is."""
        self._hanging: int | None = None
        self._start_over()

    async def __aenter__(self) -> Self:
        self._stop_listening = self._log.watch(self._on_event)
        self._watching = self._supervisor.start(self._watch())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._watching.cancel()
        self._stop_listening()
        long = max(_IDLE_SHARE * self._log.now(), _PAUSE_FACTOR * self._longest_pause)
        idle_for_long = self._ticks >= _IDLE_TICKS and self._seconds >= long
        if self._supervisor.ending == "timeout" and idle_for_long and not self._is_asleep():
            self._report(certain=False)
        if self._supervisor.ending == "timeout":
            self._report_listening()
        self._threads.close()
        if self._hanging:
            await self._interrupt(self._hanging)

    def _start_over(self) -> None:
        self._since = self._log.now()
        self._ticks = 0
        self._still_ticks = 0
        self._cpu = 0.0
        self._wakings: Counter[Thread] = Counter()
        self._waits: dict[int, Counter[str]] = defaultdict(Counter)
        """What the main thread of each process was seen to wait for. Empty where system calls cannot be seen."""

    @property
    def _seconds(self) -> float:
        return self._log.now() - self._since

    def _on_event(self, event: Event) -> None:
        if event.type in ("model.requested", "step.started"):
            self._may_serve = False
        if event.get("do") == "type" and event.type in _OPENS:  # It waits for the team, and not the team for it.
            self._start_over()
        elif event.type in _OPENS:
            if self._ticks >= _BUSY_TICKS:
                self._longest_pause = max(self._longest_pause, self._seconds)
            self._open.add(event.get("step") or event.seq)
            self._start_over()
        elif event.type in _CLOSES:
            self._open.discard(event.get("step") or event.get("request"))
            self._start_over()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            if self._open:
                continue
            self._look()
            hangs = self._still_ticks == _CERTAIN_TICKS and self._is_blocked() and self._report(certain=True)
            serves = self._ticks >= _CERTAIN_TICKS and not self._pauses() and self._report_listening()
            if hangs or serves:
                self._supervisor.end("failed")
                return

    def _look(self) -> None:
        before = self._last
        now = self._last = self._look_at_team()
        woken = [thread for thread, state in now.items() if state != before.get(thread)]
        running = any(state.running for state in now.values())
        self._busy_ticks = self._busy_ticks + 1 if running else 0
        self._ticks += 1
        self._still_ticks = 0 if woken or running else self._still_ticks + 1
        self._cpu += sum(now[thread].cpu - before[thread].cpu for thread in woken if thread in before)
        self._wakings.update(woken)
        for (pid, tid), state in now.items():
            if pid == tid and state.call and not state.running:
                self._waits[pid][awaited(state.call)] += 1
        has_other_processes = {pid for pid, _ in now} != {pid for pid, _ in before}
        has_worked = self._cpu > _BUSY_SHARE * max(self._seconds, 1)
        if has_other_processes or has_worked or self._busy_ticks >= _BUSY_TICKS:
            self._start_over()

    def _look_at_team(self) -> dict[Thread, State]:
        states = self._threads.look()
        pids = {pid for pid, _ in states}
        if pids != self._pids:
            self._pids = pids
            self._team = {process.pid for process in self._tree.alive()}
        return {thread: state for thread, state in states.items() if thread[0] in self._team}

    def _is_blocked(self) -> bool:
        has_timer = any(has_alarm(state.call, _A_DAY) for state in self._last.values())
        return not has_timer and not any(map(catches_alarm, self._team))

    def _is_asleep(self) -> bool:
        """A thread is in one long wait that will end. Threads in the background wait for locks in that way."""
        for (pid, tid), state in self._last.items():
            is_background = pid != tid and awaited(state.call) == "a lock"
            if has_alarm(state.call, _A_DAY) and self._wakings[pid, tid] < 3 and not is_background:
                return True
        return False

    def _pauses(self) -> bool:
        """A script may start a server, and sleep until it is up. A server's own timers wait for an event."""
        main_threads = [state for (pid, tid), state in self._last.items() if pid == tid and self._wakings[pid, tid] < 3]
        return any(awaited(state.call) == "time to pass" for state in main_threads)

    def _report(self, certain: bool) -> bool:
        if not self._waits or any(expects_others(pid, self._our_ports) for pid in self._team):
            return False
        used = {pid: state.cpu for (pid, tid), state in self._last.items() if pid == tid}
        self._hanging = max(self._waits, key=lambda pid: used.get(pid, 0))  # And not a shell that only waits for it.
        [(waits_for, _)] = self._waits[self._hanging].most_common(1)
        self._log.write(ObservedIdle(round(self._seconds, 1), waits_for, certain))
        return True

    def _report_listening(self) -> bool:
        ports = sorted({port for pid in self._team for port in listening_ports(pid)}) if self._may_serve else []
        if ports:
            self._log.write(ObservedListening(ports))
        return bool(ports)

    async def _interrupt(self, pid: int) -> None:
        """Python answers Ctrl-C with a traceback of where it waits, even in a task of asyncio."""
        running = [process for process in self._tree.running.values() if process.name == "main"]
        for process in running:
            process.stopped = True
            self._tree.signal(pid, signal.SIGINT)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), GRACE_SECONDS)
