"""The task graph, and the moves that a task can make."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from typing import Any, Literal

from msgspec import Struct

from scrimmage.history.payloads.board import ReviewRequested
from scrimmage.history.payloads.work import (
    TaskAssigned,
    TaskCompleted,
    TaskCreated,
    TaskReleased,
    TaskStarted,
    TaskSubmitted,
)
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.refusals import Refused, no_such
from scrimmage.scenario.tasks import Task as Declared

Priority = Literal["high", "normal", "low"]
State = Literal["pending", "assigned", "in_progress", "submitted", "rejected", "completed"]

_RANK = {"high": 0, "normal": 1, "low": 2}


class Task(Struct, eq=False):
    id: str
    number: int
    title: str
    description: str
    priority: Priority
    needs: list[str]
    unmet: dict[str, None]
    """The needs that are not completed yet."""
    state: State = "pending"
    owner: str | None = None
    """Who holds it to build, or was asked to review it."""
    author: str | None = None
    summary: str = ""
    feedback: str | None = None
    reworks: int = 0
    rejections: int = 0

    @property
    def ready(self) -> bool:
        """Whether it waits for nothing but a builder."""
        return self.state in ("pending", "rejected") and not self.unmet

    @property
    def rank(self) -> tuple[int, int]:
        return _RANK[self.priority], self.number

    def view(self) -> dict[str, Any]:
        shown = ("id", "title", "description", "priority", "state", "needs", "owner", "author", "summary", "feedback")
        return {key: getattr(self, key) for key in shown if getattr(self, key)} | {"ready": self.ready}


class Queue:
    """Ready tasks, the most urgent and then the oldest first. One that has moved on is dropped when it comes up."""

    def __init__(self) -> None:
        self._heap: list[tuple[tuple[int, int], Task]] = []
        self._inside: set[Task] = set()

    def __contains__(self, task: Task) -> bool:
        return task in self._inside

    def add(self, task: Task) -> None:
        if task not in self._inside:
            self._inside.add(task)
            heappush(self._heap, (task.rank, task))

    def first(self) -> Task | None:
        while self._heap and not self._heap[0][1].ready:
            self._inside.remove(heappop(self._heap)[1])
        return self._heap[0][1] if self._heap else None


class Tasks:
    """Keeps the books. Whether a move is allowed, and who should make it, is decided by its callers."""

    def __init__(self, audit: Audit, declared: Mapping[str, Declared]) -> None:
        self._audit = audit
        self._tasks: dict[str, Task] = {}
        self._dependents: dict[str, list[Task]] = defaultdict(list)
        self._held: dict[str, dict[Task, None]] = defaultdict(dict)
        self.ready = Queue()
        self.unfinished = 0
        self.waiting: Callable[[Task], None] = lambda task: None
        """Told of each task that has come to need a builder or a reviewer."""
        for id, task in declared.items():
            self._add(id, task.title, task.description, task.priority, task.needs)

    def __iter__(self) -> Iterator[Task]:
        return iter(self._tasks.values())

    def __len__(self) -> int:
        return len(self._tasks)

    def __contains__(self, id: str) -> bool:
        return id in self._tasks

    def __getitem__(self, id: str) -> Task:
        if id not in self._tasks:
            raise no_such("task", id, self._tasks)
        return self._tasks[id]

    def held_by(self, agent: str) -> dict[Task, None]:
        return self._held[agent]

    def create(self, agent: str | None, id: str, title: str, text: str, priority: Priority, needs: list[str]) -> Task:
        """A task can need only older ones, so no cycle can form."""
        if id in self._tasks:
            raise Refused(f'there is a task called "{id}" already', task=id)
        needs = [self[need].id for need in dict.fromkeys(needs)]
        self._audit.record(TaskCreated(needs, title=title, description=text, priority=priority), agent, id)
        return self._add(id, title, text, priority, needs)

    def assign(self, task: Task, agent: str, by: str) -> None:
        self._move(task, "assigned", agent)
        self._audit.record(TaskAssigned(by), agent, task.id)

    def start(self, task: Task, agent: str) -> None:
        task.reworks = task.rejections
        self._move(task, "in_progress", agent)
        self._audit.record(TaskStarted(), agent, task.id)

    def submit(self, task: Task, agent: str, summary: str) -> None:
        task.author = agent
        task.summary = summary
        self._move(task, "submitted", None)
        self._audit.record(TaskSubmitted(summary), agent, task.id)

    def request_review(self, task: Task, reviewer: str, by: str) -> None:
        self._move(task, "submitted", reviewer)
        self._audit.record(ReviewRequested(by), reviewer, task.id)

    def reject(self, task: Task, feedback: str) -> None:
        task.feedback = feedback
        task.rejections += 1
        self._move(task, "rejected", None)
        self._unblocked(task)

    def complete(self, task: Task) -> None:
        self._move(task, "completed", None)
        self._audit.record(TaskCompleted(), task.author, task.id)
        freed = [other for other in self._dependents[task.id] if task.id in other.unmet]
        for other in freed:
            del other.unmet[task.id]
        for other in freed:
            self._unblocked(other)

    def release(self, task: Task, reason: str) -> None:
        """Takes it from its builder or its reviewer."""
        if task.state == "submitted":
            self._move(task, "submitted", None)
            self.waiting(task)
        else:
            self._audit.record(TaskReleased(reason), task.owner, task.id)
            self._move(task, "pending", None)
            self._unblocked(task)

    def _add(self, id: str, title: str, description: str, priority: Priority, needs: list[str]) -> Task:
        unmet = dict.fromkeys(need for need in needs if need not in self or self[need].state != "completed")
        task = self._tasks[id] = Task(id, len(self._tasks), title, description, priority, needs, unmet)
        for need in unmet:
            self._dependents[need].append(task)
        self.unfinished += 1
        self._unblocked(task)
        return task

    def _move(self, task: Task, state: State, owner: str | None) -> None:
        if task.owner:
            del self._held[task.owner][task]
        if owner:
            self._held[owner][task] = None
        if task.state == "completed":  # A board that does not enforce its rules lets it be taken up again.
            self.unfinished += 1
        if state == "completed":
            self.unfinished -= 1
        task.state = state
        task.owner = owner

    def _unblocked(self, task: Task) -> None:
        if task.ready:
            self.ready.add(task)
            self.waiting(task)
