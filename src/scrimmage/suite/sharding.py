"""Splits a suite over machines."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256

from msgspec.structs import replace

from scrimmage.scenario.load import Test
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.text.encoding import encode


def shard_of(tests: Sequence[Test], index: int, total: int) -> list[Test]:
    """Shard `index`, from 1. It depends on the ids alone, so every machine splits alike."""
    repeats = {test.scenario.id: test.scenario.repeat for test in tests}

    def runs_in(group: list[str]) -> int:
        return sum(repeats.get(id, 0) for id in group)

    groups = sorted(sorted(group) for group in _groups(tests))
    loads = [(0, shard) for shard in range(1, min(total, len(tests)) + 1)]
    mine: set[str] = set()
    for group in sorted(groups, key=runs_in, reverse=True):  # The largest first, each to the lightest shard.
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + runs_in(group), shard))
        if shard == index:
            mine.update(group)
    return [test for test in tests if test.scenario.id in mine]


def version_of(scenario: Scenario) -> str:
    """A digest that is the same wherever the scenario is checked out."""
    return sha256(encode(dump(replace(scenario, scenario_dir="")))).hexdigest()[:12]


def _groups(tests: Sequence[Test]) -> Iterator[set[str]]:
    """The ids of tests that dependencies tie together."""
    ties: dict[str, set[str]] = defaultdict(set)
    for test in tests:
        ties[test.scenario.id].update(test.scenario.dependencies)
        for id in test.scenario.dependencies:
            ties[id].add(test.scenario.id)
    while ties:
        group: set[str] = set()
        pending = [next(iter(ties))]
        while pending:
            id = pending.pop()
            group.add(id)
            pending += ties.pop(id, ())
        yield group
