"""Rules that say, in event patterns, what must and must not happen."""

import math
from collections.abc import Iterable

from scrimmage.checks.registry import rule
from scrimmage.checks.unmatched import unmatched
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.fields import field_of, fields_of, with_whole_body
from scrimmage.history.matching import named
from scrimmage.history.outside import without_effect
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.history.views import run_info
from scrimmage.spec import Duration

Key = str | tuple[str, ...]


@rule
def never(
    history: History, event: EventPattern, after: EventPattern | None = None, by: list[str] | None = None
) -> Verdict:
    """No such event happens; with `after`, none follows such an event that has the same `by` fields."""
    events = _whole(event, history)
    if after is None:
        if events:
            return Verdict.failed(f"{_name(events[0])} must never happen, and it did", events[0])
        return unmatched(history, event)
    causes = _found(after, history)
    if not causes:
        return unmatched(history, after, f"no {after} happened, so nothing was forbidden")
    if not events:
        return unmatched(history, event)
    firsts: dict[Key, Event] = {}
    for cause, key in zip(causes, _keys(causes, by), strict=True):
        firsts.setdefault(key, cause)
    for found, key in zip(events, _keys(events, by), strict=True):
        first = firsts.get(key)
        if first and first.seq < found.seq:
            return Verdict.failed(f"{_name(found)} came after {_name(first)}", first, found)
    return _lacking(causes + events, by) or Verdict.passed()


@rule
def eventually(
    history: History,
    event: EventPattern,
    after: EventPattern | None = None,
    by: list[str] | None = None,
    within: Duration | None = None,
) -> Verdict:
    """Such an event happens; with `after`, one follows each such event, with the same `by` fields, `within` a time."""
    limit = _time_limit(history, within)
    effects = _found(event, history)
    if after is None:
        if not effects:
            return Verdict.failed(f"no {event} happened")
        return _for_each(history, event, effects, by) or _too_late(None, effects[0], limit) or Verdict.passed()
    causes = _whole(after, history)
    if not causes:
        return unmatched(history, after, f"no {after} happened, so nothing had to follow it")
    if unknown := _lacking(causes, by):
        return unknown
    upcoming: dict[Key, list[Event]] = {}
    effects.reverse()
    for effect, key in zip(effects, _keys(effects, by), strict=True):
        upcoming.setdefault(key, []).append(effect)
    for cause, key in zip(causes, _keys(causes, by), strict=True):
        later = upcoming.get(key, [])
        while later and later[-1].seq <= cause.seq:
            later.pop()
        if not later:
            return Verdict.failed(f"no {event}{_same(cause, by)} followed {_name(cause)}", cause)
        if late := _too_late(cause, later[-1], limit):
            return late
    return Verdict.passed()


def _found(pattern: EventPattern, history: History) -> list[Event]:
    events = pattern.find(history)
    if not _any_outside(events):
        return events
    return [with_whole_body(history, event) for event in events]


def _any_outside(events: list[Event]) -> bool:
    return "outside" in {event.source for event in events}


def _whole(pattern: EventPattern, history: History) -> list[Event]:
    """A tool call that the token limit cut is no call, unless the pattern asks for those."""
    events = _found(pattern, history)
    if "cut" in pattern.data or not named(pattern.type, ToolCalled.TYPE):
        return events
    return [event for event in events if not (event.type == ToolCalled.TYPE and event.get("cut") is True)]


def _time_limit(history: History, within: float | None) -> float:
    info = run_info(history)
    if within is None or info.exploring:  # Exploration holds replies back, so time there says nothing about the team.
        return math.inf
    return within * (info.time_scale or 1)


def _too_late(cause: Event | None, effect: Event, limit: float) -> Verdict | None:
    """With no cause, the time counts from the run's start."""
    waited = effect.t - cause.t if cause else effect.t
    if waited <= limit:
        return None
    since = _name(cause) if cause else "the start"
    message = f"{_name(effect)} came {waited:.3g} s after {since}, and the limit is {limit:g} s"
    return Verdict.failed(message, cause or effect, effect).detailed(expected=limit, actual=waited)


@rule
def at_most_once(history: History, event: EventPattern, by: list[str] | None = None) -> Verdict:
    """No such event is repeated for one value of the `by` fields; without `by`, at all."""
    events = _effective(event, history)
    if not events:
        return unmatched(history, event, f"no {event} happened, so none could be repeated")
    if unknown := _lacking(events, by):
        return unknown
    firsts: dict[Key, Event] = {}
    for found, key in zip(events, _keys(events, by), strict=True):
        first = firsts.setdefault(key, found)
        if first is not found:
            message = f"{found.type} happened twice{_same(found, by)}"
            if agents := dict.fromkeys(filter(None, [first.agent, found.agent])):
                message += f", by {' and '.join(agents)}"
            return Verdict.failed(message, first, found)
    return Verdict.passed()


def _effective(pattern: EventPattern, history: History) -> list[Event]:
    """An outside call that had no effect is no repeat, unless the pattern asks how calls ended."""
    events = _whole(pattern, history)
    if not _any_outside(events) or pattern.type.endswith(".failed") or pattern.data.keys() & {"fault", "is_error"}:
        return events
    idle = without_effect(history)
    asks_status = "status" in pattern.data
    return [event for event in events if event.seq not in idle or (asks_status and event.get("status") >= 300)]


def _for_each(history: History, pattern: EventPattern, effects: list[Event], by: list[str] | None) -> Verdict | None:
    """None if such an event happens for each value of these fields that any event has."""
    if not by:
        return None
    if unknown := _lacking(effects, by):
        return unknown
    served = set(_keys(effects, by))
    for other, key in zip(history, _keys(history.events, by), strict=True):
        if key not in served and not _lacking([other], by):
            return Verdict.failed(f"no {pattern}{_same(other, by)} happened", other)
    return None


def _keys(events: list[Event], by: list[str] | None) -> Iterable[Key]:
    """Each event's values of the `by` fields. As text, since one source's 7 is another's "7"."""
    if not by:
        return [()] * len(events)
    columns = [map(str, fields_of(events, field)) for field in by]
    return columns[0] if len(columns) == 1 else zip(*columns, strict=True)


def _lacking(events: list[Event], by: list[str] | None) -> Verdict | None:
    for field in by or ():
        values = fields_of(events, field)
        if None in values:
            event = events[values.index(None)]
            return Verdict.unknown(f"{_name(event)} has no field {field}", event)
    return None


def _same(event: Event, by: list[str] | None) -> str:
    if not by:
        return ""
    return " for " + ", ".join(f"{field} {field_of(event, field)}" for field in by)


def _name(event: Event) -> str:
    return str(EventPattern(event.type, event.agent, event.task))
