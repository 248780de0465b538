"""The gate `evidence`: what scrimmage.yaml gives to many files, and none of their tests used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from scrimmage.evidence.ledger import CHECK
from scrimmage.evidence.survey import keys_of
from scrimmage.history import Result, RunFolder
from scrimmage.report.summary import GateReport, Summary
from scrimmage.scenario.config import find_config
from scrimmage.scenario.load import Test
from scrimmage.suite.other_files import OtherFiles
from scrimmage.suite.suite import Suite


def unused_defaults(suite: Suite, summary: Summary, others: OtherFiles) -> Iterator[GateReport]:
    """Judged only where every test under that scrimmage.yaml ran."""
    heirs: dict[Path | None, list[Test]] = defaultdict(list)
    inherited: dict[Path | None, set[str]] = defaultdict(set)
    config_in = cache(find_config)
    for test in suite.found:
        keys = keys_of(test.defaults) if test.defaults else set()
        if keys:
            config = config_in(test.file.parent)
            heirs[config].append(test)
            inherited[config] |= keys
    runs = {report.test_id: report.final_runs for report in summary.tests if report.status == "PASS"}
    for config, tests in heirs.items():
        if config is None or any(test.scenario.id not in runs for test in tests):
            continue
        results = [Result.load(RunFolder(run.dir)) for test in tests for run in runs[test.scenario.id]]
        messages = _unmet(inherited[config], [result for result in results if result])
        if not messages or any(config_in(file.parent) == config for file in others.under(config.parent)):
            continue
        for message in messages:
            yield GateReport(CHECK, "fail" if suite.strict else "warn", f"in every test under {config}, {message}")


def _unmet(inherited: set[str], results: Sequence[Result]) -> list[str]:
    keys = inherited - {key for result in results for key in result.evidence.met}
    messages = {gap.key: gap.message for result in results for gap in result.evidence.gaps if gap.key in keys}
    return list(dict.fromkeys(messages.values()))
