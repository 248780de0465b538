"""Finds quality gates that could never fail, whatever the tests do."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from scrimmage.report.summary import GateReport
from scrimmage.scenario.config import QualityGates, find_config, read_config
from scrimmage.scenario.load import Test
from scrimmage.spec import Map, Node, Scalar, SpecError, nearest
from scrimmage.suite.other_files import OtherFiles


def blind_gates(tests: Sequence[Test], others: OtherFiles) -> Iterator[GateReport]:
    """`tests` are all that were found, before any selection."""
    folders = {os.path.abspath(file.parent) for file in {test.file for test in tests}}
    applied = find_config(Path(os.path.commonpath(list(folders))))
    for config in sorted({find_config(Path(folder)) for folder in folders} - {applied}, key=str):
        if read_config(config).quality_gates:
            message = f"those of {config} are not applied, since it does not stand over all of these scenarios"
            yield GateReport("quality_gates", "warn", message)
    gates = read_config(applied).quality_gates
    if applied and gates:
        yield from _without_tests(gates, tests, applied.parent, others)


def _without_tests(gates: QualityGates, tests: Sequence[Test], root: Path, others: OtherFiles) -> Iterator[GateReport]:
    categories = [category for entry in gates.coverage_categories for category in entry]
    priorities: list[str] = list(gates.priorities)
    kinds = [("coverage_categories", "category", categories), ("priorities", "priority", priorities)]
    for gate, key, names in kinds:
        known = {(getattr(test.scenario, key) or "").casefold() for test in tests}
        if any(name.casefold() not in known for name in names):
            known |= _written_in(others.under(root), key)
        for name in names:
            if name.casefold() not in known:
                hint = nearest(name, sorted(filter(None, known)))
                message = "; ".join(filter(None, [f"no test has the {key} {name}", hint]))
                yield GateReport(f"{gate}.{name}", "fail", message)


def _written_in(files: dict[Path, list[Node]], key: str) -> set[str]:
    values: set[str] = set()
    for file, documents in files.items():
        for document in [*documents, _defaults(file)]:
            values.update(_values(key, document))
        if key == "priority":
            values.add("medium")  # A scenario has it without saying so.
    return values


def _defaults(file: Path) -> Node | None:
    try:
        return read_config(find_config(file.parent)).defaults
    except SpecError:  # It is reported when those scenarios are run.
        return None


def _values(key: str, node: Node | None) -> Iterator[str]:
    if not isinstance(node, Map):
        return
    if isinstance(node.get(key), Scalar):
        yield str(node[key]).casefold()
    cases = node.get("cases")
    if isinstance(cases, Map):
        for case in cases.values():
            yield from _values(key, case)
