"""The state of each task, folded from the work events."""

from collections.abc import Iterable

from msgspec import Struct

from scrimmage.history.events import Event

STATE_AFTER = {
    "task.created": "pending",
    "task.assigned": "assigned",
    "task.started": "in_progress",
    "task.submitted": "submitted",
    "task.released": "pending",
    "review.rejected": "rejected",
    "review.approved": "approved",
    "task.completed": "completed",
}


class TaskState(Struct):
    id: str
    state: str = "pending"
    needs: list[str] = []
    owner: str | None = None
    """Who was last given it or started it, until it is released."""
    reworks: int = 0
    rejected: bool = False
    """Whether the next start is a rework."""

    def apply(self, event: Event) -> None:
        if event.type == "task.created":  # A team may announce a task that the scenario declared too.
            self.needs = list(dict.fromkeys([*self.needs, *needs_of(event)]))
            return
        self.state = STATE_AFTER[event.type]
        if event.type in ("task.assigned", "task.started"):
            self.owner = event.agent
        elif event.type == "task.released":
            self.owner = None
        if event.type == "review.rejected":
            self.rejected = True
        elif event.type == "task.started" and self.rejected:
            self.reworks, self.rejected = self.reworks + 1, False


def needs_of(created: Event) -> list[str]:
    needs = created.data.get("needs")
    return [str(need) for need in (needs if isinstance(needs, list) else [] if needs in (None, "") else [needs])]


def fold_tasks(events: Iterable[Event], tasks: dict[str, TaskState] | None = None) -> dict[str, TaskState]:
    """Every task as it stands after these events, carrying on from `tasks` if given."""
    tasks = {} if tasks is None else tasks
    for event in events:
        if event.task is not None and event.type in STATE_AFTER:
            if event.task not in tasks:
                tasks[event.task] = TaskState(event.task)
            tasks[event.task].apply(event)
    return tasks
