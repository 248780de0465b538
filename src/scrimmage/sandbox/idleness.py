"""Watches for a team that does nothing, awaits nothing of Scrimmage's, and does not end."""

import asyncio
from collections import Counter
from collections.abc import Container
from typing import Self

from scrimmage.history import Event, Log
from scrimmage.history.payloads.watched import ObservedIdle
from scrimmage.sandbox.activity import State, Thread, activity
from scrimmage.sandbox.alarms import has_alarm
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.sandbox.waits import awaited, catches_alarm, expects_others

_TICK = 0.25
_CERTAIN_TICKS = 8
_IDLE_TICKS = 10
"""For a team that has timers. It must also have been idle for a share of the run."""
_IDLE_SHARE = 0.25
_BUSY_TICKS = 4
"""A heartbeat is not caught at work so many times running, even on a crowded machine."""
_BUSY_SHARE = 0.05
_A_DAY = 86_400
_OPENS = ("model.requested", "http.requested", "mcp.called", "step.started")
_CLOSES = (
    "model.replied",
    "model.failed",
    "http.replied",
    "http.failed",
    "mcp.returned",
    "mcp.failed",
    "step.finished",
)


class Idleness:
    """Enter it once the team has started. It ends the run as soon as no thread can ever wake."""

    def __init__(self, tree: ProcessTree, our_ports: Container[int] | None, log: Log, supervisor: Supervisor) -> None:
        self._tree = tree
        self._our_ports = our_ports
        self._log = log
        self._supervisor = supervisor
        self._threads = activity(tree.alive)
        self._open = 0
        self._last: dict[Thread, State] = {}
        self._busy_ticks = 0
        self._start_over()

    async def __aenter__(self) -> Self:
        self._stop_listening = self._log.watch(self._on_event)
        self._watching = self._supervisor.start(self._watch())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._watching.cancel()
        self._stop_listening()
        idle_for_long = self._ticks >= _IDLE_TICKS and self._seconds >= _IDLE_SHARE * self._log.now()
        if self._supervisor.ending == "timeout" and idle_for_long and not self._is_asleep():
            self._report(certain=False)
        self._threads.close()

    def _start_over(self) -> None:
        self._since = self._log.now()
        self._ticks = 0
        self._still_ticks = 0
        self._cpu = 0.0
        self._wakings: Counter[Thread] = Counter()

    @property
    def _seconds(self) -> float:
        return self._log.now() - self._since

    def _on_event(self, event: Event) -> None:
        if event.type in _OPENS or event.type in _CLOSES:
            self._open += 1 if event.type in _OPENS else -1
            self._start_over()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            if self._open > 0:
                continue
            self._look()
            if self._still_ticks == _CERTAIN_TICKS and self._is_blocked() and self._report(certain=True):
                self._supervisor.end("failed")
                return

    def _look(self) -> None:
        before = self._last
        now = self._last = self._threads.look()
        woken = [thread for thread, state in now.items() if state != before.get(thread)]
        running = any(state.running for state in now.values())
        self._busy_ticks = self._busy_ticks + 1 if running else 0
        self._ticks += 1
        self._still_ticks = 0 if woken or running else self._still_ticks + 1
        self._cpu += sum(now[thread].cpu - before[thread].cpu for thread in woken if thread in before)
        self._wakings.update(woken)
        has_other_processes = {pid for pid, _ in now} != {pid for pid, _ in before}
        has_worked = self._cpu > _BUSY_SHARE * max(self._seconds, 1)
        if has_other_processes or has_worked or self._busy_ticks >= _BUSY_TICKS:
            self._start_over()

    def _team(self) -> dict[Thread, State]:
        """Without what Scrimmage keeps beside it, such as the parent of warm starts."""
        pids = {process.pid for process in self._tree.alive()}
        return {thread: state for thread, state in self._last.items() if thread[0] in pids}

    def _is_blocked(self) -> bool:
        team = self._team()
        has_timer = any(has_alarm(state.call, _A_DAY) for state in team.values())
        return not has_timer and not any(catches_alarm(pid) for pid, tid in team if pid == tid)

    def _is_asleep(self) -> bool:
        """A thread is in one long wait that will end. Threads in the background wait for locks in that way."""
        for (pid, tid), state in self._team().items():
            is_background = pid != tid and awaited(state.call) == "a lock"
            if has_alarm(state.call, _A_DAY) and self._wakings[pid, tid] < 3 and not is_background:
                return True
        return False

    def _report(self, certain: bool) -> bool:
        team = self._team()
        mains = {pid: awaited(state.call) for (pid, tid), state in sorted(team.items()) if pid == tid}
        if not mains or any(expects_others(pid, self._our_ports) for pid in mains):
            return False
        # A shell or a sandbox only waits for the program.
        waits_for = next((what for what in mains.values() if what != "a child process"), "a child process")
        self._log.write(ObservedIdle(round(self._seconds, 1), waits_for, certain))
        return True
