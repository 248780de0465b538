"""From the gaps of single runs to a test's warnings. Repeats and a file's cases vouch for each other."""

from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from scrimmage.evidence.survey import keys_of
from scrimmage.history import Failure, Result
from scrimmage.history.evidence import Gap
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.tests import Test

CHECK = "evidence"


class Ledger:
    """What the cases of one file have met so far. A file with no cases is its own only case."""

    def __init__(self, test: Test) -> None:
        self._cases = test.cases
        self._defaults = test.defaults
        self._met: set[str] = set()
        self._ran: set[str] = set()

    def add(self, scenario: Scenario, results: Iterable[Result]) -> None:
        for result in results:
            self._met.update(result.evidence.met)
            if result.evidence.whole or result.status == "PASS":  # A test may ask for a run that is cut short.
                self._ran.add(scenario.name)

    def awaited(self, gap: Gap) -> set[str]:
        """The cases that have not run, and might yet meet it."""
        if not gap.key or gap.key in self._met or gap.key in self._inherited:
            return set()
        # A tool is in no scenario's text, and any case may get it to work.
        sharers = [name for name, keys in self._keys.items() if gap.key in keys] or self._keys
        return set(sharers) - self._ran

    def excuses(self, gap: Gap) -> bool:
        return gap.key in self._met or gap.key in self._inherited or bool(self.awaited(gap))

    @cached_property
    def _inherited(self) -> set[str]:
        """Other files may use these, so they are left to a gate of the whole suite."""
        return keys_of(self._defaults) if self._defaults else set()

    @cached_property
    def _keys(self) -> dict[str, set[str]]:
        return {case.name: keys_of(case) for case in self._cases}


class Ledgers:
    """One for each file of cases."""

    def __init__(self) -> None:
        self._by_cases: dict[int, Ledger] = {}

    def of(self, test: Test) -> Ledger:
        if len(test.cases) > 1:
            return self._by_cases.setdefault(id(test.cases), Ledger(test))
        return Ledger(test)


def excused_in(stored: Result | None) -> Callable[[Gap], bool]:
    """What the other runs of its suite excused when a run was stored."""
    gaps = stored.evidence.gaps if stored else []
    keys = {gap.key for gap in gaps if gap.excused}
    return lambda gap: gap.key in keys


def settle(result: Result, scenario: Scenario, excuses: Callable[[Gap], bool]) -> Result:
    """The result with a warning for each gap that stands. Under `strict` they fail it. It may be settled again."""
    # Steps that share a message are excused together. The case that got furthest speaks for the rest.
    excused = {gap.message for gap in result.evidence.gaps if excuses(gap)}
    gaps = [replace(gap, excused=gap.message in excused) for gap in result.evidence.gaps]
    standing = list(dict.fromkeys(gap.message for gap in gaps if not gap.excused))
    earlier = {gap.message for gap in gaps}
    warnings = [warning for warning in result.warnings if warning not in earlier]
    result = replace(result, warnings=warnings + standing, evidence=replace(result.evidence, gaps=gaps))
    wanted = CHECK in scenario.expectations.violates
    if not (scenario.strict or wanted) or result.status == "ERROR" or result.checks.get(CHECK) == "fail":
        return result
    checks = result.checks | {CHECK: "fail" if standing else "pass"}
    result = replace(result, checks=checks)
    found = [Failure(CHECK, message) for message in standing]
    if not wanted:
        return _failed_by(found, result)
    if found:
        return replace(result, caught=result.caught + found)
    return _failed_by([Failure("violates", f"{CHECK} was expected to fail, but it passed", expected=[CHECK])], result)


def _failed_by(failures: list[Failure], result: Result) -> Result:
    if failures and result.status == "PASS":
        result = replace(result, status="FAIL")
    return replace(result, failures=result.failures + failures)
