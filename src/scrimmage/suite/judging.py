"""Holds a test back until the other cases of its file have shown whether its gaps are real."""

from collections.abc import Callable, Iterator, Sequence

from scrimmage.evidence.ledger import Ledgers, settle
from scrimmage.history import Result, RunFolder
from scrimmage.history.evidence import Gap
from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario


class Judging:
    def __init__(self, tests: Sequence[Test]) -> None:
        self._tests = tests
        self._ledgers = list(map(Ledgers().of, tests))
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
            own = self._tests[held].scenario
            yield held, [settle_stored(result, own, ledger.excuses) for result in self._held.pop(held)]

    def _waits(self, index: int) -> bool:
        ledger = self._ledgers[index]
        for gap in (gap for result in self._held[index] for gap in result.evidence.gaps):
            awaited = ledger.awaited(gap)
            if awaited and all((ledger, name) in self._due for name in awaited):
                return True
        return False


def settle_stored(result: Result, scenario: Scenario, excuses: Callable[[Gap], bool]) -> Result:
    """Settles a result, and its copy in the run's folder."""
    settled = settle(result, scenario, excuses)
    # The stored result is settled apart, since its secrets are redacted.
    if settled != result and (stored := Result.load(RunFolder(result.dir))):
        settle(stored, scenario, excuses).save()
    return settled
