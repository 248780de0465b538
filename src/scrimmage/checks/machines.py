"""A state machine that a scenario declares, and whether a history keeps to it."""

from typing import Literal

from msgspec import field

from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.payloads.work import StateChanged
from scrimmage.history.verdict import who
from scrimmage.spec import Context, Invalid, Problems, Spec
from scrimmage.text.likeness import instead, lookalike


class Edge(Spec, frozen=True):
    """A move that is allowed."""

    from_: list[str]
    to: list[str]
    only: dict[str, list[str]] = {}
    """A guard: each of these fields of the event must have one of these values."""
    not_: dict[str, list[str]] = {}
    """A guard: none of these fields may have one of these values."""
    after: EventPattern | None = None
    """A guard: such an event must have happened since the previous move."""


class Machine(Spec, frozen=True):
    """A ready machine by name, or `edges` of your own. States and guard values are compared in lower case."""

    shorthand = "machine"

    machine: Literal["tasks", "refinement"] | None = None
    start: str | None = None
    edges: list[Edge] = []
    event: EventPattern = EventPattern(StateChanged.TYPE)
    """The moves: events with `to`, and perhaps `from`."""
    by: list[str] = field(default_factory=lambda: ["agent", "task"])
    """The fields that tell one running copy of the machine from another."""

    def problems(self, context: Context) -> Problems:
        if self.machine and self.edges:
            yield Invalid("a ready machine has its own edges", "remove machine or edges", ["edges"])
        if self.start and not self.edges:
            yield Invalid("a machine of your own needs edges", "add edges: [{from: a, to: b}]", ["start"])


def follow(history: History, machine: Machine) -> Verdict:
    moves = machine.event.find(history)
    if not moves:
        return Verdict.unknown(f"no {machine.event} event was seen; if the team logs one, map it under `events`")
    start = machine.start.lower() if machine.start else None
    guards = _guards_by_states(history, machine)
    last: dict[str, Event] = {}
    for move in moves:
        copy = repr([move.get(name) for name in machine.by])
        previous = last.get(copy)
        last[copy] = move
        known = _word(previous, "to") if previous else start
        before = _word(move, "from") or known
        after = _word(move, "to")
        if after is None:
            return Verdict.unknown("a move does not name its new state; use `fields: {to: NAME}`", move)
        if before is None or (previous is None and before == after == start):
            continue  # It only announces where the machine begins.
        if known and before not in (known, start):  # A machine may begin again, as after a crash.
            objection: str | None = f"it was in {known}"
        else:
            objection = _objection(guards.get((before, after), []), move, previous)
        if objection:
            message = f"{who(move)} moved from {before} to {after}, but {objection}"
            return Verdict.failed(message, previous or move, move)
    return Verdict.passed()


def idle_guard(history: History, machine: Machine) -> Verdict | None:
    """A mistake in `only` forbids every move, and so shows itself. One in `not` forbids none."""
    moves = machine.event.find(history)
    fields = dict.fromkeys(name for move in moves for name in move.data)
    for name, values in (guard for edge in machine.edges for guard in edge.not_.items()):
        seen = dict.fromkeys(filter(None, (_word(move, name) for move in moves)))
        if not seen:
            message = f'no move has the field "{name}" that a guard reads{instead(name, fields, "they have")}'
            if lookalike(name, fields):
                return Verdict.unknown(message, moves[0])
            return Verdict.passed(message)
        for value in values:
            if value.lower() not in seen and lookalike(value, seen):
                return Verdict.passed(f'no move has {name} "{value}"{instead(value, seen)}')
    return None


class _Guard:
    def __init__(self, edge: Edge, history: History) -> None:
        self._edge = edge
        self._causes = History(edge.after.find(history) if edge.after else [])

    def objection(self, move: Event, previous: Event | None) -> str | None:
        edge = self._edge
        broken = [name for name, values in edge.only.items() if not _is_among(move, name, values)]
        broken += [name for name, values in edge.not_.items() if _is_among(move, name, values)]
        if broken:
            return f"its {broken[0]} was {_word(move, broken[0]) or 'not set'}"
        if edge.after:
            since = previous.seq if previous else 0
            causes = (self._causes.latest(type, before=move) for type in self._causes.types)
            if not any(cause and cause.seq > since for cause in causes):
                return f"no {edge.after} came first"
        return None


def _guards_by_states(history: History, machine: Machine) -> dict[tuple[str, str], list[_Guard]]:
    guards: dict[tuple[str, str], list[_Guard]] = {}
    for edge in machine.edges:
        guard = _Guard(edge, history)
        for source in edge.from_:
            for target in edge.to:
                guards.setdefault((source.lower(), target.lower()), []).append(guard)
    return guards


def _objection(guards: list[_Guard], move: Event, previous: Event | None) -> str | None:
    """One edge that allows the move is enough."""
    if not guards:
        return "the machine has no such edge"
    objections = [guard.objection(move, previous) for guard in guards]
    return objections[0] if all(objections) else None


def _is_among(move: Event, name: str, values: list[str]) -> bool:
    return _word(move, name) in [value.lower() for value in values]


def _word(event: Event, name: str) -> str | None:
    value = event.get(name)
    return None if value is None else str(value).lower()
