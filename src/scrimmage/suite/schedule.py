"""Which run comes next, and when a test is decided. It starts nothing and reads no clock."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scrimmage.history import Result
from scrimmage.scenario.load import Test
from scrimmage.suite.retries import wait_before_retry


class Attempt(NamedTuple):
    """One run that is due. They sort in the order of the suite."""

    test: int
    repeat: int = 1
    attempt: int = 1


class Schedule:
    """`decided` is told of each test once: with its results, and the reason if it was skipped."""

    def __init__(
        self,
        tests: Sequence[Test],
        decided: Callable[[int, list[Result], str | None], None],
        time_scale: float = 1.0,
    ) -> None:
        self._scenarios = [test.scenario for test in tests]
        self._decided, self._time_scale = decided, time_scale
        self._results: dict[int, list[Result]] = {index: [] for index in range(len(tests))}
        """Of the tests that are not decided yet."""
        self._repeats_left = [scenario.repeat for scenario in self._scenarios]
        self._failed: set[int] = set()
        self._needs = [set(scenario.dependencies) for scenario in self._scenarios]
        self._dependants: dict[str, list[int]] = defaultdict(list)
        self._ready: list[Attempt] = []
        self._delayed: list[tuple[float, Attempt]] = []

    def begin(self) -> None:
        ids = {scenario.id for scenario in self._scenarios}
        for index, needs in enumerate(self._needs):
            for id in needs:
                self._dependants[id].append(index)
        for index, scenario in enumerate(self._scenarios):
            if reason := scenario.skip and scenario.skip.why():
                self._decide(index, reason)
            elif missing := self._needs[index] - ids:
                self._decide(index, f"it depends on {min(missing)}, which is not in this suite")
            elif not scenario.dependencies:
                heapq.heappush(self._ready, Attempt(index))

    @property
    def any_failed(self) -> bool:
        return bool(self._failed)

    @property
    def next_retry(self) -> float | None:
        """When the earliest back-off ends."""
        return self._delayed[0][0] if self._delayed else None

    def take(self, now: float) -> Attempt | None:
        while self._delayed and self._delayed[0][0] <= now:
            heapq.heappush(self._ready, heapq.heappop(self._delayed)[1])
        if not self._ready:
            return None
        due = heapq.heappop(self._ready)
        if due.attempt == 1 and due.repeat < self._scenarios[due.test].repeat:
            heapq.heappush(self._ready, Attempt(due.test, due.repeat + 1))
        return due

    def record(self, run: Attempt, result: Result, now: float) -> bool:
        """Whether the run will be tried again."""
        self._results[run.test].append(result)
        if (wait := wait_before_retry(self._scenarios[run.test], result)) is not None:
            heapq.heappush(self._delayed, (now + wait * self._time_scale, run._replace(attempt=run.attempt + 1)))
            return True
        if result.status != "PASS":
            self._failed.add(run.test)
        self._repeats_left[run.test] -= 1
        if not self._repeats_left[run.test]:
            self._decide(run.test, None)
        return False

    def fail(self, index: int) -> None:
        """Counts a test as failed, though each of its runs passed."""
        self._failed.add(index)

    def abandon(self, reason: str) -> bool:
        """Decides every open test: one failed repeat is enough to fail, and the others are skipped. Whether any was."""
        open_tests, self._results = self._results, {}
        for index, results in open_tests.items():
            self._decided(index, results, None if index in self._failed else reason)
        return bool(open_tests)

    def _decide(self, first: int, first_reason: str | None) -> None:
        pending = [(first, first_reason)]
        for index, reason in pending:  # It grows on the way, since a chain of dependants may be long.
            if index not in self._results:
                continue
            self._decided(index, self._results.pop(index), reason)
            id = self._scenarios[index].id
            for dependant in self._dependants[id]:
                if reason or index in self._failed:
                    pending.append((dependant, f"it depends on {id}, which {'was skipped' if reason else 'failed'}"))
                else:
                    self._needs[dependant].discard(id)
                    if not self._needs[dependant] and dependant in self._results:
                        heapq.heappush(self._ready, Attempt(dependant))
