"""The verdict of `sequence`: what was listed, against the turns and events of a run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrimmage.checks.unmatched import tools_of, unmatched
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.matching import named
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.views import run_info
from scrimmage.text.likeness import instead, lookalike

Item = str | EventPattern
"""An agent's turn, or an event."""


class Happening(NamedTuple):
    event: Event
    fits: frozenset[int]
    """The items that it could be."""
    name: str
    is_turn: bool = False


def turns(history: History) -> list[str]:
    """Who asked a model, in order. An agent's requests in a row are one turn."""
    return [one.name for one in _happenings(history, ["*"])]


def judge_sequence(history: History, listed: Sequence[Item], mode: str) -> Verdict:
    agents = {event.agent or "main" for event in _requests(history)}
    declared = agents.union(run_info(history).agents or ())
    items = [_meant(item, declared) for item in listed]
    if not agents and any(isinstance(item, str) for item in items):
        return Verdict.unknown("no request came through the gateway, so no agent was seen to take a turn")
    actual = _happenings(history, items)
    if mode == "in_order":
        verdict = _in_order(history, items, actual)
    elif mode == "exact":
        verdict = _exact(history, items, actual)
    else:
        verdict = _in_any_order(history, items, actual, complete=mode == "unordered")
    if verdict.outcome != "fail":
        return verdict if verdict.message else Verdict.passed("; ".join(_slips(history, items, declared)))
    return verdict.detailed(expected=list(map(str, items)), actual=[one.name for one in actual])


def _meant(item: Item, agents: set[str]) -> Item:
    if isinstance(item, str):
        is_type = "." in item and not any(named(item, agent) for agent in agents)
        return EventPattern(item) if is_type else item
    return item.agent if item.agent and item == EventPattern(agent=item.agent) else item


def _slips(history: History, items: Sequence[Item], agents: set[str]) -> Iterator[str]:
    """Under `at_most` an agent may be missing. Where none is declared, only a name close to another is in doubt."""
    for item in items:
        is_unknown = isinstance(item, str) and not any(named(item, agent) for agent in agents)
        if is_unknown and (run_info(history).agents or lookalike(str(item), agents)):
            yield f"{item} is no agent of this run{instead(str(item), sorted(agents))}"


def _requests(history: History) -> list[Event]:
    return [event for event, request in ModelRequested.each(history) if request.lane != "side"]


def _happenings(history: History, items: Sequence[Item]) -> list[Happening]:
    """Every turn, if an agent is listed, and every event of a listed type."""
    patterns = {number: item for number, item in enumerate(items) if isinstance(item, EventPattern)}
    agents = {number: item for number, item in enumerate(items) if isinstance(item, str)}
    matches = {number: {event.seq for event in pattern.find(history)} for number, pattern in patterns.items()}
    events: dict[int, Event] = {}
    for pattern in patterns.values():
        kind = pattern if pattern.type == "*" else EventPattern(pattern.type)
        events |= {event.seq: event for event in kind.find(history)}
    requests = {event.seq: event for event in _requests(history) if agents}
    found = []
    speaker = None
    for seq, event in sorted((requests | events).items()):
        if seq in requests and (event.agent or "main") != speaker:
            speaker = event.agent or "main"
            fits = frozenset(number for number, name in agents.items() if named(name, speaker))
            found.append(Happening(event, fits, speaker, is_turn=True))
        if seq in events:
            fits = frozenset(number for number in patterns if seq in matches[number])
            found.append(Happening(event, fits, _name(event)))
            if fits and _is_followed_by_a_turn(items, fits, speaker):
                speaker = None
    return found


def _is_followed_by_a_turn(items: Sequence[Item], fits: frozenset[int], speaker: str | None) -> bool:
    """`[coder, {a tool call}, coder]` has two turns, and `[coder, {a tool call}, tester]` needs no second coder."""
    following = [items[number + 1] for number in fits if number + 1 < len(items)]
    return any(isinstance(item, str) and named(item, speaker) for item in following)


def _in_order(history: History, items: Sequence[Item], actual: list[Happening]) -> Verdict:
    met: list[Event] = []
    for one in actual:
        if len(met) in one.fits:
            met.append(one.event)
    missing = len(met)
    if missing == len(items):
        return Verdict.passed()
    early = [one.event for one in actual if missing in one.fits]
    if not early:
        return Verdict.failed(_never(history, items[missing]), *met)
    return Verdict.failed(f"no {_noun(items[missing])} came after {items[missing - 1]}", *met, early[-1])


def _exact(history: History, items: Sequence[Item], actual: list[Happening]) -> Verdict:
    for number, one in enumerate(actual):
        if number == len(items):
            return Verdict.failed(f"{one.name} came after the end of the sequence", one.event)
        if number not in one.fits:
            message = f"number {number + 1} was {one.name}, and not {items[number]}"
            if not any(number in other.fits for other in actual):
                message += f": {_never(history, items[number])}"
            return Verdict.failed(message, one.event)
    return _in_order(history, items, actual)


def _in_any_order(history: History, items: Sequence[Item], actual: list[Happening], complete: bool) -> Verdict:
    """Agents that work at once interleave their requests by luck, so an agent may take any number of turns."""
    seats: dict[int, Happening] = {}
    for one in sorted(actual, key=lambda one: one.is_turn):
        if not one.fits:
            slip = lookalike(one.name, [item for item in items if isinstance(item, str)]) if one.is_turn else None
            hint = f", which has {slip}" if slip else ""
            return Verdict.failed(f"{one.name} is not in the list{hint}", one.event)
        if not _seat(one, seats, set()) and not one.is_turn:
            return Verdict.failed(f"{one.name} came more often than it is listed", one.event)
    for number, item in enumerate(items):
        if complete and number not in seats:
            fitting = [one.event for one in actual if number in one.fits]
            message = f"{item} is listed more often than it came" if fitting else _never(history, item)
            return Verdict.failed(message, *fitting)
    if not actual:
        return Verdict.passed(f"nothing of the kind happened: {_never(history, items[0])}")
    return Verdict.passed()


def _seat(one: Happening, seats: dict[int, Happening], tried: set[int]) -> bool:
    """Finds it an item of its own, if need be by moving what has that item to another."""
    for item in sorted(one.fits):
        if item not in tried:
            tried.add(item)
            if item not in seats or _seat(seats[item], seats, tried):
                seats[item] = one
                return True
    return False


def _never(history: History, item: Item) -> str:
    if isinstance(item, EventPattern):
        return "; ".join(filter(None, [f"no {item} happened", unmatched(history, item).message]))
    if item in tools_of(history):
        return f"{item} is a tool, and no agent; write {{type: tool.called, data: {{tool: {item}}}}}"
    if item in history.types:
        return f"{item} is a type of event, and no agent; write {{type: {item}}}"
    return f"{item} never asked a model{instead(item, turns(history))}"


def _noun(item: Item) -> str:
    return f"turn of {item}" if isinstance(item, str) else str(item)


def _name(event: Event) -> str:
    subject = event.data.get("tool") or event.data.get("host")
    return str(EventPattern(f"{event.type} {subject}" if subject else event.type, event.agent, event.task))
