"""Samples what a tree of processes uses, in constant memory however long it runs."""

import asyncio
import os
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from scrimmage.history import Log
from scrimmage.history.payloads.run import ObservedUsage
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor

_MB = 2**20
_KEPT_SAMPLES = 512


@asynccontextmanager
async def measuring(tree: ProcessTree, log: Log, supervisor: Supervisor) -> AsyncIterator[None]:
    """Records the time, memory and CPU that all the run's processes use during the block."""
    meter = Meter(tree.alive)

    async def keep_sampling() -> None:
        while True:
            await asyncio.sleep(meter.pause)
            meter.sample()

    sampling = supervisor.start(keep_sampling())
    try:
        yield
    finally:
        sampling.cancel()
        log.write(meter.finish())


class Trend:
    """A series over time, thinned out as it grows."""

    def __init__(self) -> None:
        self._samples: list[tuple[float, int]] = []
        self._spacing = 0.0

    def add(self, now: float, value: int) -> None:
        if not self._samples or now - self._samples[-1][0] >= self._spacing:
            self._samples.append((now, value))
        if len(self._samples) > _KEPT_SAMPLES:
            self._samples = self._samples[::2]
            self._spacing = now * 2 / _KEPT_SAMPLES

    @property
    def growth(self) -> float:
        """The last fifth against the middle fifth. Medians, so that a passing process does not count."""
        end = max((at for at, _ in self._samples), default=0)
        middle = [value for at, value in self._samples if 0.4 * end <= at <= 0.6 * end]
        last = [value for at, value in self._samples if at >= 0.8 * end]
        return median(last) - median(middle) if middle else 0


class Meter:
    def __init__(self, processes: Callable[[], list[psutil.Process]]) -> None:
        self._processes = processes
        self._memory = self._cpu = 0.0
        self._second: deque[tuple[float, float]] = deque()
        self._trend = Trend()
        self.pause = 0.01
        """Seconds until the next sample is due."""
        self._started = time.monotonic()
        self.sample()

    def sample(self) -> None:
        cost = time.process_time()
        began = time.monotonic() - self._started
        processes = self._processes()
        reaped = os.times()
        memory = 0
        cpu = reaped.children_user + reaped.children_system
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                memory += process.memory_info().rss
                cpu += sum(process.cpu_times()[:4])  # Its own, and that of the children it has waited for.
                self._memory = max(self._memory, _high_water_mark(process.pid))
        self._add(began, time.monotonic() - self._started, memory, cpu)
        # Often at first, so that a short run is seen; never so often that measuring takes a tenth of a core.
        self.pause = max(min(self.pause * 1.2, 0.25), (time.process_time() - cost) * 10)

    def finish(self) -> ObservedUsage:
        duration = time.monotonic() - self._started
        self.sample()
        return ObservedUsage(
            duration_ms=round(duration * 1000),
            memory_mb=round(self._memory / _MB, 1),
            memory_growth_mb=round(self._trend.growth / _MB, 1),
            cpu_percent=round(self._cpu * 100, 1),
        )

    def _add(self, began: float, now: float, memory: int, cpu: float) -> None:
        self._memory = max(self._memory, memory)
        second = self._second
        # A process that has ended and is not yet waited for is counted nowhere, and that must not look like a burst.
        if second:
            cpu = max(cpu, second[-1][1])
        second.append((began, cpu))
        while len(second) > 2 and now - second[1][0] >= 1:
            second.popleft()
        # From the start of one sample to the end of another, so that a stall in sampling is no burst either.
        then, cpu_then = second[0]
        self._cpu = max(self._cpu, (cpu - cpu_then) / max(now - then, 1))
        if memory:
            self._trend.add(now, memory)


def _high_water_mark(pid: int) -> int:
    """Linux remembers each process's own peak, which may fall between two samples."""
    with suppress(OSError):
        if found := re.search(rb"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_bytes()):
            return int(found[1]) * 1024
    return 0
