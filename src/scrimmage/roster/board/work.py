"""The tools that move tasks, and when each is refused."""

from itertools import count
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from scrimmage.history.payloads.work import DoneClaimed, ReviewApproved, ReviewRejected
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.dispatch import Dispatch
from scrimmage.roster.board.members import Member, Members
from scrimmage.roster.board.refusals import Refused
from scrimmage.roster.board.tasks import Priority, State, Task, Tasks
from scrimmage.scenario.agents import Board as Settings

_MOST_TOLD = 5


class VerifyBlock(Struct, forbid_unknown_fields=True):
    """How the work was checked."""

    scope: str = ""
    change_summary: str = ""
    expected_behavior: str = ""
    steps_to_reproduce: str = ""
    evidence: str = ""
    risks: str = ""


class Work:
    def __init__(self, audit: Audit, members: Members, tasks: Tasks, dispatch: Dispatch, settings: Settings):
        self._audit = audit
        self._members = members
        self._tasks = tasks
        self._dispatch = dispatch
        self._settings = settings
        self.done = False

    def create_task(
        self,
        agent: str,
        task_id: str = "",
        title: str = "",
        description: str = "",
        needs: list[str] = [],  # noqa: B006 (it is never changed)
        priority: Priority = "normal",
    ) -> dict[str, Any]:
        """Add a task. `needs` lists the ids of existing tasks that must be completed first."""
        if not (task_id or title or description):
            raise Refused("a task needs a task_id, a title or a description", "invalid")
        if not task_id.isprintable() or task_id != task_id.strip():
            raise Refused("a task's id is one line, with no space at either end", "invalid")
        numbered = (f"task-{number}" for number in count(len(self._tasks) + 1))
        task_id = task_id or next(id for id in numbered if id not in self._tasks)
        return self._tasks.create(agent, task_id, title, description, priority, needs).view()

    def list_tasks(self, agent: str, state: State | None = None) -> dict[str, Any]:
        """Every task, or those in one state."""
        return {"tasks": [task.view() for task in self._tasks if state in (None, task.state)]}

    def assign_task(self, agent: str, task_id: str, to: str | None = None) -> dict[str, Any]:
        """Give a ready task to a builder. Without `to`, it goes to the next one that is idle."""
        task = self._tasks[task_id]
        if task.state == "submitted" or (to is None and not task.ready):
            raise Refused(_obstacle(task), task=task.id)
        builder = self._taker(task, to, "submit_task")
        if task.state in ("in_progress", "completed") or task.unmet:
            self._audit.forbid(_obstacle(task), task.id)
        return self._hand_over(task, builder, agent)

    def request_review(self, agent: str, task_id: str, to: str | None = None) -> dict[str, Any]:
        """Give a submitted task to a reviewer. Without `to`, the board picks one."""
        task = self._tasks[task_id]
        if task.state != "submitted" or (to is None and task.owner):
            raise Refused(_obstacle(task), task=task.id)
        reviewer = self._taker(task, to, "review_task")
        if to == task.author:
            self._audit.forbid(f"{to} cannot review its own work on {task.id}", task.id)
        return self._hand_over(task, reviewer, agent)

    def claim_task(self, agent: str, task_id: str = "") -> dict[str, Any]:
        """Start work on a task. Without `task_id`: one assigned to you, or else the most urgent that is ready."""
        mine = (task for task in self._tasks.held_by(agent) if task.state == "assigned")
        task = self._tasks[task_id] if task_id else next(mine, None) or self._tasks.ready.first()
        if task is None:
            return {"id": None, "unfinished": self._tasks.unfinished}
        if (task.state, task.owner) == ("in_progress", agent):  # A retry whose first answer was lost.
            return task.view()
        if task.unmet or not (task.ready or (task.state, task.owner) == ("assigned", agent)):
            self._audit.forbid(_obstacle(task), task.id)
        before = task.owner
        self._tasks.start(task, agent)
        self._dispatch.recount(before, agent)
        return task.view()

    def submit_task(self, agent: str, task_id: str, summary: str = "") -> dict[str, Any]:
        """Hand in a task that you claimed. It goes to review, or is completed if the team has no reviewer."""
        task = self._tasks[task_id]
        if (task.state, task.owner) != ("in_progress", agent):
            hint = "call claim_task first" if task.ready or task.owner == agent else _obstacle(task)
            self._audit.forbid(f"{agent} is not working on {task.id}: {hint}", task.id)
        before = task.owner
        self._tasks.submit(task, agent, summary)
        if self._needs_review(agent):
            self._tasks.waiting(task)
        else:
            self._tasks.complete(task)
        self._dispatch.recount(before, agent)
        return {"id": task.id, "state": task.state}

    def release_task(self, agent: str, task_id: str, reason: str = "") -> dict[str, Any]:
        """Give back a task that you cannot finish."""
        task = self._tasks[task_id]
        if task.owner != agent:
            raise Refused(f"{agent} does not hold {task.id}", task=task.id)
        self._tasks.release(task, reason)
        self._dispatch.recount(agent)
        return {"id": task.id, "state": task.state}

    def review_task(
        self,
        agent: str,
        task_id: str,
        verdict: Literal["approve", "reject"],
        feedback: str = "",
        score: float | None = None,
        verify: VerifyBlock | None = None,
    ) -> dict[str, Any]:
        """Approve a submitted task, which completes it, or reject it with feedback, which sends it back for rework."""
        task = self._tasks[task_id]
        if task.state != "submitted":
            raise Refused(f"{task.id} is {_spoken(task)}, so there is nothing to review", task=task.id)
        if verdict == "reject" and not feedback.strip():
            raise Refused("a rejection needs feedback that says what to change", "invalid", task.id)
        if agent == task.author:
            self._audit.forbid(f"{agent} cannot review its own work on {task.id}", task.id)
        block = asdict(verify or VerifyBlock())
        missing = [field for field, text in block.items() if not text.strip()]
        if missing and self._settings.verify_block:
            self._audit.forbid(f"the review's VERIFY block lacks {', '.join(missing)}", task.id, "invalid")
        before = task.owner
        stored_block = block if verify else None
        if verdict == "approve":
            self._audit.record(ReviewApproved(feedback, score, stored_block), agent, task.id)
            self._tasks.complete(task)
        else:
            self._audit.record(ReviewRejected(feedback, score, stored_block), agent, task.id)
            self._tasks.reject(task, feedback)
        self._dispatch.recount(before)
        return {"id": task.id, "state": task.state}

    def claim_done(self, agent: str, summary: str = "") -> dict[str, Any]:
        """Declare that the team's goal is met."""
        if self._tasks.unfinished:
            self._audit.forbid(f"work is left: {self.left()}")
        self.done = True
        self._audit.record(DoneClaimed(summary), agent)
        return {"done": True}

    def left(self) -> str:
        """The unfinished tasks in words, those that hold up the others first."""
        left = sorted((task for task in self._tasks if task.state != "completed"), key=lambda task: bool(task.unmet))
        told = [_obstacle(task) for task in left[:_MOST_TOLD]]
        if len(left) > _MOST_TOLD:
            told.append(f"and {len(left) - _MOST_TOLD} more")
        return "; ".join(told)

    def _taker(self, task: Task, name: str | None, job: str) -> Member | None:
        if name is None:
            return None
        member = self._members[name]
        if not member.present:
            raise Refused(f"{name} is not on the team", task=task.id)
        if not member.permissions.permits(job):
            self._audit.forbid(f"{name} may not call {job}, so it cannot take {task.id}", task.id)
        return member

    def _hand_over(self, task: Task, taker: Member | None, by: str) -> dict[str, Any]:
        if taker is None:
            self._dispatch.route(task, by)
        elif taker.name != task.owner:
            self._dispatch.give(task, taker, by)
        return {"id": task.id, "accepted": True}

    def _needs_review(self, author: str) -> bool:
        """A reviewer that has left still counts, so that losing it cannot wave work through."""
        if self._settings.review is not None:
            return self._settings.review
        return any(name != author for name in self._members.reviewers)


def _spoken(task: Task) -> str:
    return task.state.replace("_", " ")


def _obstacle(task: Task) -> str:
    if task.unmet:
        return f"{task.id} needs {', '.join(task.unmet)} first"
    status = "awaits review" if task.state == "submitted" else f"is {_spoken(task)}"
    if not task.owner:
        return f"{task.id} {status}"
    preposition = {"submitted": "by", "assigned": "to"}.get(task.state, "with")
    return f"{task.id} {status} {preposition} {task.owner}"
