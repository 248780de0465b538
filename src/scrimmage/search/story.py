"""A failing run in a few sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.asks import names
from scrimmage.exchange.channels import MODEL, whose
from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import Event, History
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.search.trail import Passage, Trail
from scrimmage.text.words import counted, listing

_MOST_LINES = 12
_MOST_NAMED = 3
_LONGEST_TOPIC = 120
_SLOW_SECONDS = 0.5
_TOO_SLOW = "if the team need not bear that, lower --max-hold"


class _Moment(NamedTuple):
    seq: int
    line: str


def story(history: History, trail: Trail, faults: Sequence[Fault], ending: str, overlap: bool = False) -> list[str]:
    """What was done to the team, in order, and then how it ended. With `overlap`, merely holding replies mattered."""
    asks = names(history)
    named = {passage.turn.site: _name(passage, asks) for passage in trail.passages}
    moments = [*_faults(history, faults), *_overtakings(trail, named), *_long_holds(trail, named)]
    lines = [moment.line for moment in sorted(moments)]
    if not lines:
        together = [named[site] for site in trail.first_choice if site in named]
        if len(together) < 2 or not overlap:
            return [f"with no fault and no reordering, {ending}"]
        lines = [f"{listing(together, _MOST_NAMED)} were awaited at the same time, and came in order"]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"{len(lines) - _MOST_LINES + 1} more things happened"]
    return [lines[0], *(f"then {line}" for line in [*lines[1:], ending])]


def _faults(history: History, faults: Sequence[Fault]) -> Iterator[_Moment]:
    """All that a lasting fault did to one conversation is one line."""
    spells: dict[object, list[tuple[Event, FaultInjected]]] = {}
    for event, hit in FaultInjected.each(history):
        key = (hit.fault, event.agent, hit.since) if hit.since else event.seq
        spells.setdefault(key, []).append((event, hit))
    for (event, hit), *later in spells.values():
        if hit.fault is not None:
            line = faults[hit.fault].tell(event.agent, hit)
            if later:
                line += f", and so on for {counted(len(later), 'more request')}"
            yield _Moment(event.seq, line)


def _overtakings(trail: Trail, named: dict[str, str]) -> Iterator[_Moment]:
    seqs = {passage.turn.site: passage.seq for passage in trail.passages}
    overtaken: dict[str, list[str]] = {}
    for choice in trail.reorderings:
        overtaken.setdefault(choice.value, []).append(named.get(choice.site, choice.site))
    for site, others in overtaken.items():
        yield _Moment(seqs[site], f"{named[site]} overtook {listing(others, _MOST_NAMED)}")


def _long_holds(trail: Trail, named: dict[str, str]) -> Iterator[_Moment]:
    for passage in trail.passages:
        turn = passage.turn
        if _was_slow(turn):
            until = ", until its client hung up" if turn.hung_up else ""
            yield _Moment(passage.seq, f"{named[turn.site]} was held for {turn.held:.1f} s{until} ({_TOO_SLOW})")


def _was_slow(turn: ObservedTurn) -> bool:
    felt = turn.held if turn.hurried or turn.hung_up else turn.idle
    return bool(turn.stalled) or felt >= _SLOW_SECONDS


def _name(passage: Passage, asks: dict[Key, str]) -> str:
    turn = passage.turn
    channel = passage.pinned().channel
    if channel.is_outside:
        name = f"{whose(passage.agent)} {turn.label}"
        return f'{name} ("{turn.when}")' if turn.when and turn.when not in name else name
    noun = "reply" if channel == MODEL else channel.noun
    name = f"{passage.agent}'s {passage.action or noun}"
    by_luck = "/" in turn.site.removeprefix(passage.agent)  # As requests that were out at once have their numbers.
    if not (passage.action or by_luck):
        name += f" {turn.call}"
    if topic := " ".join((turn.when or passage.asks(asks) or "").split()):
        name += f' (to "{topic:.{_LONGEST_TOPIC}}")'
    return name
