"""Why a pattern matched no event: because the team behaved, or because the pattern is mistaken."""

from collections.abc import Iterable, Iterator
from typing import Any

from scrimmage.history import Event, EventPattern, History, TextMatcher, Verdict
from scrimmage.history.fields import whole_field
from scrimmage.history.matching import fits, named, text_in
from scrimmage.history.payloads.models import ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.tool_results import outcome
from scrimmage.history.vocabulary import is_known
from scrimmage.spec import SpecError, read
from scrimmage.text.json_text import as_json, as_text
from scrimmage.text.likeness import instead, lookalike, near_phrases
from scrimmage.text.words import quoted

_OCCASIONAL = {"fault", "hung_up", "retry_after", "error"}
"""Fields that an event has only when something went wrong."""
_SPELT = {True: ("true", "yes", "1"), False: ("false", "no", "0")}


def unmatched(history: History, pattern: EventPattern, otherwise: str = "") -> Verdict:
    """The verdict of a check that holds because no event fits. `otherwise` is its warning for a sound pattern."""
    return next(_doubts(history, pattern), None) or Verdict.passed(otherwise)


def offered_tools(history: History) -> list[str]:
    return list(dict.fromkeys(tool["name"] for tool in _offered(history)))


def tools_of(history: History) -> list[str]:
    """The tools that were called, and those that a model was offered."""
    called = [call.tool for call in ToolCalled.all(history)]
    return list(dict.fromkeys(called + offered_tools(history)))


def mistaken_type(history: History, type: str) -> str | None:
    """The type in the history that was likely meant. Two of Scrimmage's own are never taken for each other."""
    return lookalike(type, (other for other in history.types if not (is_known(type) and is_known(other))))


def _offered(history: History) -> list[dict[str, Any]]:
    lists = dict.fromkeys(request.tools for request in ModelRequested.all(history))
    return [tool for id in lists for tool in history.content(id) or ()]


def _doubts(history: History, pattern: EventPattern) -> Iterator[Verdict]:
    """Applies one condition after another, and looks at the one that leaves no event."""
    events = EventPattern(pattern.type).find(history)
    if not events:
        yield from _type_doubts(history, pattern.type)
    for noun, name in (("agent", pattern.agent), ("task", pattern.task)):
        if name is not None:
            yield from _name_doubts(history, pattern.type, noun, name, events)
            events = [event for event in events if named(name, event.get(noun))]
    # The tool comes first, since it decides which arguments there are.
    for field, wanted in sorted(pattern.data.items(), key=lambda item: item[0] != "tool"):
        values = [whole_field(history, event, field) for event in events]
        fitting = [event for event, value in zip(events, values, strict=True) if fits(field, wanted, value)]
        if field == "tool" and pattern.type.startswith("tool."):
            yield from _tool_doubts(history, wanted)
        elif field == "is_error" and wanted is True and pattern.type == ToolReturned.TYPE:
            yield from _unclear_results(events)
        elif events and not fitting and not _is_parameter(history, pattern, field, values):
            yield from _field_doubts(pattern.type, field, wanted, values, _fields_of(events))
        events = fitting


def _name_doubts(history: History, type: str, noun: str, name: str, events: list[Event]) -> Iterator[Verdict]:
    """`noun` is `agent` or `task`."""
    seen = [other for other in dict.fromkeys(event.get(noun) for event in history) if other]
    if not any(named(name, other) for other in seen):
        yield Verdict.passed(f'no event has the {noun} "{name}"{instead(name, seen)}')
    if events and all(event.get(noun) is None for event in events):
        fix = f"name the team's field with `fields: {{{noun}: NAME}}`, or give one with `set: {{{noun}: NAME}}`"
        if events[0].source == "gateway":
            fix = f"leave `{noun}` out"
        yield Verdict.unknown(f"no {type} event has any {noun}; {fix}", events[0])


def _unclear_results(events: list[Event]) -> Iterator[Verdict]:
    for returned in map(ToolReturned.of, events):
        if outcome(returned) == "unclear":
            said = quoted(returned.result)
            yield Verdict.passed(f"{returned.tool} may have failed, though it is no plain error: {said}")


def _is_parameter(history: History, pattern: EventPattern, field: str, values: list[Any]) -> bool:
    """Whether no call has this argument only because the tool that takes it was not called."""
    if pattern.type != ToolCalled.TYPE or any(value is not None for value in values):
        return False
    tools = [tool for tool in _offered(history) if fits("tool", pattern.data.get("tool", "*"), tool["name"])]
    return any(field.removeprefix("args.") in (tool.get("parameters") or {}).get("properties", ()) for tool in tools)


def _type_doubts(history: History, type: str) -> Iterator[Verdict]:
    if meant := mistaken_type(history, type):
        yield Verdict.passed(f'no event has the type "{type}"; did you mean {meant}?')
    if not is_known(type) and type in tools_of(history):
        fix = f"write {{type: tool.called, data: {{tool: {type}}}}}"
        yield Verdict.passed(f'no event has the type "{type}", which is the name of a tool; {fix}')


def _tool_doubts(history: History, wanted: Any) -> Iterator[Verdict]:
    tools = tools_of(history)
    for item in _items(wanted):
        if not any(fits("tool", item, tool) for tool in tools):
            yield from _matcher_doubts("tool", item, tools)
            yield Verdict.passed(f"no tool {as_json(item)} was offered or called{instead(text_in(item), tools)}")


def _field_doubts(type: str, field: str, wanted: Any, values: list[Any], fields: Iterable[str]) -> Iterator[Verdict]:
    present = [value for value in values if value is not None]
    maps = [value for value in present if isinstance(value, dict)]
    if not present:
        if field not in _OCCASIONAL:
            yield Verdict.passed(f'no {type} event has the field "{field}"{instead(field, fields, "they have")}')
    elif maps and isinstance(wanted, dict) and wanted.keys().isdisjoint(("contains", "regex")):
        for key, inner in wanted.items():
            keys = [f"{field}.{other}" for value in maps for other in value]
            inside = [value.get(key) for value in maps]
            if not any(fits(f"{field}.{key}", inner, value) for value in inside):
                yield from _field_doubts(type, f"{field}.{key}", inner, inside, keys)
    else:
        for item in _items(wanted):
            yield from _matcher_doubts(field, item, present)
            if isinstance(item, str):
                yield Verdict.passed(f"no {type} event has {field} {as_json(item)}{_nearest_value(item, present)}")
            elif isinstance(item, bool):
                spelt = [as_json(value) for value in present if str(value).casefold() in _SPELT[item]]
                if spelt:
                    yield Verdict.passed(f"no {type} event has {field} {as_json(item)}, but one has {spelt[0]}")


def _matcher_doubts(field: str, wanted: Any, values: list[Any]) -> Iterator[Verdict]:
    """A matcher is there to forbid text that seldom occurs, so only a flaw or a near miss is worth a word."""
    if not isinstance(wanted, dict):
        return
    try:
        matcher = read(TextMatcher, wanted)
    except SpecError as error:
        # A model may write arguments that are not JSON, so there a map may well have been meant as one.
        if field != "args" and not any(isinstance(value, dict) for value in values):
            yield Verdict.unknown(f"{field} holds no map, and {as_json(wanted)} is no text matcher: {error}")
        return
    for _, found in near_phrases(text_in(values), matcher.phrases):
        yield Verdict.passed(f"no {field} matches {as_json(wanted)}, but one has {quoted(found)}")
    if not any(isinstance(value, str | dict | list) for value in values):
        yield Verdict.unknown(f"{field} holds no text, so {as_json(wanted)} cannot match it; write the value itself")


def _nearest_value(wanted: str, values: list[Any]) -> str:
    texts = list(dict.fromkeys(map(as_text, values)))
    holder = next((text for text in texts if wanted in text or named(wanted, text)), None)
    if holder:
        return f", but one has {quoted(holder)}; to match a part, write {{contains: ...}} or {{regex: ...}}"
    return instead(wanted, map(quoted, texts), "they have")


def _fields_of(events: list[Event]) -> Iterator[str]:
    for event in events:
        args = event.get("args")
        if isinstance(args, dict):
            yield from (f"args.{name}" for name in args)
        yield from event.data


def _items(wanted: Any) -> list[Any]:
    return wanted if isinstance(wanted, list) else [wanted]
