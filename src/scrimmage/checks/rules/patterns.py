"""Rules that say, in event patterns, what must and must not happen."""

import math

from scrimmage.checks.registry import rule
from scrimmage.history import Event, EventPattern, History, Verdict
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
    unknown = _lacking(causes + events, by) if causes and events else None
    return unknown or _passed(history, event, after)


@rule
def eventually(
    history: History,
    event: EventPattern,
    after: EventPattern | None = None,
    by: list[str] | None = None,
    within: Duration | None = None,
) -> Verdict:
    """Such an event happens; with `after`, one follows each such event, with the same `by` fields, `within` a time."""
    effects = event.find(history)
    causes = after.find(history) if after else [Event(0, 0, "the start")]
    if not causes:
        return Verdict.passed(f"no {after} happened, so nothing had to follow it")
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
    if unknown := _lacking(events, by):
        return unknown
    firsts: dict[tuple[str, ...], Event] = {}
    for found in events:
        if (first := firsts.setdefault(_key(found, by), found)) is not found:
            agents = " and ".join(dict.fromkeys(filter(None, [first.agent, found.agent])))
            message = f"{found.type} happened twice{_same(found, by)}{f', by {agents}' if agents else ''}"
            return Verdict.failed(message, first, found)
    return _passed(history, event)


def _passed(history: History, *patterns: EventPattern | None) -> Verdict:
    """A misspelt pattern matches nothing, and so its rule would pass for ever without a word."""
    for pattern in filter(None, patterns):
        for noun, name in (("type", pattern.type), ("agent", pattern.agent), ("task", pattern.task)):
            if name and "*" not in name:
                seen = history.types if noun == "type" else {getattr(event, noun) for event in history}
                if name not in seen and (meant := next((o for o in sorted(filter(None, seen)) if _slip(name, o)), "")):
                    return Verdict.passed(f'no event has the {noun} "{name}"; did you mean {meant}?')
    return Verdict.passed()


def _slip(name: str, other: str) -> bool:
    """Whether the names are one, once each has lost a letter at most. builder-1 is no slip for builder-2."""

    def shortened(word: str) -> set[str]:
        return {word} | {word[:place] + word[place + 1 :] for place, mark in enumerate(word) if not mark.isdigit()}

    return len(name) > 4 and abs(len(name) - len(other)) <= 1 and bool(shortened(name) & shortened(other))


def _field(event: Event, name: str) -> object:
    """A tool call's arguments count as its fields."""
    value = event.get(name)
    return event.get(f"args.{name}") if value is None else value


def _key(event: Event, by: list[str] | None) -> tuple[str, ...]:
    # As text, since one source's 7 is another's "7".
    return tuple([str(_field(event, field)) for field in by]) if by else ()


def _lacking(events: list[Event], by: list[str] | None) -> Verdict | None:
    for field in by or ():
        for event in events:
            if _field(event, field) is None:
                return Verdict.unknown(f"{_name(event)} has no field {field}", event)
    return None


def _same(event: Event, by: list[str] | None) -> str:
    return f" for {', '.join(f'{field} {_field(event, field)}' for field in by)}" if by else ""


def _name(event: Event) -> str:
    return str(EventPattern(event.type, event.agent, event.task))
