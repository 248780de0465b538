"""The gate `evidence`: what scrimmage.yaml gives to many files, and none of their tests used."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from scrimmage.evidence.ledger import CHECK
from scrimmage.evidence.survey import keys_of
from scrimmage.history import Result, RunFolder
from scrimmage.report.summary import GateReport, Summary
from scrimmage.scenario.config import find_config
from scrimmage.scenario.discovery import scenario_files
from scrimmage.scenario.load import Test


def unused_defaults(found: Sequence[Test], summary: Summary, strict: bool) -> Iterator[GateReport]:
    """Judged only where every test under that scrimmage.yaml ran. `found` is all tests, before any selection."""
    heirs: dict[Path | None, list[Test]] = defaultdict(list)
    inherited: dict[Path | None, set[str]] = defaultdict(set)
    config_in = cache(find_config)
    for test in found:
        if test.defaults and (keys := keys_of(test.defaults)):
            config = config_in(test.file.parent)
            heirs[config].append(test)
            inherited[config] |= keys
    runs = {report.test_id: report.final_runs for report in summary.tests if report.status == "PASS"}
    for config, tests in heirs.items():
        if config and all(test.scenario.id in runs for test in tests):
            results = [Result.load(RunFolder(run.dir)) for test in tests for run in runs[test.scenario.id]]
            messages = _unmet(inherited[config], [result for result in results if result])
            if messages and not _has_others(config, found):
                for message in messages:
                    yield GateReport(CHECK, "fail" if strict else "warn", f"in every test under {config}, {message}")


def _unmet(inherited: set[str], results: Sequence[Result]) -> list[str]:
    keys = inherited - {key for result in results for key in result.evidence.met}
    messages = {gap.key: gap.message for result in results for gap in result.evidence.gaps if gap.key in keys}
    return list(dict.fromkeys(messages.values()))


def _has_others(config: Path, found: Sequence[Test]) -> bool:
    loaded = {os.path.realpath(test.file) for test in found}
    files = (file for file, _ in scenario_files([config.parent], []) if find_config(file.parent) == config)
    return any(os.path.realpath(file) not in loaded for file in files)
