"""Worker processes on this machine."""

import os
import select
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from scrimmage.history import Result
from scrimmage.run.conclusion import errored
from scrimmage.run.job import Job
from scrimmage.run.worker import receive, send, work
from scrimmage.sandbox import descendants
from scrimmage.sandbox.scratch import PREFIX, remove_folder, temporary_root
from scrimmage.suite.sleepers import Sleepers

_LOOK_SECONDS = 0.05
"""Between two looks for runs that sleep, while another could start beside them."""
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_SWEEP_SECONDS = 10


class Pool:
    """An `Executor`. Workers are forked when first needed, so they start with everything imported.

    With `adopt`, this process becomes the subreaper above its workers, and ends what a killed worker leaves. That is
    only for a process with no other children. It must have no other threads either, since it forks.
    """

    def __init__(self, slots: int, adopt: bool = False) -> None:
        self.slots = slots
        self._adopt = adopt
        self._pids: dict[socket.socket, int] = {}
        self._busy: dict[socket.socket, Job] = {}
        self._queue: deque[Job] = deque()
        self._sleepers = Sleepers()
        self._overlapped: set[socket.socket] = set()
        """The busy workers whose runs have been among more than `slots`."""
        self._inherited: set[int] = set()
        """The processes that were below this one before it forked any."""

    def __enter__(self) -> Self:
        if self._adopt and descendants.become_subreaper():
            with suppress(ChildProcessError):
                # It raises if there is no child, as is usual. `sleep 9 & exec scrimmage` leaves one that is not ours.
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                self._inherited = {process.pid for process in descendants.descendants()}
        else:
            self._adopt = False
        return self

    def __exit__(self, *error: object) -> None:
        with interrupts_deferred():
            for channel in self._pids:
                channel.close()
            for channel in list(self._pids):
                self._reap(channel)

    def submit(self, job: Job) -> None:
        self._queue.append(job)
        self._dispatch()

    def collect(self, timeout: float | None = None) -> tuple[Job, Result] | None:
        if not self._busy:
            return None
        channel = None
        while timeout is None and self._could_overlap() and not (channel := self._ready(_LOOK_SECONDS)):
            self._sleepers.look([self._pids[busy] for busy in self._busy])
            self._dispatch()
        channel = channel or self._ready(timeout)
        if channel is None:
            return None
        job = replace(self._busy.pop(channel), overlaps=channel in self._overlapped)
        self._overlapped.discard(channel)
        result = receive(channel)
        if result is None:
            with interrupts_deferred():
                code = self._reap(channel)
            how = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
            result = errored(job, f"Scrimmage's worker process {how} during the run")
        self._dispatch()
        return job, result

    def _ready(self, timeout: float | None) -> socket.socket | None:
        """A busy worker that has something to say."""
        channels = {channel.fileno(): channel for channel in self._busy}
        poll = select.poll()
        for descriptor in channels:
            poll.register(descriptor, select.POLLIN)
        ready = poll.poll(None if timeout is None else min(timeout, 3600) * 1000)
        return channels[ready[0][0]] if ready else None

    def _could_overlap(self) -> bool:
        return bool(self._queue) and all(job.overlaps for job in [self._queue[0], *self._busy.values()])

    def _slots_in_use(self) -> int:
        """A run that sleeps lends its slot to one that may overlap it."""
        if not self._could_overlap():
            return len(self._busy)
        return sum(self._pids[channel] not in self._sleepers.pids for channel in self._busy)

    def _dispatch(self) -> None:
        while self._queue and self._slots_in_use() < self.slots:
            idle = next((channel for channel in self._pids if channel not in self._busy), None)
            channel = idle or self._fork()
            try:
                send(channel, self._queue[0])
            except OSError:
                if idle:  # It died between two runs, which is not this run's failure.
                    self._reap(idle)
                    continue
            self._busy[channel] = self._queue.popleft()
            self._sleepers.woke(self._pids[channel])
            if len(self._busy) > self.slots:
                self._overlapped.update(self._busy)

    def _fork(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        sys.stdout.flush()
        # A signal between the fork and the note of it would lose the worker, or raise in both processes.
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            if pid := os.fork():
                theirs.close()
                self._pids[ours] = pid
                return ours
            code = 1
            try:
                # A copy of another worker's channel would keep that worker from seeing the parent go.
                for channel in (ours, *self._pids):
                    channel.close()
                os.dup2(2, 1)  # A user's rule may print, and stdout may be promised to --json.
                signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
                work(theirs)
                code = 0
            finally:
                os._exit(code)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)

    def _reap(self, channel: socket.socket) -> int:
        """Waits for a worker's end, and removes what it left if that was not of its own accord. Its exit code."""
        channel.close()
        pid = self._pids.pop(channel)
        _, status = os.waitpid(pid, 0)
        code = os.waitstatus_to_exitcode(status)
        if code:
            if self._adopt:
                self._end_orphans()
            for folder in Path(temporary_root()).glob(f"{PREFIX}{pid}-*"):
                remove_folder(folder)
        return code

    def _end_orphans(self) -> None:
        """Each one that is killed hands its own children to this process, so it takes rounds."""
        import psutil

        spared = self._inherited | set(self._pids.values())
        deadline = time.monotonic() + _SWEEP_SECONDS
        while time.monotonic() < deadline:
            orphans = [child for child in psutil.Process().children() if child.pid not in spared]
            if not orphans:
                return
            below = [process for orphan in orphans for process in descendants.descendants(orphan.pid)]
            descendants.send([*orphans, *below], signal.SIGKILL)
            for orphan in orphans:
                os.waitpid(orphan.pid, os.WNOHANG)
            time.sleep(0.002)


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Holds Ctrl-C back until clean-up is done. If this one follows an earlier Ctrl-C, it is dropped."""
    interrupted = isinstance(sys.exception(), KeyboardInterrupt)
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        if interrupted:  # The command is ending anyway, and still has its summary to write.
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
