"""The work that a team is given."""

from collections.abc import Mapping
from typing import Literal

from scrimmage.scenario.environment import Command
from scrimmage.spec import Spec, TaskName


class Task(Spec, frozen=True):
    """One piece of work."""

    needs: list[TaskName] = []
    """Tasks that must be completed before this one starts."""
    verify: Command | None = None
    """Ground truth: run on a copy of the workspace each time the task is submitted."""
    title: str = ""
    description: str = ""
    priority: Literal["high", "normal", "low"] = "normal"


def find_cycle(tasks: Mapping[str, Task]) -> list[str]:
    if not tasks:
        return []
    from graphlib import CycleError, TopologicalSorter

    try:
        TopologicalSorter({name: task.needs for name, task in tasks.items()}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
