"""What became of each task: its state, who holds it, its reworks, and what `verify` found."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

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
    Verification,
    VerifyFailed,
    VerifyPassed,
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
REVIEWS = (ReviewApproved.TYPE, ReviewRejected.TYPE)
TAKING = (TaskAssigned.TYPE, TaskStarted.TYPE)
GIVING_UP = (TaskSubmitted.TYPE, TaskReleased.TYPE, TaskCompleted.TYPE)
# Many teams log only a task's first start, and a new submission proves a rework as well.
_RESUMING = (TaskStarted.TYPE, TaskSubmitted.TYPE)


@view
def with_sole_task(history: History) -> History:
    """If the run has only one piece of work, the history in which the events that name no task are about that."""
    work = history.of(*STATE_AFTER)
    names = {event.task for event in work}
    if None not in names or len(names) > 2 or _shows_several(work):
        return history
    sole = next(filter(None, names), "the task")
    return History((replace(e, task=sole) if e.type in STATE_AFTER else e for e in history), history._folder)


def _shows_several(work: list[Event]) -> bool:
    """Whether two things were created or completed, or two agents had work in hand or in review at once."""
    for type in (TaskCreated.TYPE, TaskCompleted.TYPE):
        if sum(event.type == type and event.source != "scenario" for event in work) > 1:
            return True
    workers: set[str] = set()
    for event in work:
        if event.type in (*REVIEWS, TaskReleased.TYPE):
            workers.clear()
        elif event.type in _RESUMING and event.agent:
            workers.add(event.agent)
        if len(workers) > 1:
            return True
    return False


class Rework(Struct, frozen=True, gc=False):
    rejection: Event
    resumption: Event
    """The first start or submission after it."""


class _ReworkFinder:
    """Finds each rework as the events are applied in order."""

    def __init__(self) -> None:
        self.rejections: dict[str | None, Event] = {}
        """By task, those that have yet to be taken up."""

    def apply(self, event: Event) -> Rework | None:
        if event.type == ReviewRejected.TYPE:
            self.rejections[event.task] = event
        elif event.type in _RESUMING and event.task in self.rejections:
            return Rework(self.rejections.pop(event.task), event)
        return None


@view
def reworks(history: History) -> dict[str | None, list[Rework]]:
    """By task. Events that name no task are taken to be about the same one."""
    if ReviewRejected.TYPE not in history.types:
        return {}
    finder = _ReworkFinder()
    found: dict[str | None, list[Rework]] = {}
    for event in history.of(ReviewRejected.TYPE, *_RESUMING):
        if rework := finder.apply(event):
            found.setdefault(event.task, []).append(rework)
    return found


@view
def verifications(history: History) -> dict[int | None, Event]:
    """The `verify.passed` or `verify.failed` of each claim that was checked, by the claim's `seq`."""
    return {Verification.of(event).claim: event for event in history.of(VerifyPassed.TYPE, VerifyFailed.TYPE)}


class TaskState(Struct):
    id: str
    state: str = "pending"
    needs: list[str] = []
    owner: str | None = None
    """Whose work it is: who last took it, until it is released. See `Holders` for who has it in hand."""
    reworks: int = 0
    rejection: Event | None = None
    """The one that has yet to be taken up."""

    def apply(self, event: Event) -> None:
        if event.type == TaskCreated.TYPE:  # A team may announce a task that the scenario declared too.
            needs = TaskCreated.of(event).needs or []
            self.needs = list(dict.fromkeys(self.needs + needs))
            return
        self.state = STATE_AFTER[event.type]
        if event.type in TAKING:
            self.owner = event.agent
        elif event.type == TaskReleased.TYPE:
            self.owner = None


@view
def tasks(history: History) -> dict[str, TaskState]:
    """Every task as it stands at the end."""
    return fold_tasks(history.of(*STATE_AFTER))


def fold_tasks(events: Iterable[Event]) -> dict[str, TaskState]:
    """Every task as it stands after these events."""
    states: dict[str, TaskState] = {}
    finder = _ReworkFinder()
    for event in events:
        if event.task is None or event.type not in STATE_AFTER:
            continue
        if event.task not in states:
            states[event.task] = TaskState(event.task)
        states[event.task].apply(event)
        if finder.apply(event):
            states[event.task].reworks += 1
    for id, task in states.items():
        task.rejection = finder.rejections.get(id)
    return states


class Holders:
    """Who holds each task, as the events are applied in order.

    An agent holds a task from when it is assigned it or starts it, until the task is given up or another takes it.
    """

    def __init__(self) -> None:
        self._taken: dict[str | None, Event] = {}
        self._held: dict[str | None, dict[str | None, Event]] = defaultdict(dict)
        self._starts: dict[str | None, list[Event]] = {}
        """Of each task, since it was last given up."""

    def apply(self, event: Event) -> str | None:
        """An event whose type is not in `TAKING` gives its task up. Returns who held the task until then."""
        task = event.task
        earlier = self._taken.pop(task, None)
        if earlier:
            del self._held[earlier.agent][task]
        if event.type in TAKING:
            self._taken[task] = self._held[event.agent][task] = event
            if event.type == TaskStarted.TYPE:
                self._starts.setdefault(task, []).append(event)
        else:
            self._starts.pop(task, None)
        return earlier.agent if earlier else None

    def held_by(self, agent: str | None) -> dict[str | None, Event]:
        """The agent's tasks, each with the event by which it last took it."""
        return self._held[agent]

    def first_start(self, task: str | None) -> Event | None:
        """Since the task was last given up. To assign it to another does not stop whoever is at work on it."""
        return self._starts[task][0] if task in self._starts else None

    def started_by(self, agent: str | None) -> list[str | None]:
        """The tasks that the agent is at work on, even if another has started them too."""
        return [task for task, starts in self._starts.items() if any(start.agent == agent for start in starts)]
