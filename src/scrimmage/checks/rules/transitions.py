"""State machines: the one that tasks follow, and those that a scenario declares."""

from typing import Literal

from msgspec import field

from scrimmage.checks.registry import rule
from scrimmage.history import Event, EventPattern, History, Verdict
from scrimmage.history.tasks import STATE_AFTER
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
    event: EventPattern = EventPattern("state.changed")
    """The moves: events with `to`, and perhaps `from`."""
    by: list[str] = field(default_factory=lambda: ["agent", "task"])
    """The fields that tell one running copy of the machine from another."""

    def problems(self, context: Context) -> Problems:
        if self.machine and self.edges:
            yield Invalid("a ready machine has its own edges", "remove machine or edges", ["edges"])
        if self.start and not self.edges:
            yield Invalid("a machine of your own needs edges", "add edges: [{from: a, to: b}]", ["start"])


_TASK_MOVES = {
    "pending": {"pending", "assigned", "in_progress"},
    "assigned": {"pending", "assigned", "in_progress"},
    "in_progress": {"pending", "assigned", "in_progress", "submitted", "completed"},
    "submitted": {"pending", "approved", "rejected", "completed"},
    "rejected": {"pending", "assigned", "in_progress", "approved", "rejected"},
    "approved": {"approved", "rejected", "completed"},
    "completed": set[str](),
}

_MODE = "exhaustion_mode"
_BLOCKED = ["retry_depletion", "tool_backpressure"]
_REFUTED = ["test_failure", "hypothesis_exhausted"]
REFINEMENT = [
    Edge(["hypothesize"], ["execute"], not_={_MODE: _BLOCKED}),
    Edge(["execute"], ["test"], not_={_MODE: ["tool_backpressure"]}),
    Edge(["execute"], ["hypothesize"], only={_MODE: [*_BLOCKED, "predicted_exhaustion"]}),
    Edge(["test"], ["conclude"], not_={_MODE: _REFUTED}),
    Edge(["test"], ["hypothesize"], only={_MODE: _REFUTED}),
    Edge(["conclude"], ["propose"]),
    Edge(["conclude"], ["execute"], only={_MODE: ["context_saturation", "tool_backpressure"]}),
    Edge(["propose"], ["hypothesize"], after=EventPattern("review.rejected")),
]


@rule
def valid_transitions(history: History, machine: Machine) -> Verdict:
    """Task states, or the states of a declared machine with guards, move only along its edges."""
    if machine.machine == "refinement":
        return _follow(history, Machine(None, "hypothesize", REFINEMENT, machine.event, machine.by))
    if not machine.edges:
        return _follow_tasks(history)
    verdict = _follow(history, machine)
    return (_idle_guard(history, machine) or verdict) if verdict.outcome == "pass" else verdict


def _idle_guard(history: History, machine: Machine) -> Verdict | None:
    """A mistake in `only` forbids every move, and so shows itself. One in `not` forbids none."""
    moves = machine.event.find(history)
    fields = dict.fromkeys(name for move in moves for name in move.data)
    for name, values in (guard for edge in machine.edges for guard in edge.not_.items()):
        seen = dict.fromkeys(filter(None, (_word(move, name) for move in moves)))
        if not seen:
            message = f'no move has the field "{name}" that a guard reads{instead(name, fields, "they have")}'
            return Verdict.unknown(message, moves[0]) if lookalike(name, fields) else Verdict.passed(message)
        for value in values:
            if value.lower() not in seen and lookalike(value, seen):
                return Verdict.passed(f'no move has {name} "{value}"{instead(value, seen)}')
    return None


def _follow_tasks(history: History) -> Verdict:
    moves = [event for event in history.of(*STATE_AFTER) if event.task is not None and event.type != "task.created"]
    if not moves:
        return Verdict.unknown("no task ever moved; if the team logs its work, map it under `events`")
    allowed = dict(_TASK_MOVES)
    if not history.latest("task.submitted"):  # This team has no such step, so reviews follow the work directly.
        allowed["in_progress"] = allowed["in_progress"] | allowed["submitted"]
    last: dict[str | None, Event] = {}
    for move in moves:
        previous = last.get(move.task)
        before, after = STATE_AFTER[previous.type] if previous else "pending", STATE_AFTER[move.type]
        if after not in allowed[before]:
            message = f"{who(move)} moved {move.task} from {before} to {after}"
            return Verdict.failed(message, *([previous] if previous else []), move)
        last[move.task] = move
    return Verdict.passed()


def _follow(history: History, machine: Machine) -> Verdict:
    moves = machine.event.find(history)
    if not moves:
        return Verdict.unknown(f"no {machine.event} event was seen; if the team logs one, map it under `events`")
    start = machine.start.lower() if machine.start else None
    edges: dict[tuple[str, str], list[_Guard]] = {}
    for edge in machine.edges:
        guard = _Guard(edge, history)
        for pair in ((source.lower(), target.lower()) for source in edge.from_ for target in edge.to):
            edges.setdefault(pair, []).append(guard)
    last: dict[str, Event] = {}
    for move in moves:
        copy = repr([move.get(name) for name in machine.by])
        previous, last[copy] = last.get(copy), move
        known = _word(previous, "to") if previous else start
        before, after = _word(move, "from") or known, _word(move, "to")
        cited = [previous, move] if previous else [move]
        if after is None:
            return Verdict.unknown("a move does not name its new state; use `fields: {to: NAME}`", move)
        if before is None or (previous is None and before == after == start):
            continue  # It only announces where the machine begins.
        if known and before not in (known, start):  # A machine may begin again, as after a crash.
            return Verdict.failed(f"{who(move)} moved from {before} to {after}, but it was in {known}", *cited)
        objections = [guard.objection(move, previous) for guard in edges.get((before, after), [])]
        if all(objections):
            why = objections[0] if objections else "the machine has no such edge"
            return Verdict.failed(f"{who(move)} moved from {before} to {after}, but {why}", *cited)
    return Verdict.passed()


class _Guard:
    def __init__(self, edge: Edge, history: History) -> None:
        self._edge = edge
        self._causes = History(edge.after.find(history) if edge.after else [])

    def objection(self, move: Event, previous: Event | None) -> str | None:
        for wanted, guards in ((True, self._edge.only), (False, self._edge.not_)):
            for name, values in guards.items():
                if (_word(move, name) in [value.lower() for value in values]) != wanted:
                    return f"its {name} was {_word(move, name) or 'not set'}"
        if self._edge.after:
            causes = (self._causes.latest(type, before=move) for type in self._causes.types)
            if not any(cause and cause.seq > (previous.seq if previous else 0) for cause in causes):
                return f"no {self._edge.after} came first"
        return None


def _word(event: Event, name: str) -> str | None:
    value = event.get(name)
    return None if value is None else str(value).lower()
