"""Checks that hold because some event never happened, in a run that could not have seen it happen."""

from collections.abc import Iterator

from scrimmage.checks.expected.shapes import ExpectedEvent
from scrimmage.checks.unmatched import mistaken_type
from scrimmage.evidence.mappings import mappings_of, missed, near_miss
from scrimmage.history import History, Verdict
from scrimmage.history.matching import named
from scrimmage.history.vocabulary import ALWAYS, BOARD, GATEWAY, KNOWN, TRACE, VERIFY
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.stack import all_steps
from scrimmage.spec import nearest

_WATCHED = {
    "no_false_done": "done.claimed",
    "max_rework": "review.rejected",
    "no_loops": "tool.called",
    "backs_off": "model.failed",
}
"""The rules that pass if they see none of these. Every other built-in rule asks for its evidence itself."""

_COUNTED = {"failed_tasks": "task.failed", "completed_tasks": "task.completed"}


def blind_checks(scenario: Scenario, history: History) -> Iterator[tuple[str, Verdict]]:
    for check, type, fixed in _awaited(scenario):
        if not any(named(type, seen) for seen in history.types):
            why = _unwritable(scenario, history, type) or (fixed and _mistaken(scenario, history, type))
            if why:
                yield check, Verdict.unknown(why)


def never_logged(scenario: Scenario, history: History) -> list[str]:
    """What the checks looked for in the team's own log, which need never have held it."""
    types = [type for _, type, _ in _awaited(scenario)] if _has_log(scenario) else []
    own = [type for type in types if not any(named(type, other) for other in _recorded(scenario, history))]
    return [type for type in dict.fromkeys(own) if not any(named(type, seen) for seen in history.types)]


def expected_by_steps(scenario: Scenario) -> Iterator[ExpectedEvent]:
    """Those with a variable are left out, since its value is not known here."""
    for step in all_steps([*scenario.setup, *scenario.steps]):
        yield from (entry for entry in (step.expect.events if step.expect else ()) if "${" not in str(entry))


def _awaited(scenario: Scenario) -> Iterator[tuple[str, str, bool]]:
    """Each check, a type whose absence lets it pass, and whether the check fixes that type, and not the user."""
    for rule in scenario.rules:
        if rule.name in _WATCHED:
            yield rule.name, _WATCHED[rule.name], True
        if rule.name in ("never", "at_most_once"):
            yield rule.name, rule.settings.event.type, False
        if rule.name in ("never", "eventually") and rule.settings.after:
            yield rule.name, rule.settings.after.type, False
    expected = scenario.expectations
    for entry in expected.events:
        yield "events", entry.type, False
    for entry in expected_by_steps(scenario):
        yield "steps", entry.type, False
    if expected.state and expected.state.agents and not _has_board(scenario):
        for count, type in _COUNTED.items():
            if getattr(expected.state.agents, count) is not None:
                yield "state.agents", type, True


def _unwritable(scenario: Scenario, history: History, type: str) -> str | None:
    mapped = [written for mapping in mappings_of(scenario) for written in mapping.types]
    writable = sorted({*_recorded(scenario, history), *mapped})
    if any(named(type, other) for other in writable):
        return None
    logs = [source for source in scenario.events if source.file or source.redis]
    renamed = [types for source in logs for word, types in source.rename.items() if word.lower() == type.lower()]
    if any(renamed) and len(renamed) >= len(logs):  # To drop an event by its name is no mistake.
        return f"no event can be {type}, since `rename` turns it into {' and '.join(max(renamed))}"
    if logs and type not in VERIFY:
        return None
    return f"no source of this scenario can write {type}; {_fix(history, type, writable)}"


def _fix(history: History, type: str, writable: list[str]) -> str:
    if type in GATEWAY:
        return "with `models: direct`, no request comes through the gateway"
    if type in VERIFY:
        return "add `verify`"
    if any(call.data.get("tool") == type for call in history.of("tool.called")):
        return f"for a call of that tool, write {{type: tool.called, data: {{tool: {type}}}}}"
    if meant := mistaken_type(history, type):
        return f"did you mean {meant}?" if meant in KNOWN or type not in KNOWN else f"`events` writes {meant}"
    hint = nearest(type, writable)
    return hint if type not in KNOWN and hint.endswith("?") else "map the team's word for it under `events`"


def _mistaken(scenario: Scenario, history: History, type: str) -> str | None:
    """A sign that the team did report such an event, in words that `events` just missed."""
    if meant := mistaken_type(history, type):
        return f"no {type} was seen, but {meant} was; map it to {type} under `events`"
    exits = [event.data["exit_code"] for event in history.of("process.exited") if event.data["name"] == "main"]
    if type == "done.claimed" and any(exits):  # A team that exits with an error claims nothing.
        return None
    for mapping in mappings_of(scenario):
        if type in mapping.types and near_miss(history, mapping):
            return f"no {type} was seen: {missed(history, mapping)}"
    return None


def _recorded(scenario: Scenario, history: History) -> set[str]:
    """The types that this run would have recorded with no help from `events`."""
    traced = history.info.get("mode") == "import" or history.latest("observed.span") is not None
    types = set(ALWAYS)
    if traced or history.info.get("mode") != "direct":
        types |= GATEWAY
    if any(event.source == "trace" and event.type in TRACE for event in history if traced):
        types |= TRACE
    if _has_board(scenario):
        types |= BOARD
    if scenario.verify or any(task.verify for task in scenario.tasks.values()):
        types |= VERIFY
    return types


def _has_board(scenario: Scenario) -> bool:
    return bool(scenario.roster) or scenario.board is not None


def _has_log(scenario: Scenario) -> bool:
    return any(source.file or source.redis for source in scenario.events)
