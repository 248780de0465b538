"""Worker processes on this machine."""

import os
import select
import socket
import sys
from collections import deque
from contextlib import suppress
from typing import Self

from scrimmage.history import Result
from scrimmage.run.conclusion import errored
from scrimmage.run.job import Job
from scrimmage.run.worker import receive, send, work


class Pool:
    """An `Executor`. Workers are forked when first needed, so they start with everything imported."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._pids: dict[socket.socket, int] = {}
        self._busy: dict[socket.socket, Job] = {}
        self._queue: deque[Job] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for channel in self._pids:
            channel.close()
        for pid in self._pids.values():
            os.waitpid(pid, 0)

    def submit(self, job: Job) -> None:
        self._queue.append(job)
        self._dispatch()

    def collect(self, timeout: float | None = None) -> tuple[Job, Result] | None:
        ready = select.select(list(self._busy), [], [], timeout)[0] if self._busy else []
        if not ready:
            return None
        channel = ready[0]
        job, result = self._busy.pop(channel), receive(channel)
        if result is None:
            channel.close()
            _, status = os.waitpid(self._pids.pop(channel), 0)
            result = errored(job, f"the worker process died with code {os.waitstatus_to_exitcode(status)}")
        self._dispatch()
        return job, result

    def _dispatch(self) -> None:
        while self._queue and len(self._busy) < self.slots:
            channel = next((channel for channel in self._pids if channel not in self._busy), None) or self._fork()
            self._busy[channel] = job = self._queue.popleft()
            with suppress(OSError):  # A dead worker shows when its result is collected.
                send(channel, job)

    def _fork(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        sys.stdout.flush()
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
            work(theirs)
            code = 0
        finally:
            os._exit(code)
