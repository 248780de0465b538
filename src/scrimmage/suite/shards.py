"""Splits a suite over machines, and puts their summaries together again."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from scrimmage.report.summary import SUMMARY_FILE, GateReport, Summary
from scrimmage.scenario.load import Test
from scrimmage.spec import dump
from scrimmage.suite.gates import apply_gates, with_gates
from scrimmage.text.encoding import encode
from scrimmage.text.words import counted, listing


def shard_of(tests: Sequence[Test], index: int, total: int) -> list[Test]:
    """Shard `index`, from 1. It depends on the ids alone, so every machine splits alike."""
    loads = [(0, shard) for shard in range(1, min(total, len(tests)) + 1)]
    repeats = {test.scenario.id: test.scenario.repeat for test in tests}
    weighed = [(sum(repeats.get(id, 0) for id in group), sorted(group)) for group in _groups(tests)]
    mine: set[str] = set()
    for weight, group in sorted(weighed, key=lambda pair: (-pair[0], pair[1])):
        load, shard = loads[0]
        heapq.heapreplace(loads, (load + weight, shard))
        if shard == index:
            mine.update(group)
    return [test for test in tests if test.scenario.id in mine]


def _groups(tests: Sequence[Test]) -> Iterable[set[str]]:
    """The ids of tests that dependencies tie together."""
    ties: dict[str, set[str]] = defaultdict(set)
    for test in tests:
        ties[test.scenario.id].update(test.scenario.dependencies)
        for id in test.scenario.dependencies:
            ties[id].add(test.scenario.id)
    while ties:
        group, pending = set[str](), [next(iter(ties))]
        while pending:
            group.add(id := pending.pop())
            pending += ties.pop(id, ())
        yield group


def versions_of(found: Sequence[Test], selected: Sequence[Test]) -> dict[str, str]:
    """A digest of each selected scenario as it was found: before options changed it, and wherever it is checked out."""
    ids = {test.scenario.id for test in selected}
    scenarios = (replace(test.scenario, scenario_dir="") for test in found if test.scenario.id in ids)
    return {scenario.id: sha256(encode(dump(scenario))).hexdigest()[:12] for scenario in scenarios}


def merge_suites(paths: Iterable[str | Path]) -> Summary | None:
    """One summary of every suite in or under the folders, with the gates applied once. None if there is no suite.

    The gate `shards` fails unless the shards are the parts of one whole. So does any failure where no gate is set.
    """
    folders = {os.path.realpath(folder): folder for path in paths for folder in _suites_under(path)}
    parts = [Summary.load(folder) for folder in folders.values()]
    if not parts:
        return None
    shards = [part for part in parts if part.shard]
    wholes = [part for part in parts if not part.shard]
    if shards:
        first = shards[0]
        whole = replace(_joined(shards), gates=first.gates, quality_gates=first.quality_gates, strict=first.strict)
        whole = apply_gates(whole)
        problem = _split_problem(shards) or _selection_problem(shards) or _ungated_failure(whole)
        if problem:
            whole = replace(whole, passed=False, gates=[GateReport("shards", "fail", problem), *whole.gates])
        elif drift := _version_problem(shards):
            whole = with_gates(whole, [GateReport("shards", "warn", drift)])
        wholes.append(whole)
    return wholes[0] if len(wholes) == 1 else _joined(wholes)


def _joined(parts: list[Summary]) -> Summary:
    return Summary(
        passed=all(part.passed for part in parts),
        tests=[test for part in parts for test in part.tests],
        gates=[gate for part in parts for gate in part.gates],
        duration_ms=sum(part.duration_ms for part in parts),
        interrupted=any(part.interrupted for part in parts),
        complete=all(part.complete for part in parts),
    )


def _split_problem(parts: list[Summary]) -> str | None:
    seen = Counter(part.shard for part in parts if part.shard)
    totals = sorted({total for _, total in seen})
    if len(totals) > 1:
        return f"these shards come from different splits: into {' and into '.join(map(str, totals))}"
    for index in range(1, totals[0] + 1):
        if (times := seen[index, totals[0]]) != 1:
            return f"shard {index}/{totals[0]} is {f'there {times} times' if times else 'missing'}"
    return None


def _selection_problem(parts: list[Summary]) -> str | None:
    first = parts[0]
    for part in parts[1:]:
        pair = f"{first.dir} and {part.dir}"
        if isinstance(first.exploration, dict) != isinstance(part.exploration, dict):
            return f"of {pair}, one is from `run` and one from `explore`"
        if disputed := sorted(_selection(first) ^ _selection(part)):
            return f"{pair} come from different selections: only one of them includes {listing(disputed)}"
        if (first.quality_gates, first.strict) != (part.quality_gates, part.strict):
            return f"{pair} were run with different quality gates, or only one was strict"
    if isinstance(first.exploration, dict):  # Its shards split the orders, and each has every test.
        return None
    seen = Counter(test.test_id for part in parts for test in part.tests)
    if doubled := [id for id, times in seen.items() if times > 1]:
        return f"these shards were not split alike: more than one has {listing(doubled)}"
    if left_out := sorted(_selection(first) - set(seen)):
        return f"these shards were not split alike: none has {listing(left_out)}"
    return None


def _version_problem(parts: list[Summary]) -> str | None:
    """A summary need not tell its versions."""
    told = [(part.dir, part.versions) for part in parts if isinstance(part.versions, dict)]
    for (one, ours), (other, theirs) in pairwise(told):
        if changed := [id for id, version in ours.items() if theirs.get(id) != version]:
            return f"{one} and {other} had different versions of {listing(changed)}"
    return None


def _selection(part: Summary) -> set[str]:
    """Empty if the summary does not tell."""
    if isinstance(part.exploration, dict):
        return {test.test_id for test in part.tests}
    return set(part.selection or ())


def _ungated_failure(whole: Summary) -> str | None:
    """A shard's own exit code is usually ignored, so this must show among the gates."""
    if not whole.complete:
        return "a shard was stopped before all its tests were decided"
    failed = sum(test.failed for test in whole.tests)
    if failed and not isinstance(whole.quality_gates, dict):
        return f"{counted(failed, 'test')} did not pass, and no quality gate allows that"
    return None


def _suites_under(path: str | Path) -> Iterable[str]:
    for folder, children, files in os.walk(path):
        children.sort()
        if SUMMARY_FILE in files and "history.jsonl" not in files:
            yield folder
        if "history.jsonl" in files:
            children.clear()  # A kept workspace may hold anything.
