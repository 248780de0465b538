"""Puts the summaries of suites, and of their shards, together."""

import os
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.report.findings import distinct
from scrimmage.report.summary import SUMMARY_FILE, GateReport, Summary
from scrimmage.suite.gates import apply_gates, with_gates
from scrimmage.text.words import counted, listing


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
        wholes.append(_whole_of(shards))
    return wholes[0] if len(wholes) == 1 else _joined(wholes)


def _whole_of(shards: list[Summary]) -> Summary:
    first = shards[0]
    whole = replace(_joined(shards), gates=first.gates, quality_gates=first.quality_gates, strict=first.strict)
    whole = apply_gates(whole)
    problem = _split_problem(shards) or _selection_problem(shards) or _ungated_failure(whole)
    if problem:
        return replace(whole, passed=False, gates=[GateReport("shards", "fail", problem), *whole.gates])
    if drift := _version_problem(shards):
        return with_gates(whole, [GateReport("shards", "warn", drift)])
    return whole


def _joined(parts: list[Summary]) -> Summary:
    hunted = [part.findings for part in parts if isinstance(part.findings, list)]
    return Summary(
        findings=distinct(finding for findings in hunted for finding in findings) if hunted else UNSET,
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
        times = seen[index, totals[0]]
        if times == 0:
            return f"shard {index}/{totals[0]} is missing"
        if times > 1:
            return f"shard {index}/{totals[0]} is there {times} times"
    return None


def _selection_problem(parts: list[Summary]) -> str | None:
    first = parts[0]
    for part in parts[1:]:
        pair = f"{first.dir} and {part.dir}"
        if isinstance(first.exploration, dict) != isinstance(part.exploration, dict):
            return f"of {pair}, one is from `run` and one from `explore`"
        disputed = sorted(_selection(first) ^ _selection(part))
        if disputed:
            return f"{pair} come from different selections: only one of them includes {listing(disputed)}"
        if (first.quality_gates, first.strict) != (part.quality_gates, part.strict):
            return f"{pair} were run with different quality gates, or only one was strict"
    if isinstance(first.exploration, dict):  # Its shards split the orders, and each has every test.
        return None
    seen = Counter(test.test_id for part in parts for test in part.tests)
    doubled = [id for id, times in seen.items() if times > 1]
    if doubled:
        return f"these shards were not split alike: more than one has {listing(doubled)}"
    left_out = sorted(_selection(first) - set(seen))
    if left_out:
        return f"these shards were not split alike: none has {listing(left_out)}"
    return None


def _version_problem(parts: list[Summary]) -> str | None:
    """A summary need not tell its versions."""
    told = [(part.dir, part.versions) for part in parts if isinstance(part.versions, dict)]
    for (one, ours), (other, theirs) in pairwise(told):
        changed = [id for id, version in ours.items() if theirs.get(id) != version]
        if changed:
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
