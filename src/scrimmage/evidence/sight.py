"""Checks that hold because some event never happened, in a run that could not have seen it happen."""

from collections.abc import Iterator

from scrimmage.checks.expected.shapes import ExpectedEvent
from scrimmage.checks.unmatched import mistaken_type
from scrimmage.evidence.mappings import mappings_of, missed, near_miss
from scrimmage.history import History, Verdict
from scrimmage.history.matching import named
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ToolCalled
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.history.payloads.work import DoneClaimed, ReviewRejected, TaskCompleted
from scrimmage.history.views import exited_with_error, run_info
from scrimmage.history.vocabulary import (
    TASK_FAILED,
    TRACE,
    VERIFY,
    board_types,
    gateway_types,
    is_known,
    outside_types,
    own_types,
)
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.sources import types_of
from scrimmage.scenario.steps import all_steps
from scrimmage.spec import nearest

_WATCHED = {
    "no_false_done": DoneClaimed.TYPE,
    "max_rework": ReviewRejected.TYPE,
    "no_loops": ToolCalled.TYPE,
    "backs_off": ModelFailed.TYPE,
}
"""The rules that pass if they see none of these. Every other built-in rule asks for its evidence itself."""

_COUNTED = {"failed_tasks": TASK_FAILED, "completed_tasks": TaskCompleted.TYPE}


def blind_checks(scenario: Scenario, history: History) -> Iterator[tuple[str, Verdict]]:
    for check, type, fixed in _awaited(scenario):
        if not any(named(type, seen) for seen in history.types):
            why = _unwritable(scenario, history, type) or (fixed and _mistaken(scenario, history, type))
            if why:
                yield check, Verdict.unknown(why)


def never_logged(scenario: Scenario, history: History) -> list[str]:
    """What the checks looked for in the team's own log, which need never have held it."""
    if not _has_log(scenario):
        return []
    awaited = dict.fromkeys(type for _, type, _ in _awaited(scenario))
    unseen = [type for type in awaited if not any(named(type, seen) for seen in history.types)]
    return [type for type in unseen if not any(named(type, other) for other in _recorded(scenario, history))]


def expected_by_steps(scenario: Scenario) -> Iterator[ExpectedEvent]:
    """Those with a variable are left out, since its value is not known here."""
    for step in all_steps([*scenario.setup, *scenario.steps]):
        if step.expect:
            yield from (entry for entry in step.expect.events if "${" not in str(entry))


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
    recorded = _recorded(scenario, history)
    # With no reply on record, a mapping of replies has nothing to read.
    mappings = [mapping for mapping in mappings_of(scenario) if not mapping.reply or ModelReplied.TYPE in recorded]
    mapped = [written for mapping in mappings for written in mapping.types]
    writable = sorted({*recorded, *mapped})
    if any(named(type, other) for other in writable):
        return None
    logs = [source for source in scenario.events if source.file or source.redis]
    renames = [rename for source in logs for rename in source.rename.items()]
    renamed = [types_of(targets) for word, targets in renames if word.lower() == type.lower()]
    if any(renamed) and len(renamed) >= len(logs):  # To drop an event by its name is no mistake.
        return f"no event can be {type}, since `rename` turns it into {' and '.join(max(renamed))}"
    if logs and type not in VERIFY:
        return None
    return f"no source of this scenario can write {type}; {_fix(scenario, history, type, writable)}"


def _fix(scenario: Scenario, history: History, type: str, writable: list[str]) -> str:
    if type in gateway_types() or any(mapping.reply and type in mapping.types for mapping in mappings_of(scenario)):
        return "with `models: direct`, no request comes through the gateway"
    if type in outside_types("http"):
        return "add `outside`"
    if type in outside_types("mcp"):
        return "add `mcp`"
    if type in VERIFY:
        return "add `verify`"
    if any(call.tool == type for call in ToolCalled.all(history)):
        return f"for a call of that tool, write {{type: tool.called, data: {{tool: {type}}}}}"
    if meant := mistaken_type(history, type):
        if is_known(type) and not is_known(meant):
            return f"`events` writes {meant}"
        return f"did you mean {meant}?"
    hint = nearest(type, writable)
    if hint.endswith("?") and not is_known(type):
        return hint
    return "map the team's word for it under `events`"


def _mistaken(scenario: Scenario, history: History, type: str) -> str | None:
    """A sign that the team did report such an event, in words that `events` just missed."""
    if meant := mistaken_type(history, type):
        return f"no {type} was seen, but {meant} was; map it to {type} under `events`"
    if type == DoneClaimed.TYPE and exited_with_error(history):  # Such a team claims nothing.
        return None
    for mapping in mappings_of(scenario):
        if type in mapping.types and near_miss(history, mapping):
            return f"no {type} was seen: {missed(history, mapping)}"
    return None


def _recorded(scenario: Scenario, history: History) -> set[str]:
    """The types that this run would have recorded with no help from `events`."""
    mode = run_info(history).mode
    traced = mode == "import" or ObservedSpan.TYPE in history.types
    types = own_types()
    if traced or mode != "direct":
        types |= gateway_types()
    if traced and any(event.source == "trace" for event in history.of(*TRACE)):
        types |= TRACE
    for channel in scenario.watched:
        types |= outside_types(channel)
    if _has_board(scenario):
        types |= board_types()
    if scenario.has_verify:
        types |= VERIFY
    return types


def _has_board(scenario: Scenario) -> bool:
    return bool(scenario.roster) or scenario.board is not None


def _has_log(scenario: Scenario) -> bool:
    return any(source.file or source.redis for source in scenario.events)
