"""What the threads of a run are doing just now."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Protocol

from scrimmage.sandbox.alarms import has_alarm
from scrimmage.sandbox.proc_files import LISTS_CHILDREN, ProcFile, ProcFiles, children_of, threads_of

if TYPE_CHECKING:
    import psutil

Thread = tuple[int, int]
"""Process id and thread id."""

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


class State(NamedTuple):
    running: bool
    """On a processor, queued for one, or waiting for a disk."""
    cpu: float
    """Seconds used so far. It has grown whenever the thread has woken."""


class Activity(Protocol):
    gap: float
    """Seconds between two looks that are to be compared."""

    def look(self) -> dict[Thread, State]: ...

    def glance(self) -> dict[Thread, State]:
        """Cheaper than a look. It may miss a thread that is new, or has only just woken."""

    def state(self, thread: Thread) -> State | None:
        """None once it has ended."""

    def has_alarm(self, thread: Thread, within: float) -> bool | None:
        """Whether a thread of the last look may wake within so many seconds. True when in doubt, None if it has."""

    def close(self) -> None: ...


def activity(alive: Callable[[], list["psutil.Process"]]) -> Activity:
    """`alive` lists the run's processes, at the price of a scan of all others."""
    return _Proc(alive) if sys.platform == "linux" else Sampled(alive)


class _Watched:
    """A thread, as it was last seen."""

    def __init__(self, thread: Thread, files: ProcFiles) -> None:
        self._folder = f"/proc/{thread[0]}/task/{thread[1]}"
        self._schedstat = files.open(f"{self._folder}/schedstat")
        self._syscall = files.open(f"{self._folder}/syscall")
        self._children = files.open(f"{self._folder}/children")
        self._times = b""
        self.call = b""
        """The system call that it sleeps in, or `running`. Empty if the kernel will not say."""
        self.state: State | None = None
        self.gone = False
        """A zombie is not: after an `exec`, another thread of its process takes its place."""

    def has_run(self) -> bool:
        return not self._times or self._schedstat.read() != self._times

    def has_woken(self) -> bool:
        """Even if it has had no processor yet."""
        earlier = self.call
        self.call = self._syscall.read()
        return self.call != earlier or not (earlier and self._times) or earlier.startswith(b"running")

    def read_state(self) -> State | None:
        times = self._schedstat.read()  # First, so that it is out of date whenever the state is.
        nanoseconds = int(times.partition(b" ")[0] or 0)
        self._times = times if nanoseconds else b""  # Not every kernel keeps count.
        fields = ProcFile(f"{self._folder}/stat").read().rpartition(b")")[2].split(None, 13)
        self.gone = not fields
        if self.gone or fields[0] in b"ZX":
            self.state = None
        else:
            ticks = int(fields[11]) + int(fields[12])
            self.state = State(fields[0] in b"RD", nanoseconds / 1e9 or ticks / _TICKS_A_SECOND)
        return self.state

    def children(self) -> list[int]:
        return self._children.numbers()

    def close(self) -> None:
        for file in (self._schedstat, self._syscall, self._children):
            file.close()


class _Proc:
    """Reads /proc, and only what may have changed, so that it can look a thousand times a second.

    One clock tells that no thread of a process has run. But only a thread's own files tell that it waits for a
    processor, so a look reads one file for each thread, and a glance does not.
    """

    gap = 0.0

    def __init__(self, alive: Callable[[], list["psutil.Process"]]) -> None:
        self._alive = alive
        self._files = ProcFiles()
        self._last_pid = self._files.open("/proc/sys/kernel/ns_last_pid")
        self._listed = b""
        """While this is the last id that the kernel has given out, no thread is missing."""
        self._watched: dict[Thread, _Watched] = {}
        self._threads: dict[int, list[Thread]] = {}
        """By process."""
        self._clocks: dict[int, int | None] = {}
        self._states: dict[Thread, State] = {}

    def look(self) -> dict[Thread, State]:
        last_pid = self._last_pid.read()
        before = dict(self._states)
        for thread in [thread for thread, watched in self._watched.items() if watched.has_woken()]:
            self.state(thread)
        if last_pid and last_pid == self._listed:
            return self.glance()
        if self._list_threads():
            self._list_threads()  # A new process may have ended, and left its children to one that was listed before.
        after = self.glance()
        # A thread at work may be starting one that has its id already, and is not in /proc yet.
        if after == before and not any(state.running for state in after.values()):
            self._listed = last_pid
        return after

    def glance(self) -> dict[Thread, State]:
        stale = {thread for thread, state in self._states.items() if state.running}
        for pid, threads in self._threads.items():
            clock = _processor_time(pid)
            if clock is None or clock != self._clocks.get(pid):
                self._clocks[pid] = clock
                stale.update([thread for thread in threads if self._watched[thread].has_run()])
        for thread in stale:
            self.state(thread)
        return dict(self._states)

    def state(self, thread: Thread) -> State | None:
        watched = self._watched.get(thread)
        if watched is None:
            return None
        state = watched.read_state()
        if state:
            self._states[thread] = state
        else:
            self._states.pop(thread, None)
        if watched.gone:
            self._forget(thread)
        return state

    def has_alarm(self, thread: Thread, within: float) -> bool | None:
        return has_alarm(self._watched[thread].call, within)

    def close(self) -> None:
        self._last_pid.close()
        for thread in list(self._watched):
            self._forget(thread)

    def _list_threads(self) -> bool:
        """Whether there was a new one."""
        found = False
        pids = children_of(os.getpid()) if LISTS_CHILDREN else [process.pid for process in self._alive()]
        for pid in pids:
            for tid in threads_of(pid):
                watched = self._watched.get((pid, tid))
                if watched is None:
                    watched = self._watch((pid, tid))
                    found = True
                pids += watched.children()
        return found

    def _watch(self, thread: Thread) -> _Watched:
        watched = self._watched[thread] = _Watched(thread, self._files)
        self._threads.setdefault(thread[0], []).append(thread)
        self.state(thread)
        return watched

    def _forget(self, thread: Thread) -> None:
        pid = thread[0]
        self._watched.pop(thread).close()
        self._threads[pid].remove(thread)
        if not self._threads[pid]:
            del self._threads[pid]
            self._clocks.pop(pid, None)


def _processor_time(pid: int) -> int | None:
    """Of all its threads. One that is on a processor just now may not be counted yet."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) names.
    except OSError:
        return None


class Sampled:
    """Where threads cannot be seen, a process counts as running if it has lately had a tenth of a processor."""

    gap = 0.03

    def __init__(self, alive: Callable[[], list["psutil.Process"]]) -> None:
        self._alive = alive
        self._processes: dict[Thread, psutil.Process] = {}
        self._last: dict[Thread, tuple[float, State]] = {}

    def look(self) -> dict[Thread, State]:
        self._processes = {(process.pid, process.pid): process for process in self._alive()}
        states = {thread: self.state(thread) for thread in self._processes}
        return {thread: state for thread, state in states.items() if state}

    def glance(self) -> dict[Thread, State]:
        return self.look()

    def state(self, thread: Thread) -> State | None:
        import psutil

        with suppress(psutil.Error, KeyError):
            now = time.monotonic()
            cpu = sum(self._processes[thread].cpu_times()[:2])
            then, before = self._last.get(thread, (0.0, None))
            if before is None or now - then >= self.gap / 2:
                running = before is None or cpu - before.cpu > (now - then) / 10
                self._last[thread] = now, State(running, cpu)
            return self._last[thread][1]
        return None

    def has_alarm(self, thread: Thread, within: float) -> bool:
        return True

    def close(self) -> None:
        pass
