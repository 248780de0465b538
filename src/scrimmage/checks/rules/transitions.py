"""State machines: the one that tasks follow, and those that a scenario declares."""

from msgspec.structs import replace

from scrimmage.checks.machines import Machine, follow, idle_guard
from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.work import TaskCreated, TaskSubmitted
from scrimmage.history.tasks import STATE_AFTER, with_sole_task
from scrimmage.history.verdict import who

_TASK_MOVES = {
    "pending": {"pending", "assigned", "in_progress"},
    "assigned": {"pending", "assigned", "in_progress"},
    "in_progress": {"pending", "assigned", "in_progress", "submitted", "completed"},
    "submitted": {"pending", "approved", "rejected", "completed"},
    "rejected": {"pending", "assigned", "in_progress", "approved", "rejected"},
    "approved": {"approved", "rejected", "completed"},
    "completed": set[str](),
}


@rule
def valid_transitions(history: History, machine: Machine) -> Verdict:
    """Task states, or the states of a declared machine with guards, move only along its edges."""
    if machine.machine == "refinement":
        from scrimmage.compat import refinement

        return follow(history, replace(machine, start=refinement.START, edges=refinement.EDGES))
    if not machine.edges:
        return _follow_tasks(with_sole_task(history))
    verdict = follow(history, machine)
    if verdict.outcome != "pass":
        return verdict
    return idle_guard(history, machine) or verdict


def _follow_tasks(history: History) -> Verdict:
    allowed = dict(_TASK_MOVES)
    if TaskSubmitted.TYPE not in history.types:  # This team has no such step, so reviews follow the work directly.
        allowed["in_progress"] = allowed["in_progress"] | allowed["submitted"]
    last: dict[str | None, Event] = {}
    for move in history.of(*STATE_AFTER.keys() - {TaskCreated.TYPE}):
        if move.task is None:
            continue
        previous = last.get(move.task)
        before = STATE_AFTER[previous.type] if previous else "pending"
        after = STATE_AFTER[move.type]
        if after not in allowed[before]:
            return Verdict.failed(f"{who(move)} moved {move.task} from {before} to {after}", previous or move, move)
        last[move.task] = move
    if not last:
        return Verdict.unknown("no task ever moved; if the team logs its work, map it under `events`")
    return Verdict.passed()
