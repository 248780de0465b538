"""One worker's warm parents. They outlast its runs."""

import shutil
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

import psutil
from msgspec.structs import replace

from scrimmage.sandbox.scratch import Scratch
from scrimmage.warm.launch import Cold
from scrimmage.warm.lessons import Lesson, Lessons
from scrimmage.warm.marks import Marks
from scrimmage.warm.parent import Parent

_MOST_PARENTS = 2
"""Each holds a whole framework in memory."""
_MOST_TRIES = 6


class Parents:
    def __init__(self) -> None:
        self._parents: dict[str, Parent] = {}
        """By the team's key, from the one that has gone unused for longest."""

    @cached_property
    def lessons(self) -> Lessons:
        return Lessons()

    def close(self) -> None:
        for key in list(self._parents):
            self.drop(key)
        if "lessons" in vars(self):
            self.lessons.close()

    def includes(self, process: psutil.Process) -> bool:
        return any(process in parent.processes for parent in self._parents.values())

    def drop(self, key: str) -> None:
        if parent := self._parents.pop(key, None):
            parent.close()

    def ready(self, key: str, lesson: Lesson) -> Parent | None:
        parent = self._parents.get(key)
        if parent and parent.lesson is lesson and parent.processes[-1].is_running():
            self._parents[key] = self._parents.pop(key)
            return parent
        self.drop(key)
        return None

    async def start(
        self,
        key: str,
        lesson: Lesson,
        scratch: Scratch,
        marks: Marks,
        *,
        confine: Callable[[Scratch], Sequence[str]],
        own: Collection[str],
        per_run: Collection[str],
    ) -> Parent:
        """It imports in a copy of `scratch`, which no program has touched yet. `own` are the user's folders."""
        while len(self._parents) >= _MOST_PARENTS:
            self.drop(next(iter(self._parents)))
        for _ in range(_MOST_TRIES):
            stand_in = Scratch()
            stand_ins = marks.stand_ins(stand_in)
            try:
                _copy(scratch, stand_in, cwd=lesson.marks.translate(lesson.launch, stand_ins).cwd)
                parent = self._parents[key] = Parent(lesson, stand_ins, confine(stand_in))
                refusals = await parent.preload(stand_in.root, own, per_run)
            except BaseException:
                self.drop(key)
                raise
            finally:
                stand_in.remove()
            if not refusals:
                return parent
            self.drop(key)
            lesson = replace(lesson, left_out=refusals | lesson.left_out)
            self.lessons.put(key, lesson)
        raise Cold(f"too many packages cannot be imported ahead of the run, such as {next(iter(lesson.left_out))}")


def _copy(scratch: Scratch, stand_in: Scratch, cwd: str) -> None:
    def further_workspaces(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) == scratch.workspaces]

    shutil.copytree(scratch.root, stand_in.root, symlinks=True, ignore=further_workspaces)
    if Path(cwd).is_relative_to(stand_in.root):  # The setup may be what makes it.
        Path(cwd).mkdir(parents=True, exist_ok=True)
