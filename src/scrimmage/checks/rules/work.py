"""Rules about who does which task, and when."""

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.work import TaskCompleted, TaskCreated, TaskStarted
from scrimmage.history.tasks import GIVING_UP, STATE_AFTER, Holders, TaskState, tasks, with_sole_task
from scrimmage.history.verdict import who
from scrimmage.text.likeness import instead, lookalike
from scrimmage.text.words import listing

_CITED = 20


def missing(history: History, type: str, *fields: str) -> Verdict | None:
    """Unknown, unless there are events of this type and each has these fields."""
    events = history.of(type)
    if not events:
        return Verdict.unknown(f"no {type} event was seen; if the team logs one, map it under `events`")
    for field in fields:
        for event in events:
            if getattr(event, field) is None:
                return Verdict.unknown(f"a {type} event has no {field}; {fix_for(event, field)}", event)
    return None


def fix_for(event: Event, field: str) -> str:
    """How such an event gets an `agent` or a `task`."""
    if event.source in ("stdout", "stderr", "reply"):
        return f"map it to {{type: {event.type}, {field}: NAME}}, or capture the name with (?P<{field}>...)"
    return f"name the team's field with `fields: {{{field}: NAME}}`, or give one with `set: {{{field}: NAME}}`"


@rule
def dependencies_respected(history: History) -> Verdict:
    """No task starts before all that it needs are completed."""
    needs: dict[str | None, list[str]] = {}
    completed: set[str | None] = set()
    creations = iter(TaskCreated.all(history))
    for event in history.of(TaskCreated.TYPE, TaskStarted.TYPE, TaskCompleted.TYPE):
        if event.type == TaskCreated.TYPE:
            needs.setdefault(event.task, []).extend(next(creations).needs or ())
        elif event.type == TaskCompleted.TYPE:
            completed.add(event.task)
        elif not completed.issuperset(needs.get(event.task, ())):
            waiting = [need for need in dict.fromkeys(needs[event.task]) if need not in completed]
            return _started_early(history, event, waiting)
    return missing(history, TaskStarted.TYPE, "task") or _without_a_graph(history, needs) or Verdict.passed()


def _started_early(history: History, start: Event, waiting: list[str]) -> Verdict:
    completions = [history.latest(TaskCompleted.TYPE, task=need) for need in waiting]
    verb = "was" if len(waiting) == 1 else "were"
    message = f"{who(start)} started {start.task} before {listing(waiting)} {verb} completed"
    return Verdict.failed(message, start, *filter(None, completions))


def _without_a_graph(history: History, needs: dict[str | None, list[str]]) -> Verdict | None:
    """Whether any start could have come too early."""
    started = [start.task or "" for start in history.of(TaskStarted.TYPE)]
    if needs.keys().isdisjoint(started):
        return Verdict.unknown("nothing says what the started tasks need; declare them under `tasks`")
    if all(created.needs is None for created in TaskCreated.all(history)):
        events = history.of(TaskCreated.TYPE)
        fields = dict.fromkeys(field for event in events for field in event.data)
        fix = f"name the team's field with `fields: {{needs: NAME}}`{instead('needs', fields, 'they have')}"
        return Verdict.unknown(f"no task.created event says what its task needs; {fix}", events[0])
    exercised = any(needs.get(task) for task in started)
    if strangers := list(dict.fromkeys(task for task in started if task not in needs)):
        begun = set(started)
        unstarted = [str(task) for task, wanted in needs.items() if wanted and task not in begun]
        for task in unstarted:
            if not exercised or lookalike(task, strangers):
                hint = instead(task, strangers, "the team started")
                return Verdict.unknown(f"{task} has needs and never started{hint}")
    return None if exercised else Verdict.passed("no task that started needs another")


@rule
def one_owner_per_task(history: History) -> Verdict:
    """No task starts while another agent holds it, or after it is completed."""
    if unknown := missing(history, TaskStarted.TYPE, "task"):
        return unknown
    holders = Holders()
    completed: dict[str | None, Event] = {}
    for event in history.of(TaskStarted.TYPE, *GIVING_UP):
        if event.type == TaskCompleted.TYPE:
            completed[event.task] = event
        elif event.type == TaskStarted.TYPE:
            if done := completed.get(event.task):
                return Verdict.failed(f"{who(event)} started {event.task} after it was completed", done, event)
            held = holders.first_start(event.task)
            if held and (held.agent is None or event.agent is None):
                return Verdict.unknown(f"{event.task} was started twice, and no agent is named", held, event)
            if held and held.agent != event.agent:
                return Verdict.failed(f"{event.agent} started {event.task} while {held.agent} held it", held, event)
        holders.apply(event)
    return Verdict.passed()


@rule
def tasks_completed(history: History) -> Verdict:
    """Every task is completed by the end."""
    history = with_sole_task(history)
    last = {event.task: event for event in history.of(*STATE_AFTER) if event.task is not None}
    if not last:
        return Verdict.unknown("no task was declared or seen; declare them under `tasks`")
    if all(event.type == TaskCompleted.TYPE for event in last.values()):
        return Verdict.passed()
    # A late review does not reopen a task, but a new start does.
    progress = {event.task: event.type for event in history.of(TaskStarted.TYPE, TaskCompleted.TYPE)}
    open_tasks = [task for task in last if progress.get(task) != TaskCompleted.TYPE]
    if not open_tasks:
        return Verdict.passed()
    described = [_described(tasks(history)[task]) for task in open_tasks]
    return Verdict.failed(f"never completed: {listing(described)}", *(last[task] for task in open_tasks[:_CITED]))


def _described(task: TaskState) -> str:
    standing = task.state.replace("_", " ")
    if task.owner:
        standing += f", {task.owner}"
    return f"{task.id} ({standing})"
