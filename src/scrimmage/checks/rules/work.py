"""Rules about who does which task, and when."""

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict, fold_tasks
from scrimmage.history.payloads.work import TaskCreated
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.history.verdict import who
from scrimmage.text.likeness import instead, lookalike
from scrimmage.text.words import listing


def missing(history: History, type: str, *fields: str) -> Verdict | None:
    """Unknown, unless there are events of this type and each has these fields."""
    events = history.of(type)
    if not events:
        return Verdict.unknown(f"no {type} event was seen; if the team logs one, map it under `events`")
    for field in fields:
        for event in events:
            if getattr(event, field) is None:
                fix = f"name the team's field with `fields: {{{field}: NAME}}`"
                return Verdict.unknown(f"a {type} event has no {field}; {fix}", event)
    return None


@rule
def dependencies_respected(history: History) -> Verdict:
    """No task starts before all that it needs are completed."""
    needs: dict[str | None, list[str]] = {}
    completed: set[str | None] = set()
    for event in history.of("task.created", "task.started", "task.completed"):
        if event.type == "task.created":
            needs.setdefault(event.task, []).extend(TaskCreated.of(event).needs or ())
        elif event.type == "task.completed":
            completed.add(event.task)
        elif waiting := [need for need in needs.get(event.task, ()) if need not in completed]:
            waiting = list(dict.fromkeys(waiting))
            late = [done for need in waiting if (done := history.latest("task.completed", task=need))]
            verb = "was" if len(waiting) == 1 else "were"
            message = f"{who(event)} started {event.task} before {listing(waiting)} {verb} completed"
            return Verdict.failed(message, event, *late)
    if unknown := missing(history, "task.started", "task"):
        return unknown
    return _without_a_graph(history, needs) or Verdict.passed()


def _without_a_graph(history: History, needs: dict[str | None, list[str]]) -> Verdict | None:
    """Whether any start could have come too early."""
    started = dict.fromkeys(str(start.task) for start in history.of("task.started"))
    if started.keys().isdisjoint(needs):
        return Verdict.unknown("nothing says what the started tasks need; declare them under `tasks`")
    created = history.of("task.created")
    if all(event.data.get("needs") is None for event in created):
        fields = dict.fromkeys(field for event in created for field in event.data)
        fix = f"name the team's field with `fields: {{needs: NAME}}`{instead('needs', fields, 'they have')}"
        return Verdict.unknown(f"no task.created event says what its task needs; {fix}", created[0])
    exercised = any(needs.get(task) for task in started)
    strangers = [task for task in started if task not in needs]
    for task in (str(task) for task, wanted in needs.items() if wanted and task not in started):
        if strangers and (not exercised or lookalike(task, strangers)):
            return Verdict.unknown(f"{task} has needs and never started{instead(task, strangers, 'the team started')}")
    return None if exercised else Verdict.passed("no task that started needs another")


@rule
def one_owner_per_task(history: History) -> Verdict:
    """No task starts while another agent holds it, or after it is completed."""
    if unknown := missing(history, "task.started", "task"):
        return unknown
    holder: dict[str | None, Event] = {}
    completed: dict[str | None, Event] = {}
    for event in history.of("task.started", "task.submitted", "task.released", "task.completed"):
        if event.type != "task.started":
            holder.pop(event.task, None)
            if event.type == "task.completed":
                completed[event.task] = event
        elif done := completed.get(event.task):
            return Verdict.failed(f"{who(event)} started {event.task} after it was completed", done, event)
        elif (held := holder.setdefault(event.task, event)) is not event:
            if held.agent is None or event.agent is None:
                return Verdict.unknown(f"{event.task} was started twice, and no agent is named", held, event)
            if held.agent != event.agent:
                return Verdict.failed(f"{event.agent} started {event.task} while {held.agent} held it", held, event)
    return Verdict.passed()


@rule
def tasks_completed(history: History) -> Verdict:
    """Every task is completed by the end."""
    last = {event.task: event for event in history.of(*STATE_AFTER) if event.task is not None}
    if not last:
        return Verdict.unknown("no task was declared or seen; declare them under `tasks`")
    # A late review does not reopen a task, but a new start does.
    progress = {event.task: event.type for event in history.of("task.started", "task.completed")}
    open_tasks = [task for task in last if progress.get(task) != "task.completed"]
    if not open_tasks:
        return Verdict.passed()
    states = fold_tasks(history.of(*STATE_AFTER))
    described = [
        f"{task} ({states[task].state.replace('_', ' ')}{f', {owner}' if (owner := states[task].owner) else ''})"
        for task in open_tasks
    ]
    return Verdict.failed(f"never completed: {listing(described)}", *(last[task] for task in open_tasks[:20]))
