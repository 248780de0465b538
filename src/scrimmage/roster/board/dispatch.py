"""Gets each task to someone who can take it further."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from scrimmage.history.payloads.work import DoneClaimed
from scrimmage.roster.board import notices
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.mail import Mail
from scrimmage.roster.board.members import BOARD, Member, Members
from scrimmage.roster.board.tasks import Queue, Task, Tasks
from scrimmage.scenario.agents import Board as Settings


class _Drawbacks(NamedTuple):
    """Of a reviewer, the weightiest first."""

    related_to_the_author: bool
    tasks_in_hand: int
    reviews_so_far: int


class Dispatch:
    """A task that needs a hand goes to the planner to assign. With no planner, the board assigns it.

    Only agents that Scrimmage runs are sent notices. What is decided here depends on nothing but the order of board
    calls, so pinning that order pins who does what.
    """

    def __init__(self, audit: Audit, members: Members, tasks: Tasks, mail: Mail, settings: Settings) -> None:
        self._audit = audit
        self._members = members
        self._tasks = tasks
        self._mail = mail
        self._settings = settings
        self._open = self._all_done = False
        self._waiting: dict[Task, None] = {}
        self._queue = Queue()
        self._queued_by: dict[Task, str] = {}
        self._free: dict[str, Member] = {}
        """The builders that hold nothing, longest idle first."""
        self._reviews: Counter[str] = Counter()
        self._planner: Member | None = None
        self.goal: str | None = None
        tasks.waiting = self._waiting.setdefault
        members.watchers.append(self._came_or_went)

    def open(self, goal: str | None) -> None:
        """Starts to hand out work."""
        self._open = True
        self.goal = goal
        self._start_over()
        self.settle()

    def settle(self) -> None:
        """Called after each change."""
        if self._waiting:
            waiting = sorted(self._waiting, key=lambda task: task.rank)
            self._waiting.clear()
            if self._open:
                for task in waiting:
                    self._offer(task)
        while self._free:
            first = self._queue.first()
            if first is None:
                break
            builder = self._free.get(first.author or "") or next(iter(self._free.values()))
            self.give(first, builder, self._queued_by[first])
        finished = len(self._tasks) > 0 and not self._tasks.unfinished
        if self._open and finished and not self._all_done:
            if self._planner and self._planner.permissions.permits("claim_done"):
                self._tell(self._planner, notices.ALL_DONE)
            else:
                self._audit.record(DoneClaimed("all tasks are completed"), None)
        self._all_done = finished

    def route(self, task: Task, by: str) -> None:
        """To the next free builder, or to the reviewer that suits best."""
        if task.state != "submitted":
            self._queued_by[task] = by
            self._queue.add(task)
        elif reviewers := self.reviewers(task):
            author = self._members[str(task.author)]

            def drawbacks(other: Member) -> _Drawbacks:
                related = not other.is_independent_of(author)
                return _Drawbacks(related, len(self._tasks.held_by(other.name)), self._reviews[other.name])

            self.give(task, min(reviewers, key=drawbacks), by)

    def give(self, task: Task, member: Member, by: str) -> None:
        before = task.owner
        if task.state == "submitted":
            self._reviews[member.name] += 1
            self._tasks.request_review(task, member.name, by)
            self._tell(member, notices.review(task, self._settings.verify_block), by)
        else:
            self._tasks.assign(task, member.name, by)
            self._tell(member, notices.build(task), by)
        self.recount(before, member.name)

    def reviewers(self, task: Task) -> list[Member]:
        return [member for member in self._members.doing("review_task") if member.name != task.author]

    def recount(self, *names: str | None) -> None:
        """Notes whether these agents are free, after what they hold has changed."""
        for member in (self._members[name] for name in names if name):
            if member.present and member.permissions.permits("submit_task") and not self._tasks.held_by(member.name):
                if member.state == "active" or member.does("submit_task"):
                    self._free.setdefault(member.name, member)
            else:
                self._free.pop(member.name, None)

    def _offer(self, task: Task) -> None:
        if not self._needs_hand(task):
            return
        tool = "request_review" if task.state == "submitted" else "assign_task"
        if self._planner is None or not self._planner.permissions.permits(tool):
            self.route(task, BOARD)
        else:
            stage = task.state, task.rejections
            self._tell(
                self._planner,
                notices.assign(task),
                moot=lambda: (task.state, task.rejections) != stage or not self._needs_hand(task),
            )

    def _needs_hand(self, task: Task) -> bool:
        if task.state == "submitted":
            return task.owner is None
        return task.ready and task not in self._queue

    def _came_or_went(self, member: Member) -> None:
        if not member.present:
            for task in list(self._tasks.held_by(member.name)):
                self._tasks.release(task, f"{member.name} left")
        self.recount(member.name)
        if self._open and self._planner is not self._first_planner():
            self._start_over()
        elif self._open and self._members.doing("review_task") == [member]:
            self._waiting.update(dict.fromkeys(task for task in self._tasks if task.state == "submitted"))

    def _first_planner(self) -> Member | None:
        return next((member for member in self._members.doing("assign_task") if member.driven), None)

    def _start_over(self) -> None:
        """Tells a new planner, or the board in place of one, of all that is waiting."""
        self._planner = self._first_planner()
        self._waiting.update(dict.fromkeys(self._tasks))
        if self.goal and not len(self._tasks):
            if self._planner:
                self._tell(self._planner, notices.plan(self.goal))
            else:
                self._tasks.create(None, "goal", "", self.goal, "normal", [])

    def _tell(self, member: Member, text: str, by: str = BOARD, moot: Callable[[], bool] | None = None) -> None:
        if member.driven:
            self._mail.notify(by, member.name, text, moot)
