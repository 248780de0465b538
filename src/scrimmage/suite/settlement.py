"""Decides which gaps in a test's evidence stand. `run`, `explore`, `replay`, `check` and pytest all do it here."""

from collections.abc import Callable, Sequence

from scrimmage.evidence.ledger import CHECK, Ledger, settle
from scrimmage.history import Result, RunFolder
from scrimmage.history.evidence import Gap
from scrimmage.scenario.model import Scenario


class Settlement:
    """One test's runs, entered in the ledger of its file. Cases that are entered before `settle` vouch for it."""

    def __init__(
        self,
        ledger: Ledger,
        scenario: Scenario,
        results: Sequence[Result],
        excused: Callable[[Gap], bool] = lambda gap: False,
    ) -> None:
        """`excused` is what the caller knows beyond the ledger."""
        self.ledger = ledger
        self._scenario = scenario
        self._results = results
        self._excused = excused
        ledger.add(scenario, results)

    @property
    def can_fail(self) -> bool:
        """Whether settling may fail a run that has passed so far."""
        return self._scenario.strict or CHECK in self._scenario.expectations.violates

    def awaited(self) -> list[set[str]]:
        """For each gap that other cases may yet meet, their names."""
        awaited = (self.ledger.awaited(gap) for result in self._results for gap in result.evidence.gaps)
        return [names for names in awaited if names]

    def settle(self) -> list[Result]:
        return [self._settled(result) for result in self._results]

    def settle_and_save(self) -> list[Result]:
        """Also settles the copy in each run's folder. That is done apart, since its secrets are redacted."""
        settled = self.settle()
        for before, after in zip(self._results, settled, strict=True):
            if after == before:
                continue
            if stored := Result.load(RunFolder(before.dir)):
                self._settled(stored).save()
        return settled

    def _settled(self, result: Result) -> Result:
        return settle(result, self._scenario, lambda gap: self._excused(gap) or self.ledger.excuses(gap))
