"""Which run comes next, and when a test has ended. It starts nothing and reads no clock."""

import heapq
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from scrimmage.history import Result
from scrimmage.scenario.load import Test
from scrimmage.suite.outcomes import skip_reason
from scrimmage.suite.retries import wait_before_retry


class Attempt(NamedTuple):
    """One run that is due. They sort in the order of the suite."""

    test: int
    repeat: int = 1
    attempt: int = 1

    @property
    def retry(self) -> "Attempt":
        return self._replace(attempt=self.attempt + 1)


class Ended(NamedTuple):
    """A test that gets no further run."""

    test: int
    results: list[Result]
    skip_reason: str | None


class Schedule:
    """A test is named by its index. One whose runs all passed may still fail, so its dependants wait for `confirm`."""

    def __init__(self, tests: Sequence[Test], time_scale: float = 1.0) -> None:
        self._scenarios = [test.scenario for test in tests]
        self._time_scale = time_scale
        self._open: dict[int, list[Result]] = {index: [] for index in range(len(tests))}
        """The results so far of the tests that have not ended."""
        self._repeats_left = [scenario.repeat for scenario in self._scenarios]
        self._needs = [set(scenario.dependencies) for scenario in self._scenarios]
        self._index_of = {scenario.id: index for index, scenario in enumerate(self._scenarios)}
        self._dependants: dict[str, list[int]] = defaultdict(list)
        self._ready: list[Attempt] = []
        self._delayed: list[tuple[float, Attempt]] = []
        self.failed: set[int] = set()
        self.ended: deque[Ended] = deque()
        """Each test is put here once, for the caller to take."""

    def begin(self) -> None:
        for index, needs in enumerate(self._needs):
            for id in needs:
                self._dependants[id].append(index)
        for index, scenario in enumerate(self._scenarios):
            missing = [id for id in self._needs[index] if id not in self._index_of]
            if reason := skip_reason(scenario):
                self._skip([index], reason)
            elif missing:
                self._skip([index], f"it depends on {min(missing)}, which is not in this suite")
            elif not scenario.dependencies:
                heapq.heappush(self._ready, Attempt(index))

    @property
    def next_retry(self) -> float | None:
        """When the earliest back-off ends."""
        return self._delayed[0][0] if self._delayed else None

    def take(self, now: float) -> Attempt | None:
        while self._delayed and self._delayed[0][0] <= now:
            _, retry = heapq.heappop(self._delayed)
            heapq.heappush(self._ready, retry)
        if not self._ready:
            return None
        due = heapq.heappop(self._ready)
        if due.attempt == 1 and due.repeat < self._scenarios[due.test].repeat:
            heapq.heappush(self._ready, Attempt(due.test, due.repeat + 1))
        return due

    def record(self, run: Attempt, result: Result, now: float) -> bool:
        """Whether the run will be tried again."""
        self._open[run.test].append(result)
        wait = wait_before_retry(self._scenarios[run.test], result)
        if wait is not None:
            heapq.heappush(self._delayed, (now + wait * self._time_scale, run.retry))
            return True
        if result.status != "PASS":
            self.failed.add(run.test)
        self._repeats_left[run.test] -= 1
        if not self._repeats_left[run.test]:
            self._end(run.test, None)
            if run.test in self.failed:
                self.fail(run.test)
        return False

    def confirm(self, index: int) -> None:
        """Lets the dependants of a test that has passed start."""
        id = self._scenarios[index].id
        for dependant in self._dependants[id]:
            needs = self._needs[dependant]
            if id in needs and dependant in self._open:
                needs.remove(id)
                if not needs:
                    heapq.heappush(self._ready, Attempt(dependant))

    def fail(self, index: int) -> None:
        """Counts a test that has ended as failed, and skips its dependants."""
        self.failed.add(index)
        id = self._scenarios[index].id
        self._skip(self._dependants[id], f"it depends on {id}, which failed")

    def start_early(self, index: int) -> None:
        """Starts this test, or else the first that it waits for, though what that one needs is not confirmed."""
        while True:
            needed = {self._index_of[id] for id in self._needs[index]}
            unrun = needed & self._open.keys()
            if not unrun:
                break
            index = min(unrun)
        self._needs[index].clear()
        heapq.heappush(self._ready, Attempt(index))

    def abandon(self, reason: str) -> bool:
        """Ends every open test: one failed repeat is enough to fail, and the others are skipped. Whether any was."""
        open_tests = list(self._open)
        for index in open_tests:
            self._end(index, None if index in self.failed else reason)
        return bool(open_tests)

    def _skip(self, tests: Sequence[int], reason: str) -> None:
        """With all that depend on them. A chain of those may be too long for recursion."""
        pending = deque((index, reason) for index in tests)
        while pending:
            index, reason = pending.popleft()
            if index in self._open:
                self._end(index, reason)
                id = self._scenarios[index].id
                pending += [(other, f"it depends on {id}, which was skipped") for other in self._dependants[id]]

    def _end(self, index: int, reason: str | None) -> None:
        self.ended.append(Ended(index, self._open.pop(index), reason))
