"""Rules that say, in event patterns, what must and must not happen."""

import math

from scrimmage.checks.registry import rule
from scrimmage.checks.unmatched import unmatched
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.fields import field_of
from scrimmage.spec import Duration


@rule
def never(
    history: History, event: EventPattern, after: EventPattern | None = None, by: list[str] | None = None
) -> Verdict:
    """No such event happens; with `after`, none follows such an event that has the same `by` fields."""
    causes, events = after.find(history) if after else [], event.find(history)
    firsts: dict[tuple[str, ...], Event] = {}
    for cause in causes:
        firsts.setdefault(_key(cause, by), cause)
    for found in events:
        if after is None:
            return Verdict.failed(f"{_name(found)} must never happen, and it did", found)
        if (first := firsts.get(_key(found, by))) and first.seq < found.seq:
            return Verdict.failed(f"{_name(found)} came after {_name(first)}", first, found)
    if after and not causes:
        return unmatched(history, after, f"no {after} happened, so nothing was forbidden")
    if not events:
        return unmatched(history, event)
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
    if by and not after and (verdict := _for_each(history, event, by)).outcome != "pass":
        return verdict
    effects = event.find(history)
    causes = after.find(history) if after else [Event(0, 0, "the start")]
    if after and not causes:
        return unmatched(history, after, f"no {after} happened, so nothing had to follow it")
    # Exploration holds replies back, so time there says nothing about the team.
    timed = within is not None and not history.info.get("exploring")
    limit = (within or 0) * history.info.get("time_scale", 1) if timed else math.inf
    by = by if after else None
    if unknown := _lacking(causes, by):
        return unknown
    upcoming: dict[tuple[str, ...], list[Event]] = {}
    for effect in reversed(effects):
        upcoming.setdefault(_key(effect, by), []).append(effect)
    for cause in causes:
        later = upcoming.get(_key(cause, by), [])
        while later and later[-1].seq <= cause.seq:
            later.pop()
        cited = [cause] if after else []
        if not later:
            message = f"no {event}{_same(cause, by)} followed {_name(cause)}" if after else f"no {event} happened"
            return Verdict.failed(message, *cited)
        if (waited := later[-1].t - cause.t) > limit:
            message = f"{_name(later[-1])} came {waited:.3g} s after {_name(cause)}, and the limit is {limit:g} s"
            return Verdict.failed(message, *cited, later[-1]).detailed(expected=limit, actual=waited)
    return Verdict.passed()


@rule
def at_most_once(history: History, event: EventPattern, by: list[str] | None = None) -> Verdict:
    """No such event is repeated for one value of the `by` fields; without `by`, at all."""
    events = event.find(history)
    if not events:
        return unmatched(history, event, f"no {event} happened, so none could be repeated")
    if unknown := _lacking(events, by):
        return unknown
    firsts: dict[tuple[str, ...], Event] = {}
    for found in events:
        if (first := firsts.setdefault(_key(found, by), found)) is not found:
            agents = " and ".join(dict.fromkeys(filter(None, [first.agent, found.agent])))
            message = f"{found.type} happened twice{_same(found, by)}{f', by {agents}' if agents else ''}"
            return Verdict.failed(message, first, found)
    return Verdict.passed()


def _for_each(history: History, event: EventPattern, by: list[str]) -> Verdict:
    """Such an event happens for each value of these fields that any event has."""
    effects = event.find(history)
    if not effects:
        return Verdict.failed(f"no {event} happened")
    if unknown := _lacking(effects, by):
        return unknown
    served = {_key(effect, by) for effect in effects}
    for other in history:
        if _key(other, by) not in served and not _lacking([other], by):
            return Verdict.failed(f"no {event}{_same(other, by)} happened", other)
    return Verdict.passed()


def _key(event: Event, by: list[str] | None) -> tuple[str, ...]:
    # As text, since one source's 7 is another's "7".
    return tuple([str(field_of(event, field)) for field in by]) if by else ()


def _lacking(events: list[Event], by: list[str] | None) -> Verdict | None:
    for field in by or ():
        for event in events:
            if field_of(event, field) is None:
                return Verdict.unknown(f"{_name(event)} has no field {field}", event)
    return None


def _same(event: Event, by: list[str] | None) -> str:
    return f" for {', '.join(f'{field} {field_of(event, field)}' for field in by)}" if by else ""


def _name(event: Event) -> str:
    return str(EventPattern(event.type, event.agent, event.task))
