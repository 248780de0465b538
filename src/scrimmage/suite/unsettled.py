"""Holds a test back until the other cases of its file have shown whether its gaps are real."""

from collections.abc import Sequence

from scrimmage.evidence.ledger import Ledger, Ledgers
from scrimmage.history import Result
from scrimmage.scenario.load import Test
from scrimmage.suite.settlement import Settlement


class Unsettled:
    """A test is named by its index in the suite."""

    def __init__(self, tests: Sequence[Test]) -> None:
        ledgers = Ledgers()
        self._scenarios = [test.scenario for test in tests]
        self._ledgers = [ledgers.of(test) for test in tests]
        self._due = {self._key(index): index for index in range(len(tests))}
        """The tests that have not ended."""
        self._held: dict[int, Settlement] = {}

    def add(self, index: int, results: Sequence[Result]) -> Settlement:
        self._due.pop(self._key(index), None)
        self._held[index] = Settlement(self._ledgers[index], self._scenarios[index], results)
        return self._held[index]

    def skip(self, index: int) -> None:
        self._due.pop(self._key(index), None)

    def take_ready(self, ended: int) -> dict[int, Settlement]:
        """The tests that wait no longer, now that this one has ended."""
        siblings = [index for index in self._held if self._ledgers[index] is self._ledgers[ended]]
        return {index: self._held.pop(index) for index in siblings if not self._awaited_by(index)}

    def first_awaited(self) -> int | None:
        """The earliest test on which the verdict of a held one depends."""
        undecided = [index for index, settlement in self._held.items() if settlement.can_fail]
        return min((awaited for index in undecided for awaited in self._awaited_by(index)), default=None)

    def _awaited_by(self, index: int) -> set[int]:
        ledger = self._ledgers[index]
        awaited: set[int] = set()
        for names in self._held[index].awaited():
            keys = [(ledger, name) for name in names]
            # If one of them will never run, the gap is excused whatever the others do.
            if all(key in self._due for key in keys):
                awaited.update(self._due[key] for key in keys)
        return awaited

    def _key(self, index: int) -> tuple[Ledger, str]:
        return self._ledgers[index], self._scenarios[index].name
