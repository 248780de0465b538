"""Finds scenario files, merges their cases, and reads each test."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.expected import EXPECTATIONS
from scrimmage.checks.registry import Rule
from scrimmage.checks.verdicts import RECORDED_CHECKS
from scrimmage.history import RunFolder
from scrimmage.scenario.cases import merge_case
from scrimmage.scenario.model import Scenario
from scrimmage.spec import Context, Map, Node, Problem, Reader, Scalar, Seq, SpecError, parse_file, read, to_data


class Test(Struct, frozen=True):
    """A scenario, and where it was written."""

    __test__ = False  # pytest would take it for a class of tests.

    scenario: Scenario
    file: Path
    line: int = 1
    warnings: list[str] = []


def load(paths: Iterable[str | Path]) -> list[Test]:
    """Every test in these files and folders. Raises one `SpecError` with the mistakes of them all."""
    tests: list[Test] = []
    problems: list[Problem] = []
    for file in dict.fromkeys(file for path in paths for file in _files(Path(path))):
        try:
            tests += load_file(file)
        except SpecError as error:
            problems += error.problems
    if problems:
        raise SpecError(problems)
    return tests


def load_file(file: Path) -> list[Test]:
    problems: list[Problem] = []
    tests = [test for document in parse_file(file, problems) for test in _tests(document, file, problems)]
    if problems:
        raise SpecError(problems)
    return tests


def load_stored(folder: RunFolder) -> Scenario:
    """The scenario that a stored run was made from. Its input files need not exist here."""
    [document] = parse_file(folder.scenario)
    return read(Scenario, document)


def _files(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.suffix in (".yaml", ".yml")) if path.is_dir() else [path]


def _tests(document: Node, file: Path, problems: list[Problem]) -> Iterator[Test]:
    if not isinstance(document, Map):
        problems.append(Problem(document.mark, "a scenario is a map", "start with run: YOUR COMMAND"))
        return
    cases = document.pop("cases", None)
    for case, changes in cases.items() if isinstance(cases, Map) and cases else [("", Map())]:
        merged = merge_case(document, changes) if isinstance(changes, Map) else document
        folder = Path(os.path.abspath(file.parent / str(merged.get("scenario_dir", "."))))
        reader = Reader(Context(folder, _names(merged)))
        scenario: Scenario = reader.read(Scenario, merged)
        problems += reader.problems
        if not reader.problems:
            name = " :: ".join(filter(None, [scenario.name or file.stem, case]))
            id = scenario.id or re.sub(r"\W+", "-", name.lower()).strip("-")
            mark = getattr(case, "mark", document.mark)
            yield Test(
                replace(scenario, name=name, id=id, scenario_dir=str(folder)), file, mark.line + 1 if mark else 1
            )


def _names(document: Map) -> dict[str, Collection[str]]:
    """What other keys may refer to. Taken from the raw nodes, so that one mistake does not hide another."""
    rules = document.get("rules")
    own_rules = (
        [str(rule["python"]) for rule in rules if isinstance(rule, Map) and "python" in rule]
        if isinstance(rules, Seq)
        else []
    )
    names: dict[str, Collection[str]] = {
        "check": [*Rule.choices(), *EXPECTATIONS, *RECORDED_CHECKS, *(name.rpartition(":")[2] for name in own_rules)]
    }
    for kind, key in (("task", "tasks"), ("service", "services")):
        declared = document.get(key)
        names[kind] = list(declared) if isinstance(declared, Map) else []
    # With no `agents`, a team may name its agents in URLs, so any name is possible.
    if isinstance(agents := document.get("agents"), Map) and agents:
        members = ["main"]
        for name, agent in agents.items():
            count = to_data(agent["count"]) if isinstance(agent, Map) and isinstance(agent.get("count"), Scalar) else 0
            members += [name, *(f"{name}-{n + 1}" for n in range(min(count, 10_000) if isinstance(count, int) else 0))]
        names["agent"] = members
    return names
