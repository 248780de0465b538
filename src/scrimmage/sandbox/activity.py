"""What the threads of a run are doing just now."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import psutil

Thread = tuple[int, int]
"""Process id and thread id."""


class State(NamedTuple):
    running: bool
    """On a processor, queued for one, or waiting for a disk."""
    cpu: float
    """Seconds used so far. It has grown whenever the thread has woken."""


class Activity(Protocol):
    gap: float
    """Seconds between two looks that are to be compared."""

    def look(self) -> dict[Thread, State]: ...

    def state(self, thread: Thread) -> State | None:
        """None once it has ended."""

    def has_alarm(self, thread: Thread, within: float) -> bool | None:
        """Whether a sleeping thread may wake by itself within so many seconds. True when in doubt, None if it has."""


def activity(alive: Callable[[], list["psutil.Process"]]) -> Activity:
    """`alive` lists the run's processes, at the price of a scan of all others."""
    return _Proc(alive) if sys.platform == "linux" else Sampled(alive)


# By machine and system call: None for a call with no timeout, or else which argument holds it, and in which form.
_MILLISECONDS = "milliseconds"
_POINTER = "pointer"
_WAITS: dict[str, dict[int, tuple[int, str] | None]] = {
    "x86_64": {
        # read, write, readv, pause, accept, recvfrom, recvmsg, wait4, fcntl, flock, sigsuspend, waitid, openat, accept4
        **dict.fromkeys([0, 1, 19, 34, 43, 45, 47, 61, 72, 73, 130, 247, 257, 288]),
        7: (2, _MILLISECONDS),  # poll
        23: (4, _POINTER),  # select
        202: (3, _POINTER),  # futex
        232: (3, _MILLISECONDS),  # epoll_wait
        270: (4, _POINTER),  # pselect6
        271: (2, _POINTER),  # ppoll
        281: (3, _MILLISECONDS),  # epoll_pwait
    },
    "aarch64": {
        # fcntl, flock, openat, read, write, readv, waitid, sigsuspend, accept, recvfrom, recvmsg, accept4, wait4
        **dict.fromkeys([25, 32, 56, 63, 64, 65, 95, 133, 202, 207, 212, 242, 260]),
        22: (3, _MILLISECONDS),  # epoll_pwait
        72: (4, _POINTER),  # pselect6
        73: (2, _POINTER),  # ppoll
        98: (3, _POINTER),  # futex
    },
}


class _Proc:
    """Reads /proc, and only the run's own entries, so that it can look a thousand times a second."""

    gap = 0.0

    def __init__(self, alive: Callable[[], list["psutil.Process"]]) -> None:
        self._alive = alive
        self._lists_children = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
        self._waits = _WAITS.get(os.uname().machine, {})
        self._tick = 1 / os.sysconf("SC_CLK_TCK")

    def look(self) -> dict[Thread, State]:
        return _states(self._threads(), self.state)

    def state(self, thread: Thread) -> State | None:
        fields = _read(thread, "stat").rpartition(b")")[2].split(None, 13)
        if not fields or fields[0] in b"ZX":
            return None
        exact = _read(thread, "schedstat").split()
        cpu = int(exact[0]) / 1e9 if exact else 0
        return State(fields[0] in b"RD", cpu or (int(fields[11]) + int(fields[12])) * self._tick)

    def has_alarm(self, thread: Thread, within: float) -> bool | None:
        number, *arguments = _read(thread, "syscall").split() or [b""]
        if number == b"running":
            return None
        if not number.isdigit() or int(number) not in self._waits:
            return True
        timeout = self._waits[int(number)]
        if timeout is None:
            return False
        position, form = timeout
        value = int(arguments[position], 16)
        if form == _POINTER:
            return value != 0
        return value & 0xFFFFFFFF <= within * 1000

    def _threads(self) -> Iterator[Thread]:
        if not self._lists_children:
            yield from (thread for process in self._alive() for thread in _threads_of(process.pid))
            return
        pids = [os.getpid()]
        for pid in pids:
            for thread in _threads_of(pid):
                pids += map(int, _read(thread, "children").split())
                if pid != pids[0]:
                    yield thread


def _states(threads: Iterable[Thread], state_of: Callable[[Thread], State | None]) -> dict[Thread, State]:
    """Without those that have ended meanwhile."""
    states = {thread: state_of(thread) for thread in threads}
    return {thread: state for thread, state in states.items() if state}


def _threads_of(pid: int) -> list[Thread]:
    try:
        return [(pid, int(name)) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def _read(thread: Thread, name: str) -> bytes:
    try:
        descriptor = os.open(f"/proc/{thread[0]}/task/{thread[1]}/{name}", os.O_RDONLY)
        try:
            return os.read(descriptor, 65536)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


class Sampled:
    """Where threads cannot be seen, a process counts as running if it has lately had a tenth of a processor."""

    gap = 0.03

    def __init__(self, alive: Callable[[], list["psutil.Process"]]) -> None:
        self._alive = alive
        self._processes: dict[Thread, psutil.Process] = {}
        self._last: dict[Thread, tuple[float, State]] = {}

    def look(self) -> dict[Thread, State]:
        self._processes = {(process.pid, process.pid): process for process in self._alive()}
        return _states(self._processes, self.state)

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
