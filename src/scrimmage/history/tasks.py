"""The state of each task, and who holds it, folded from the work events."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.payloads.work import (
    ReviewApproved,
    ReviewRejected,
    TaskAssigned,
    TaskCompleted,
    TaskCreated,
    TaskReleased,
    TaskStarted,
    TaskSubmitted,
)

STATE_AFTER = {
    TaskCreated.TYPE: "pending",
    TaskAssigned.TYPE: "assigned",
    TaskStarted.TYPE: "in_progress",
    TaskSubmitted.TYPE: "submitted",
    TaskReleased.TYPE: "pending",
    ReviewRejected.TYPE: "rejected",
    ReviewApproved.TYPE: "approved",
    TaskCompleted.TYPE: "completed",
}
TAKING = (TaskAssigned.TYPE, TaskStarted.TYPE)
GIVING_UP = (TaskSubmitted.TYPE, TaskReleased.TYPE, TaskCompleted.TYPE)
# Many teams log only a task's first start, and a new submission proves a rework as well.
_RESUMING = (TaskStarted.TYPE, TaskSubmitted.TYPE)


class Rework(Struct, frozen=True, gc=False):
    rejection: Event
    resumption: Event
    """The first start or submission after it."""


class TaskState(Struct, gc=False):
    id: str
    state: str = "pending"
    needs: list[str] = []
    owner: str | None = None
    """Whose work it is: who last took it, until it is released. See `Holders` for who has it in hand."""
    rework_cycles: tuple[Rework, ...] = ()
    rejection: Event | None = None
    """The one that has not been taken up yet."""

    @property
    def reworks(self) -> int:
        return len(self.rework_cycles)

    def declare(self, created: TaskCreated) -> None:
        """A team may announce a task that the scenario declared too."""
        if created.needs:
            self.needs = list(dict.fromkeys([*self.needs, *created.needs]))

    def move(self, event: Event) -> None:
        type = event.type
        self.state = STATE_AFTER[type]
        if type in TAKING:
            self.owner = event.agent
        elif type == TaskReleased.TYPE:
            self.owner = None
        elif type == ReviewRejected.TYPE:
            self.rejection = event
        if self.rejection and type in _RESUMING:
            self.rework_cycles += (Rework(self.rejection, event),)
            self.rejection = None


@view
def tasks(history: History) -> dict[str, TaskState]:
    """Every task as it stands at the end."""
    return fold_tasks(history.of(*STATE_AFTER))


def fold_tasks(events: Iterable[Event], tasks: dict[str, TaskState] | None = None) -> dict[str, TaskState]:
    """Every task as it stands after these events, carrying on from `tasks` if given."""
    if tasks is None:
        tasks = {}
    for event in events:
        if event.task is None or event.type not in STATE_AFTER:
            continue
        if event.task not in tasks:
            tasks[event.task] = TaskState(event.task)
        if event.type == TaskCreated.TYPE:
            tasks[event.task].declare(TaskCreated.of(event))
        else:
            tasks[event.task].move(event)
    return tasks


class Holders:
    """Who holds each task, as the events are applied in order.

    An agent holds a task from when it is assigned it or starts it, until the task is given up or another takes it.
    """

    def __init__(self) -> None:
        self._taken: dict[str, Event] = {}
        self._held: dict[str | None, dict[str, Event]] = defaultdict(dict)
        self._first_start: dict[str | None, Event] = {}

    def apply(self, event: Event) -> None:
        """Takes an event of a type in `TAKING` or `GIVING_UP`."""
        task = event.task
        if not task:
            return
        earlier = self._taken.pop(task, None)
        if earlier:
            del self._held[earlier.agent][task]
        if event.type in GIVING_UP:
            self._first_start.pop(task, None)
            return
        self._taken[task] = self._held[event.agent][task] = event
        if event.type == TaskStarted.TYPE:
            self._first_start.setdefault(task, event)

    def held_by(self, agent: str | None) -> dict[str, Event]:
        """The agent's tasks, each with the event by which it last took it."""
        return self._held[agent]

    def first_start(self, task: str | None) -> Event | None:
        """Since the task was last given up. To assign it to another does not stop whoever is at work on it."""
        return self._first_start.get(task)
