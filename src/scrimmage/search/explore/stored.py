"""The failures that earlier explorations of a test found. Their regression tests are the record."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import Order
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.search.planning.variants import is_within
from scrimmage.search.scope import Scope
from scrimmage.spec import SpecError

_MOST = 10
"""Each may cost a wait of several seconds, once a fix has made its order impossible."""


class Stored(NamedTuple):
    file: Path
    faults: list[Fault]
    """Those that the sweep had added."""
    order: Order | None


def stored_failures(scenario: Scenario, files: Iterable[Path], scope: Scope) -> list[Stored]:
    """The newest first, and only those that this exploration could have found itself."""
    found: list[Stored] = []
    for file, regression in _regressions(scenario, files):
        own_kinds = {fault.do for fault in scenario.faults}
        added = [fault for fault in regression.faults if is_within(scope, fault) or fault.do not in own_kinds]
        turns = regression.order.turns if regression.order else []
        within = all(is_within(scope, fault) for fault in added) and len(added) <= scope.max_faults
        within &= all(turn.wait <= scope.max_hold for turn in turns)
        is_new = all((added, regression.order) != (other.faults, other.order) for other in found)
        if within and is_new and (added or turns):
            found.append(Stored(file, added, regression.order))
        if len(found) == _MOST:
            break
    return found


def _regressions(scenario: Scenario, files: Iterable[Path]) -> Iterator[tuple[Path, Scenario]]:
    for file in sorted(filter(Path.is_file, files), key=lambda file: file.stat().st_mtime, reverse=True):
        with suppress(SpecError):  # It may have been moved or edited. `run` says what is wrong with it.
            yield from ((file, test.scenario) for test in load([file]) if test.scenario.regression_of == scenario.id)
