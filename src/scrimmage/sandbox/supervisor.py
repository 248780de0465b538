"""Owns a run's background tasks, and knows how the run ended."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any, Literal, Self, TypeVar

from scrimmage.errors import InternalError, UsageError

T = TypeVar("T")

Ending = Literal["completed", "failed", "timeout", "interrupted", "error"]


class Supervisor:
    def __init__(self) -> None:
        self.ending: Ending | None = None
        self.error = ""
        self.misused = False
        """Whether the error is the user's to mend, as a missing program is."""
        self._aborted = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._scope: asyncio.Timeout | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        """Ends what still runs in the background."""
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    @asynccontextmanager
    async def until_ended(self) -> AsyncIterator[None]:
        """`end` cuts the block short."""
        try:
            async with asyncio.timeout(None) as self._scope:
                yield
        except TimeoutError:
            if self.ending is None:  # Not the scope's doing, so the block let one of its own escape.
                raise
        finally:
            self._scope = None

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Runs work in the background until the run ends. If it raises, the run ends in error."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def side_by_side(self, works: Iterable[Coroutine[Any, Any, object]]) -> None:
        """Returns when all have. If this is cancelled, so are they."""
        tasks = [self.start(work) for work in works]
        try:
            if tasks:
                await asyncio.wait(tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def unless_aborted(self, work: Coroutine[Any, Any, object]) -> None:
        """For slow work during the clean-up: an interruption cuts it short, and the run is not judged."""
        task = self.start(work)
        abort = self.start(self._aborted.wait())
        await asyncio.wait([task, abort], return_when=asyncio.FIRST_COMPLETED)
        if not task.done() and self.ending != "error":
            self.ending = "interrupted"
        task.cancel()
        abort.cancel()

    def end(self, ending: Ending) -> None:
        """Ends the run now. The first ending counts. `failed` follows a `log.fail` that says why."""
        if ending in ("interrupted", "error"):
            self._aborted.set()
        if self.ending is None:
            self.ending = ending
            if self._scope:
                self._scope.reschedule(0)

    def crash(self, error: BaseException) -> None:
        """Ends the run because Scrimmage itself failed."""
        if not self.error:
            self.error = _described(error)
            self.misused = isinstance(error, UsageError)
        self.end("error")
        self.ending = "error"

    def _finished(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if task.cancelled():
            return
        if error := task.exception():
            self.crash(error)


def _described(error: BaseException) -> str:
    if isinstance(error, InternalError | UsageError):
        return str(error)
    from traceback import format_exception

    return "".join(format_exception(error)).strip()
