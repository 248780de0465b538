"""Tells which workers' runs are asleep, as in a client's back-off."""

import time
from collections.abc import Collection
from contextlib import suppress

_SECONDS = 0.1
"""Between two looks that are compared."""
_SHARE = 0.15
"""Of a processor. A run that only waits its turn for one gets more, even on a crowded machine."""


class Sleepers:
    def __init__(self) -> None:
        self._last: dict[int, tuple[float, float]] = {}
        """For each worker, when it was last looked at, and the processor time that it and its run had used."""
        self.pids: set[int] = set()

    def woke(self, pid: int) -> None:
        """The worker has begun another run."""
        self._last[pid] = time.monotonic(), -1
        self.pids.discard(pid)

    def look(self, pids: Collection[int]) -> None:
        now = time.monotonic()
        for pid in pids:
            then, before = self._last[pid]
            if now - then >= _SECONDS:
                used = _processor_time(pid)
                self._last[pid] = now, used
                self.pids.discard(pid)
                if 0 <= used - before < (now - then) * _SHARE:
                    self.pids.add(pid)


def _processor_time(pid: int) -> float:
    import psutil

    used = 0.0
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        for process in [worker, *worker.children(recursive=True)]:
            with suppress(psutil.Error):
                used += sum(process.cpu_times()[:4])  # Its own, and that of the children that it has waited for.
    return used
