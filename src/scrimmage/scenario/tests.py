"""Tests, and how they stand to each other: their ids and their dependencies."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.scenario.model import Scenario
from scrimmage.spec import Map, Mark, Problem, Seq, did_you_mean, is_null


class Test(Struct, frozen=True):
    """A scenario, and where it was written."""

    __test__ = False  # pytest would take it for a class of tests.

    scenario: Scenario
    file: Path
    line: int = 1
    warnings: list[str] = []
    alone: bool = True
    """Whether it is its file's only test."""
    renamed: bool = False
    """Whether its id was changed, since a test in another file has the same name."""
    cases: list[Scenario] = []
    """All the cases that it was written among, itself included. They share this one list."""
    defaults: Scenario | None = None
    """The agents, roles, scripts and events that it has from scrimmage.yaml, and so shares with other files."""


class Draft(Struct):
    """A test, with the nodes to blame for a clash with other tests."""

    test: Test
    node: Map
    foreign: bool = False
    """Whether it was translated from another format."""


def tell_apart(drafts: list[Draft], problems: list[Problem]) -> None:
    """An id that was written must be unique. One that was made from a name gets a number if it is taken."""
    owners: dict[str, Test] = {}
    written = [draft for draft in drafts if _own_id(draft)]
    for draft in written + [draft for draft in drafts if not _own_id(draft)]:
        test = draft.test
        id = test.scenario.id
        first = owners.get(id.casefold())
        if first and _own_id(draft):
            message = f'the id "{id}" is taken by the test at {first.file}:{first.line}'
            problems.append(Problem(draft.node["id"].mark, message, "give each test its own"))
        number = 1
        while id.casefold() in owners:
            number += 1
            id = f"{test.scenario.id}-{number}"
        if first:
            draft.test = replace(test, scenario=replace(test.scenario, id=id), renamed=True)
        owners[id.casefold()] = test


def _own_id(draft: Draft) -> bool:
    return "id" in draft.node and not is_null(draft.node["id"]) and draft.node["id"] == draft.test.scenario.id


def link_dependencies(drafts: list[Draft], problems: list[Problem]) -> None:
    """Puts ids in place of the names, case names and file ids by which a dependency may be written."""
    if not any(draft.test.scenario.dependencies for draft in drafts):
        return
    aliases = _aliases(drafts)
    for draft in drafts:
        test = draft.test
        ids: list[str] = []
        for place, name in enumerate(test.scenario.dependencies):
            found = aliases.get((test.file, name)) or aliases.get((None, name))
            ids += found or [name]
            if not found and draft.foreign:
                test = replace(test, warnings=[*test.warnings, f"it depends on {name}, which is not among these files"])
            elif not found:
                known = [other.test.scenario.id for other in drafts]
                fix = did_you_mean(name, known) or "name the file that holds it too"
                problems.append(Problem(_dependency_mark(draft, place), f'no test is called "{name}"', fix))
        draft.test = replace(test, scenario=replace(test.scenario, dependencies=list(dict.fromkeys(ids))))
    _refuse_cycle(drafts, problems)


def _aliases(drafts: list[Draft]) -> dict[tuple[Path | None, str], list[str]]:
    """The ids that each name stands for. A case's bare name holds only within its file; None stands for any file."""
    aliases: dict[tuple[Path | None, str], list[str]] = {}
    for draft in drafts:
        scenario = draft.test.scenario
        title, _, case = scenario.name.partition(" :: ")
        names = [(draft.test.file, case), (None, scenario.name), (None, title), (None, str(draft.node.get("id", "")))]
        for alias in dict.fromkeys(names):
            aliases.setdefault(alias, []).append(scenario.id)
    return aliases | {(None, draft.test.scenario.id): [draft.test.scenario.id] for draft in drafts}


def _refuse_cycle(drafts: list[Draft], problems: list[Problem]) -> None:
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({d.test.scenario.id: d.test.scenario.dependencies for d in drafts}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        blamed = next(draft for draft in drafts if draft.test.scenario.id == cycle[0])
        message = f"tests depend on each other: {' → '.join(cycle)}"
        problems.append(Problem(_dependency_mark(blamed, 0), message, "remove one dependency"))


def _dependency_mark(draft: Draft, place: int) -> Mark | None:
    node = draft.node["dependencies"]
    return node[place].mark if isinstance(node, Seq) else node.mark
