"""What the threads of a run are doing just now."""

import os
import sys
import time
from collections.abc import Callable, Container
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Protocol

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
    call: bytes = b""
    """The system call that it sleeps in, as /proc spells it. Empty if that is not known."""


class Activity(Protocol):
    gap: float
    """Seconds between two looks that are to be compared."""

    def look(self) -> dict[Thread, State]: ...

    def glance(self) -> dict[Thread, State]:
        """Cheaper than a look. It may miss an orphan, and a thread that has only just woken."""

    def state(self, thread: Thread) -> State | None:
        """None once it has ended."""

    def close(self) -> None: ...


def activity(alive: Callable[[], list["psutil.Process"]]) -> Activity:
    """`alive` lists the run's processes, at the price of a scan of all others."""
    return _Proc(alive) if sys.platform == "linux" else Sampled(alive)


class _Watched:
    """A thread, as it was last seen."""

    def __init__(self, thread: Thread, files: ProcFiles) -> None:
        folder = self._folder = f"/proc/{thread[0]}/task/{thread[1]}"
        self._schedstat = files.open(f"{folder}/schedstat")
        self._syscall = files.open(f"{folder}/syscall")
        self._children = files.open(f"{folder}/children")
        self._stat = ProcFile(f"{folder}/stat")
        self._call = b""
        self._nanoseconds = 0
        """On a processor so far. 0 where the kernel keeps no count."""
        self._times = b""

    def has_run(self) -> bool:
        return not self._nanoseconds or self._schedstat.read() != self._times

    def has_woken(self) -> bool:
        """Even if it has had no processor yet. True when in doubt."""
        return not (self._call and self._nanoseconds) or self._syscall.read() != self._call

    def read_state(self) -> State | None:
        self._call = self._syscall.read()
        self._times = self._schedstat.read()  # Before `stat`, so that it is out of date whenever that is.
        self._nanoseconds = int(self._times.partition(b" ")[0] or 0)
        awake = self._call.startswith(b"running")
        if awake and self._nanoseconds:
            return State(True, self._nanoseconds / 1e9)
        fields = self._stat.read().rpartition(b")")[2].split(None, 13)
        if not fields or fields[0] in b"ZX":
            self._call = b""  # So that the next look asks again.
            return None
        cpu = self._nanoseconds / 1e9 or (int(fields[11]) + int(fields[12])) / _TICKS_A_SECOND
        return State(awake or fields[0] in b"RD", cpu, self._call)

    def exists(self) -> bool:
        """A zombie does, and after an `exec` another thread of its process takes its place."""
        return os.path.exists(self._folder)

    def children(self) -> list[int]:
        return self._children.numbers()

    def close(self) -> None:
        for file in (self._schedstat, self._syscall, self._children):
            file.close()


class _Process:
    def __init__(self) -> None:
        self.threads: dict[Thread, _Watched] = {}
        self.clock = 0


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
        self._processes: dict[int, _Process] = {}
        self._states: dict[Thread, State] = {}

    def look(self) -> dict[Thread, State]:
        last_pid = self._last_pid.read()
        before = dict(self._states)
        for thread in [thread for thread, watched in self._watched.items() if watched.has_woken()]:
            self.state(thread)
        if self._is_listed(last_pid):
            self._follow_clocks()
            return dict(self._states)
        if self._list_all():
            self._list_all()  # A new process may have ended, and left its children to one that was listed before.
        ran = self._follow_clocks()
        # A thread at work may be starting one that has its id already, and is not in /proc yet.
        if not ran and self._states == before and not any(state.running for state in before.values()):
            self._listed = last_pid
        return dict(self._states)

    def glance(self) -> dict[Thread, State]:
        ran = self._follow_clocks()
        if ran and not self._is_listed(self._last_pid.read()):
            self._list(ran, skip=set(self._processes))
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
            if not watched.exists():
                self._forget(thread)
        return state

    def close(self) -> None:
        self._last_pid.close()
        for thread in list(self._watched):
            self._forget(thread)

    def _follow_clocks(self) -> list[int]:
        """Reads anew the threads that have run, or were about to. Returns the processes that have."""
        ran = []
        stale = {thread for thread, state in self._states.items() if state.running}
        for pid, process in self._processes.items():
            clock = _processor_time(pid)
            if not clock or clock != process.clock:
                process.clock = clock
                ran.append(pid)
                stale.update([thread for thread, watched in process.threads.items() if watched.has_run()])
        for thread in stale:
            self.state(thread)
        return ran

    def _is_listed(self, last_pid: bytes) -> bool:
        return bool(last_pid) and last_pid == self._listed

    def _list_all(self) -> bool:
        return self._list(children_of(os.getpid()) if LISTS_CHILDREN else [process.pid for process in self._alive()])

    def _list(self, pids: list[int], skip: Container[int] = ()) -> bool:
        """Watches all threads of these processes and their descendants. Whether there was a new one."""
        found = False
        for pid in pids:
            for tid in threads_of(pid):
                watched = self._watched.get((pid, tid))
                if watched is None:
                    watched = self._watch((pid, tid))
                    found = True
                pids += [child for child in watched.children() if child not in skip]
        return found

    def _watch(self, thread: Thread) -> _Watched:
        watched = self._watched[thread] = _Watched(thread, self._files)
        self._processes.setdefault(thread[0], _Process()).threads[thread] = watched
        self.state(thread)
        return watched

    def _forget(self, thread: Thread) -> None:
        self._watched.pop(thread).close()
        process = self._processes[thread[0]]
        del process.threads[thread]
        if not process.threads:
            del self._processes[thread[0]]


def _processor_time(pid: int) -> int:
    """Of all its threads, or else 0. One that is on a processor just now may not be counted yet."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2)  # The clock that clock_getcpuclockid(3) names.
    except OSError:
        return 0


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

    def close(self) -> None:
        pass
