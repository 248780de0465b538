"""Reads scenario files into tests: defaults and cases merged in, each with an id of its own."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from scrimmage.history import RunFolder
from scrimmage.scenario.cases import cases_of, merge_case
from scrimmage.scenario.config import QualityGates, find_config, read_config
from scrimmage.scenario.discovery import scenario_files
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.names import declared_names
from scrimmage.scenario.tests import Draft, Test, link_dependencies, tell_apart
from scrimmage.spec import (
    Context,
    Map,
    Node,
    Problem,
    Reader,
    SpecError,
    is_null,
    parse_file,
    read,
    to_node,
)
from scrimmage.text.words import slug

__all__ = ["Test", "gates_for", "load", "load_readable", "load_stored"]


def load(paths: Iterable[str | Path], defaults: Mapping[str, object] = {}) -> list[Test]:
    """Every test in these files and folders. Raises one `SpecError` with the mistakes of them all.

    `defaults` are keys that lie beneath even those of scrimmage.yaml.
    """
    tests, problems = load_readable(paths, defaults)
    if problems:
        raise SpecError(problems)
    return tests


def load_readable(paths: Iterable[str | Path], defaults: Mapping[str, object] = {}) -> tuple[list[Test], list[Problem]]:
    """The tests that can be read, and the mistakes that keep the others from it."""
    problems: list[Problem] = []
    drafts: list[Draft] = []
    config_at = cache(read_config)
    config_in = cache(find_config)
    for file, documents in scenario_files(paths, problems):
        try:
            beneath = config_at(config_in(file.parent)).defaults
        except SpecError as error:
            problems += error.problems
            continue  # Without its defaults, the file would seem to have mistakes of its own.
        if defaults:
            beneath = Map({key: to_node(value) for key, value in defaults.items()} | (beneath or {}))
        found = [draft for document in documents for draft in _drafts(document, file, beneath, problems)]
        for draft in found:
            draft.test = replace(draft.test, alone=len(found) == 1)
        drafts += found
    tell_apart(drafts, problems)
    broken_links: list[Problem] = []
    link_dependencies(drafts, broken_links)
    # Beside other mistakes they may be none: a dependency may be on a test that could not be read.
    return [draft.test for draft in drafts], problems or broken_links


def load_stored(folder: RunFolder) -> Scenario:
    """The scenario that a stored run was made from. Its input files need not exist here."""
    documents = parse_file(folder.scenario)
    if len(documents) != 1:
        raise SpecError([Problem(None, f"{folder.scenario} does not hold one scenario")])
    return read(Scenario, documents[0])


def gates_for(tests: Sequence[Test]) -> QualityGates | None:
    """The gates of the nearest scrimmage.yaml that stands over all of these tests."""
    if not tests:
        return None
    folders = [os.path.abspath(file.parent) for file in {test.file for test in tests}]
    return read_config(find_config(Path(os.path.commonpath(folders)))).quality_gates


def _drafts(document: Node, file: Path, defaults: Map | None, problems: list[Problem]) -> Iterator[Draft]:
    if not isinstance(document, Map):
        problems.append(Problem(document.mark, "a scenario is a map", "start with run: YOUR COMMAND"))
        return
    warnings: list[str] = []
    foreign = isinstance(document.get("input"), Map)
    if foreign:
        from scrimmage.compat.triagent import translate

        try:
            base, warnings = translate(document, defaults, file.parent)
        except SpecError as error:
            problems += error.problems
            return
    else:
        base = merge_case(defaults, document) if defaults else document
    base.mark = document.mark
    cases: list[Scenario] = []
    folder_at = cache(lambda path: Path(os.path.abspath(file.parent / path)))
    for case, merged in cases_of(base, problems):
        folder = folder_at(str(merged.get("scenario_dir", ".")))
        if not os.path.isdir(folder):
            problems.append(Problem(merged["scenario_dir"].mark, f"{folder} is not a folder", "correct or remove it"))
            continue
        if "outside" in merged and is_null(merged["outside"]):  # With its last entry taken out, it still refuses all.
            merged["outside"] = to_node({}, merged["outside"].mark)
        reader = Reader(Context(folder, declared_names(merged)))
        scenario: Scenario = reader.read(Scenario, merged)
        problems += reader.problems
        if reader.problems:
            continue
        name = " :: ".join(filter(None, [scenario.name or file.stem, case]))
        id = scenario.id or slug(name) or "test"
        if scenario.id and case and merged["id"] is base.get("id"):  # The file's id, which all its cases inherit.
            id = f"{id}-{slug(case)}"
        scenario = replace(scenario, name=name, id=id, scenario_dir=str(folder))
        cases.append(scenario)
        mark = getattr(case, "mark", None) or document.mark
        line = mark.line + 1 if mark else 1
        inherited = _inherited(scenario, merged, defaults) if defaults else None
        yield Draft(Test(scenario, file, line, warnings, cases=cases, defaults=inherited), merged, foreign)


def _inherited(scenario: Scenario, merged: Map, defaults: Map) -> Scenario:
    """A merge keeps each node that it does not change."""
    parts = {}
    for key in ("agents", "roles", "script"):
        ours = merged.get(key)
        theirs = defaults.get(key)
        if isinstance(ours, Map) and isinstance(theirs, Map):
            parts[key] = {name: part for name, part in getattr(scenario, key).items() if ours[name] is theirs.get(name)}
    events = scenario.events if merged.get("events") is defaults.get("events") else []
    return replace(Scenario(events=events), **parts)
