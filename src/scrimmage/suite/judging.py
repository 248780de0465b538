"""Holds a test back until the other cases of its file have shown whether its gaps are real."""

from collections.abc import Iterator, Sequence

from scrimmage.evidence.ledger import Ledger, settle
from scrimmage.history import Result, RunFolder
from scrimmage.scenario.load import Test


class Judging:
    def __init__(self, tests: Sequence[Test]) -> None:
        self._tests = tests
        shared = {id(test.cases): Ledger(test.cases) for test in tests}
        self._ledgers = [shared[id(test.cases)] if test.cases else Ledger([]) for test in tests]
        self._due = {(ledger, test.scenario.name) for ledger, test in zip(self._ledgers, tests, strict=True)}
        self._held: dict[int, list[Result]] = {}

    def add(self, index: int, results: list[Result] | None) -> Iterator[tuple[int, list[Result]]]:
        """Takes a test's runs, or None if it was skipped. Yields each test that can now be settled."""
        scenario, ledger = self._tests[index].scenario, self._ledgers[index]
        self._due.discard((ledger, scenario.name))
        if results is not None:
            ledger.add(scenario, results)
            self._held[index] = results
        for held in [held for held in self._held if self._ledgers[held] is ledger and not self._waits(held)]:
            yield held, [self._settled(held, result) for result in self._held.pop(held)]

    def _waits(self, index: int) -> bool:
        ledger = self._ledgers[index]
        for gap in (gap for result in self._held[index] for gap in result.evidence.gaps):
            awaited = ledger.awaited(gap)
            if awaited and all((ledger, name) in self._due for name in awaited):
                return True
        return False

    def _settled(self, index: int, result: Result) -> Result:
        scenario, excuses = self._tests[index].scenario, self._ledgers[index].excuses
        settled = settle(result, scenario, excuses)
        # The stored result is settled apart, since its secrets are redacted.
        if settled != result and (stored := Result.load(RunFolder(result.dir))):
            settle(stored, scenario, excuses).save()
        return settled
