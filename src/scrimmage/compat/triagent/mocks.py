"""A case's `mocks`: scripted replies for a model or a program, and answers for an HTTP service."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scrimmage.compat.triagent.draft import Draft
from scrimmage.compat.triagent.shapes import Mock
from scrimmage.history.models import vendor
from scrimmage.scenario.agents import is_plain_name
from scrimmage.scenario.cases import merge_case
from scrimmage.scenario.outside import address_of
from scrimmage.spec import Invalid, Map, SpecError, read, to_node
from scrimmage.text.json_text import as_json

_PROGRAMS = "${HOME}/.mocks"
_MODELS = {"claude": "(?i)claude|sonnet|opus|haiku", "codex": r"(?i)gpt|codex|\bo\d", "gemini": "(?i)gemini"}
_MAKERS = {"anthropic": "claude", "openai": "codex", "google": "gemini"}
_WEB_ADDRESS = r"https?://|localhost:\d|[\w.-]+\.(com|org|net|io|ai|dev|test|example|internal|local|\d+(?=:))([:/]|$)"
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
_EVERY_LATER_CALL = 1_000_000

Aim = Callable[[str], dict[str, str]]
"""From a mock's method, or "" for any, to the keys that aim a fault at its calls."""


def add_mocks(written: list[dict[str, Any]], draft: Draft) -> None:
    by_target: dict[str, list[Mock]] = {}
    for number, entry in enumerate(written, 1):
        try:
            mock = read(Mock, entry)
        except SpecError as error:
            draft.warn(f"entry {number} of setup.mocks is not applied: {error.problems[0]}")
        else:
            by_target.setdefault(mock.target, []).append(mock)
    # A roster's own coding agent must stay the real program. Its model is what the mock answers for.
    backends = [agent.get("backend") for agent in draft.map("agents").values() if isinstance(agent, Map)]
    # Once one agent is declared, a script for any other would be a mistake.
    may_declare = draft.keys.get("agents") or set(draft.map("script")) <= {"main", "*"}
    programs = []
    for target, own in by_target.items():
        if re.match(_WEB_ADDRESS, target):
            _add_service(target, own, draft)
        elif is_plain_name(target):
            _add_replies(target, own, draft)
            if target not in backends:
                programs.append(target)
            if may_declare:
                _declare(target, draft)
        else:
            draft.warn(f"setup.mocks cannot stand in for {target}: name a model, a program or a URL")
    if programs:
        _add_programs(programs, draft)


def _add_replies(target: str, mocks: list[Mock], draft: Draft) -> None:
    """A method is the daemon's own word, which a prompt seldom has. So it counts only where there is a choice."""
    has_choice = len({mock.method for mock in mocks}) > 1
    rules = []
    for place, mock in enumerate(mocks):
        is_data = isinstance(mock.response, str | dict | list)
        said = mock.response if is_data else as_json(mock.response)
        rule: dict[str, Any] = {"steps": [{"say": said}], "optional": True}
        if has_choice and mock.method:
            rule["sees"] = {"regex": rf"(?<!\w){re.escape(mock.method)}(?!\w)"}
        if any(later.method == mock.method for later in mocks[place + 1 :]):
            rule["times"] = 1
        rules.append(rule)
    rules.sort(key=lambda rule: "sees" not in rule)
    agents = f"{target}*" if target in _MODELS else target  # The daemon's are claude_1, claude_2 and so on.
    if not _model_pattern(target):
        draft.warn(f"setup.mocks: {target} is no model, so its mock answers only a call of the program {target}")
    _merge_in(draft, "script", {agents: rules})
    _add_delays(mocks, lambda method: {"agent": agents, "when": method}, draft)


def _declare(target: str, draft: Draft) -> None:
    """So that a request for its model is the agent's own, even at the gateway's plain address."""
    pattern = _model_pattern(target)
    draft.map("agents").setdefault(target, {"match": {"model": {"regex": pattern}}} if pattern else {})


def _model_pattern(target: str) -> str | None:
    family = _MAKERS.get(target, target)
    if family in _MODELS:
        return _MODELS[family]
    return re.escape(target) if vendor(target) else None


def _add_programs(names: list[str], draft: Draft) -> None:
    models = draft.keys.get("models", "script")
    mode = models.get("mode", "script") if isinstance(models, Map) else models
    if mode != "script":
        draft.warn(f"setup.mocks answer only under models: script, and this case has {mode}")
        return
    program = Path(__file__).with_name("mock_program.py").read_text("utf-8")
    paths = [f"{_PROGRAMS}/{name}" for name in names]
    draft.add("setup", [{"name": "setup.mocks", "write": {"path": path, "content": program}} for path in paths])
    draft.add("setup", [{"name": "setup.mocks", "run": ["chmod", "+x", *paths]}])
    env = draft.map("env")
    env["PATH"] = f"{_PROGRAMS}:{env.get('PATH', '${PATH}')}"


def _add_service(target: str, mocks: list[Mock], draft: Draft) -> None:
    place = re.sub(r"^https?://|\?.*", "", target)
    try:
        address = address_of(place)
    except Invalid as invalid:
        draft.warn(f"setup.mocks cannot stand in for {target}: {invalid.message}")
        return
    answers: dict[str, list[Any]] = {}
    for mock in sorted(mocks, key=lambda mock: not _verb(mock.method)):
        if mock.method and not _verb(mock.method):
            draft.warn(f"setup.mocks: {mock.method} is no HTTP method, so that mock answers any call of {target}")
        kind = "body" if isinstance(mock.response, str) else "json"
        answers.setdefault(f"{_verb(mock.method)} {place}".strip(), []).append({kind: mock.response})
    _merge_in(draft, "outside", answers)
    start = f"{address.host}{address.path}".partition("*")[0]
    _add_delays(mocks, lambda method: {"host": address.host, "when": f"{_verb(method)} {start}".strip()}, draft)


def _verb(method: str) -> str:
    return method.upper() if method.upper() in _VERBS else ""


def _merge_in(draft: Draft, key: str, entries: dict[str, list[Any]]) -> None:
    """As a scenario's case does: ahead of what the defaults have."""
    given = Map({key: to_node(draft.keys[key])} if key in draft.keys else {})
    draft.keys[key] = merge_case(given, Map({key: to_node(entries)}))[key]


def _add_delays(mocks: list[Mock], aim: Aim, draft: Draft) -> None:
    if len({mock.delay_ms for mock in mocks}) == 1:
        _add_delay(mocks[0], aim(""), draft)
        return
    for method in dict.fromkeys(mock.method for mock in mocks):
        own = [mock for mock in mocks if mock.method == method]
        is_alone = len(own) == len(mocks)
        keys = aim("" if is_alone else method)
        delays = {mock.delay_ms for mock in own}
        if delays == {0}:
            continue
        if not (method or is_alone):
            draft.warn(f"delay_ms is not applied to the mock of {own[0].target} that has no method: give it one")
        elif len(delays) == 1:
            _add_delay(own[0], keys, draft)
        elif is_alone or "host" in keys:  # A fault counts a host's calls by method, and a model's all together.
            for number, mock in enumerate(own, 1):
                times = _EVERY_LATER_CALL if number == len(own) else None
                _add_delay(mock, {**keys, "call": number, "times": times}, draft)
        else:
            draft.warn(f"delay_ms is not applied to {method} of {own[0].target}: give that method's mocks one delay")


def _add_delay(mock: Mock, aim: dict[str, Any], draft: Draft) -> None:
    if mock.delay_ms > 0:
        given = {key: value for key, value in aim.items() if value}
        draft.add("faults", [{"do": "delay", "for": mock.delay_ms / 1000, "optional": True, **given}])
