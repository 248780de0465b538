"""Which events happened, how often, and in what order."""

import json
from collections.abc import Iterator, Sequence
from itertools import permutations

from scrimmage.checks.expected.shapes import ExpectedEvent, Range
from scrimmage.checks.unmatched import unmatched
from scrimmage.history import Event, History, TextMatcher, Verdict
from scrimmage.history.matching import text_in
from scrimmage.spec import dump, nearest
from scrimmage.text.likeness import near_phrases
from scrimmage.text.words import quoted

_CITED = 10


def judge_events(history: History, entries: Sequence[ExpectedEvent]) -> Iterator[Verdict]:
    firsts: list[tuple[int, ExpectedEvent, Event]] = []
    for entry in entries:
        candidates = entry.find(history)
        found = [event for event in candidates if entry.payload is None or _carries(event, entry.payload)]
        wanted = Range.of(Range(1) if entry.count is None else entry.count)
        if len(found) not in wanted:
            what = f"{entry} with the payload {json.dumps(dump(entry.payload))}" if entry.payload else str(entry)
            message = f"{what} happened {len(found)} time{'s' * (len(found) != 1)}, not {wanted}"
            near = found or candidates or history.of(entry.type)
            if not near and (hint := nearest(entry.type, history.types)).endswith("?"):
                message += f"; {hint}"
            yield Verdict.failed(message, *near[:_CITED]).detailed(expected=dump(entry), actual=len(found))
        elif not candidates:
            yield unmatched(history, entry)
        else:
            yield Verdict.passed("" if found else _near_payload(entry, candidates))
        if found and entry.order is not None:
            firsts.append((entry.order, entry, found[0]))
    if len(ordered := [entry for entry in entries if entry.order is not None]) == 1:
        yield Verdict.passed(f"only {ordered[0]} has an `order`, so no order is checked")
    for (rank, early, first), (other_rank, late, second) in permutations(firsts, 2):
        if rank < other_rank and first.seq > second.seq:
            yield Verdict.failed(f"{late} (order {other_rank}) came before {early} (order {rank})", first, second)
            return


def _near_payload(entry: ExpectedEvent, events: list[Event]) -> str:
    phrases = entry.payload.phrases if entry.payload else []
    for phrase, found in near_phrases(text_in([event.data for event in events]), phrases):
        return f"no {entry} has {quoted(phrase)} in its payload, but one has {quoted(found)}"
    return ""


def _carries(event: Event, payload: TextMatcher) -> bool:
    """A team's event holds its payload either as its own fields or under `payload`."""
    named = {field: value for field in ("agent", "task") if (value := event.get(field))}
    inner = event.data.get("payload")
    outer = json.dumps(named | event.data, ensure_ascii=False)
    if payload.matches(outer):
        return True
    if inner is None or any(part in outer for part in payload.not_contains):
        return False
    return payload.matches(inner if isinstance(inner, str) else json.dumps(inner, ensure_ascii=False))
