"""Which events happened, how often, and in what order."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from scrimmage.checks.expected.shapes import ExpectedEvent, Range
from scrimmage.checks.unmatched import unmatched
from scrimmage.history import Event, History, TextMatcher, Verdict
from scrimmage.history.matching import text_in
from scrimmage.spec import dump, nearest
from scrimmage.text.json_text import as_json, as_text
from scrimmage.text.likeness import near_phrases
from scrimmage.text.words import counted, quoted

_CITED = 10


class _First(NamedTuple):
    """The first event that fits an entry with an `order`."""

    order: int
    entry: ExpectedEvent
    event: Event


def judge_events(history: History, entries: Sequence[ExpectedEvent]) -> Iterator[Verdict]:
    firsts = []
    for entry in entries:
        candidates = entry.find(history)
        found = [event for event in candidates if entry.payload is None or _carries(event, entry.payload)]
        yield _judge_count(history, entry, candidates, found)
        if found and entry.order is not None:
            firsts.append(_First(entry.order, entry, found[0]))
    ordered = [entry for entry in entries if entry.order is not None]
    if len(ordered) == 1:
        yield Verdict.passed(f"only {ordered[0]} has an `order`, so no order is checked")
    for early, late in permutations(firsts, 2):
        if early.order < late.order and early.event.seq > late.event.seq:
            message = f"{late.entry} (order {late.order}) came before {early.entry} (order {early.order})"
            yield Verdict.failed(message, early.event, late.event)
            return


def _judge_count(history: History, entry: ExpectedEvent, candidates: list[Event], found: list[Event]) -> Verdict:
    """`candidates` fit the entry's pattern, and `found` its `payload` too."""
    wanted = Range(min=1) if entry.count is None else Range.of(entry.count)
    if len(found) in wanted:
        if not candidates:
            return unmatched(history, entry)
        return Verdict.passed("" if found else _near_payload(entry, candidates))
    what = str(entry)
    if entry.payload:
        what += f" with the payload {as_json(dump(entry.payload))}"
    message = f"{what} happened {counted(len(found), 'time')}, not {wanted}"
    near = found or candidates or history.of(entry.type)
    if not near:
        hint = nearest(entry.type, history.types)
        if hint.endswith("?"):
            message += f"; {hint}"
    return Verdict.failed(message, *near[:_CITED]).detailed(expected=dump(entry), actual=len(found))


def _near_payload(entry: ExpectedEvent, events: list[Event]) -> str:
    if entry.payload is None:
        return ""
    for phrase, found in near_phrases(text_in([event.data for event in events]), entry.payload.phrases):
        return f"no {entry} has {quoted(phrase)} in its payload, but one has {quoted(found)}"
    return ""


def _carries(event: Event, payload: TextMatcher) -> bool:
    """A team's event holds its payload either as its own fields or under `payload`."""
    named = {field: event.get(field) for field in ("agent", "task") if event.get(field)}
    inner = event.data.get("payload")
    outer = as_json(named | event.data)
    if payload.matches(outer):
        return True
    if inner is None or any(part in outer for part in payload.not_contains):
        return False
    return payload.matches(as_text(inner))
