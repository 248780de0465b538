"""A failing run in a few sentences."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from scrimmage.exchange.arrivals import Arrival, Key, held_arrivals
from scrimmage.exchange.asks import names
from scrimmage.exchange.channels import MODEL, whose
from scrimmage.exchange.faults.aiming import key_of_hit
from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import Event, History
from scrimmage.history.history import view
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.views import conversations, model_calls_by_request
from scrimmage.search.places import places
from scrimmage.search.trail import Passage, Trail
from scrimmage.text.words import counted, listing, quoted

_MOST_LINES = 12
_MOST_NAMED = 3
_SHORT = 60
_LONGEST_TOPIC = 120
_SLOW_SECONDS = 0.5
_TOO_SLOW = "if the team need not bear that, lower --max-hold"

Overtakings = list[tuple[Passage, Passage]]


class Line(NamedTuple):
    text: str
    events: Sequence[int] = ()
    """The `seq` of each request, reply or fault that it tells of."""


class _Moment(NamedTuple):
    seq: int
    line: str
    events: Sequence[int] = ()


def story(
    history: History,
    trail: Trail,
    faults: Sequence[Fault],
    ending: str,
    overtakings: Overtakings | None = None,
    stalled: Collection[str] = (),
    overlap: bool = False,
) -> list[Line]:
    """What was done to the team, in order, and then how it ended.

    `overtakings` are those that matter, if that is known. With `overlap`, merely holding replies mattered.
    """
    topics = _topics(history)
    named = {passage.turn.site: _name(passage, topics) for passage in trail.passages}
    moments = [*_moves(history), *_faults(history, faults)]
    if overtakings is None:
        moments += _reorderings(trail, named, history)
    else:
        moments += [_overtaking(fast, slow, named, history) for fast, slow in overtakings]
    suspects = {*stalled, *(slow.turn.site for _, slow in overtakings or ())}
    slow = [passage for passage in trail.passages if _was_slow(passage.turn)]
    if overtakings is not None and (moments or suspects):
        moments += [_long_hold(passage, named, history) for passage in slow if passage.turn.site in suspects]
    elif len(slow) > 1:
        held = f"{len(slow)} replies were held for up to {max(passage.turn.held for passage in slow):.1f} s"
        moments.append(
            _Moment(slow[0].seq, f"{held}; which matter is not known ({_TOO_SLOW})", _replies(history, *slow))
        )
    else:
        moments += [_long_hold(passage, named, history) for passage in slow]
    lines = [Line(moment.line, moment.events) for moment in sorted(moments)]
    if not lines:
        together = _at(trail, trail.first_choice)
        if len(together) < 2 or not overlap:
            return [Line(f"with no fault and no reordering, {ending}")]
        awaited = listing([named[passage.turn.site] for passage in together], _MOST_NAMED)
        lines = [Line(f"{awaited} were awaited at the same time, and came in order", _replies(history, *together))]
    if len(lines) > _MOST_LINES:
        rest = lines[_MOST_LINES - 1 :]
        events = [seq for line in rest for seq in line.events]
        lines[_MOST_LINES - 1 :] = [Line(f"{len(rest)} more things happened", events)]
    return [lines[0], *(Line(f"then {line.text}", line.events) for line in [*lines[1:], Line(ending)])]


def _moves(history: History) -> Iterator[_Moment]:
    """Where an improvising model did not do the usual. A retry gets the same reply, which is no news."""
    told = set()
    talks = Counter(talk.agent for talk in conversations(history))
    for event, said in ObservedImprovisation.each(history):
        if said.usual or said.site in told:
            continue
        told.add(said.site)
        call = model_calls_by_request(history)[said.request]
        who = event.agent
        if talks[who] > 1:
            who = f"{who}, asked {quoted(call.request.text)},"
        yield _Moment(event.seq, f"{who} {said.move}", [(call.answer or call.event).seq])


def _faults(history: History, faults: Sequence[Fault]) -> Iterator[_Moment]:
    """All that a lasting fault did to one conversation is one line, as are calls in a row."""
    spells: dict[object, list[tuple[Event, FaultInjected]]] = {}
    for event, hit in FaultInjected.each(history):
        in_a_row = hit.fault is not None and faults[hit.fault].call is not None
        key = (hit.fault, event.agent, hit.since) if hit.since or in_a_row else event.seq
        spells.setdefault(key, []).append((event, hit))
    for (event, hit), *later in spells.values():
        if hit.fault is not None:
            line = faults[hit.fault].tell(event.agent, hit)
            if later:
                line += f", and so on for {counted(len(later), 'more request')}"
            topic = _topics(history).get(key_of_hit(faults[hit.fault], event.agent, hit))
            if topic and faults[hit.fault].channel == MODEL:
                line += f' (it asked "{topic}")'
            yield _Moment(event.seq, line, [event.seq, *(again.seq for again, _ in later)])


def _overtaking(fast: Passage, slow: Passage, named: dict[str, str], history: History) -> _Moment:
    """Where it led its agent to the same step as the overtaken one, as in a lost update, that is told too."""
    line = f"{named[fast.turn.site]} overtook {named[slow.turn.site]}"
    events = _replies(history, fast, slow)
    openings = {place.arrival.key: place.kind.opening for place in places(history)}
    channel, agent, number = fast.key
    following = channel, agent, number + 1
    topic = _topics(history).get(following)
    if topic and openings.get(fast.key) != openings.get(slow.key) == openings[following]:
        line += f', so that {agent} asked "{topic}" meanwhile'
        events.append(_arrivals(history)[following].event.seq)
    return _Moment(fast.seq, line, events)


def _reorderings(trail: Trail, named: dict[str, str], history: History) -> Iterator[_Moment]:
    """Most of many are bystanders, so they are only counted."""
    seqs = {passage.turn.site: passage.seq for passage in trail.passages}
    overtaken: dict[str, list[str]] = {}
    for choice in trail.reorderings:
        overtaken.setdefault(choice.value, []).append(choice.site)
    if len(overtaken) > _MOST_NAMED:
        late = len(trail.reorderings)
        first = min(map(seqs.__getitem__, overtaken))
        events = _replies(history, *_at(trail, [choice.site for choice in trail.reorderings]))
        yield _Moment(first, f"{late} replies were overtaken; which matter is not known", events)
        return
    for site, others in overtaken.items():
        slow = listing([named.get(other, other) for other in others], _MOST_NAMED)
        yield _Moment(seqs[site], f"{named[site]} overtook {slow}", _replies(history, *_at(trail, [site, *others])))


def _long_hold(passage: Passage, named: dict[str, str], history: History) -> _Moment:
    turn = passage.turn
    until = ", until its client hung up" if turn.hung_up else ""
    line = f"{named[turn.site]} was held for {turn.held:.1f} s{until} ({_TOO_SLOW})"
    return _Moment(passage.seq, line, _replies(history, passage))


def _at(trail: Trail, sites: Sequence[str]) -> list[Passage]:
    passages = {passage.turn.site: passage for passage in trail.passages}
    return [passages[site] for site in sites if site in passages]


def _replies(history: History, *passages: Passage) -> list[int]:
    """The `seq` of each one's reply or, with none, of its request."""
    arrivals = filter(None, (_arrivals(history).get(passage.key) for passage in passages))
    return [(arrival.outcome or arrival.event).seq for arrival in arrivals]


@view
def _arrivals(history: History) -> dict[Key, Arrival]:
    return {arrival.key: arrival for arrival in held_arrivals(history)}


def _was_slow(turn: ObservedTurn) -> bool:
    felt = turn.held if turn.hurried or turn.hung_up else turn.idle
    return bool(turn.stalled) or felt >= _SLOW_SECONDS


def _name(passage: Passage, topics: dict[Key, str]) -> str:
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
    if topic := _topic(turn.when, topics.get(passage.key, "")):
        name += f' (to "{topic}")'
    return name


@view
def _topics(history: History) -> dict[Key, str]:
    """A short request in its own words, and a long one by what tells it from the others."""
    topics = names(history)
    for arrival in held_arrivals(history):
        if arrival.text and len(arrival.text) <= _SHORT:
            topics[arrival.key] = " … ".join(filter(None, [arrival.text, arrival.step(history)]))
    return {key: _shortened(topic) for key, topic in topics.items()}


def _topic(when: str | None, topic: str) -> str:
    """`when` tells a request from those that its agent had out at the same time."""
    phrase = _shortened(when or "")
    return topic if phrase in topic else phrase


def _shortened(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_TOPIC]
