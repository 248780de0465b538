"""A draft as a file, with comments that say what to do next."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from scrimmage.models.improvised.offers import fields_of
from scrimmage.scenario.model import Scenario
from scrimmage.search.draft.cases import stuck_at
from scrimmage.search.draft.document import Document
from scrimmage.search.draft.survey import Route, Survey
from scrimmage.spec import dump
from scrimmage.text.words import listing
from scrimmage.wire.model import Tool

_HEADING = "# Drafted by `scrimmage init`."
_ABOUT = f"{_HEADING} Edit the replies as you like: `scrimmage init` then goes on from them,\n"
_ABOUT += "# and drafts again the checks that no longer fit.\n"
_OF_A_CASE = ("script", "steps", "events", "rules", "expected")
_COMMENTS = {
    "agents": "Whose request it is.",
    "script": "What the model answers. These replies are placeholders.",
    "outside": "Who answers the team's HTTP calls. `improvise` makes an answer up, and any other call fails the test.",
    "mcp": "A server with `tools` is a stand-in. Any other is the real one, watched.",
    "events": "What each name in the team's log means is a guess: check it.",
    "rules": "Who ran, and whose words were in whose prompt.",
}
_STUCK = "STUCK after this agent's last reply. Write what a real model would say."
_TOOLS_WITH_FIELDS = 3


class Case(NamedTuple):
    name: str
    """Empty for a file's only test."""
    route: Route
    before: Scenario | None
    """As the file had it."""
    after: Scenario
    other_events: list[str]


def is_a_draft(text: str) -> bool:
    return _HEADING in text


def draft_text(text: str, cases: list[Case], survey: Survey) -> str:
    """`text` is that of the file so far."""
    is_through = all(case.route.probe.gets_through for case in cases)
    document = Document(re.sub(rf" *# {re.escape(_STUCK)}\n", "", text) if is_through else text)
    for case in cases:
        own = _own_keys(case, cases)
        document.change(_without(_data(case.before), own), _without(_data(case.after), own))
    comments: dict[tuple[str, ...], str] = {}
    for case in cases:
        at = ["cases", case.name] if case.name else []
        own = _own_keys(case, cases)
        document.change(_only(_data(case.before), own), _only(_data(case.after), own), at)
        for path, comment in _comments(case, survey):
            comments.setdefault((*at, *path) if path[0] in own else tuple(path), comment)
    for key, comment in _COMMENTS.items():
        if getattr(cases[0].after, key):
            document.comment([key], comment)
    for place, comment in comments.items():
        document.comment(place, comment)
    return document.text() if text else _ABOUT + _spaced(document.text())


def _data(scenario: Scenario | None) -> dict[str, Any]:
    """Without what a file gets from its place."""
    data: dict[str, Any] = dump(replace(scenario, id="", scenario_dir=".")) if scenario else {}
    return data


def _own_keys(case: Case, cases: list[Case]) -> list[str]:
    """Those that are written into the case, and not at the top of the file."""
    if case.route.case:
        return list(_OF_A_CASE)
    return [key for key in _OF_A_CASE if any(getattr(other.after, key) != getattr(case.after, key) for other in cases)]


def _only(data: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key in keys}


def _without(data: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}


def _comments(case: Case, survey: Survey) -> Iterator[tuple[list[str], str]]:
    probe = case.route.probe
    if not probe.gets_through and (stuck := stuck_at(probe)):
        yield ["script", survey.name_of(stuck)], _STUCK
    for member in probe.members:
        moves = [made for route in survey.routes for made in route.probe.moves if made.member is member]
        called = {tool for made in moves for tool in made.said.calls}
        idle = dict.fromkeys(tool for made in moves for tool in made.said.offers if tool not in called)
        fields = {tool.name: _required(tool) for made in moves for tool in made.turn.prompt.tools}
        tools = list(idle)
        if len(tools) <= _TOOLS_WITH_FIELDS:
            tools = [f"{tool}({', '.join(fields[tool])})" if fields.get(tool) else tool for tool in tools]
        if tools:
            yield ["agents", survey.names[member]], f"{survey.names[member]} could also call {listing(tools)}."
    if case.other_events:
        yield ["events"], f"Also seen, under their own names: {listing(case.other_events, 20)}."


def _required(tool: Tool) -> list[str]:
    return [field for field in fields_of(tool) if field in tool.parameters.get("required", [field])]


def _spaced(text: str) -> str:
    """An empty line comes before each comment at the top level, and before the cases."""
    lines = text.splitlines(keepends=True)
    starts = [
        line.startswith(("#", "cases:")) and not above.startswith("#")
        for above, line in zip(["#", *lines], lines, strict=False)
    ]
    return "".join(f"\n{line}" if is_a_start else line for line, is_a_start in zip(lines, starts, strict=True))
