"""A site and a history in the test's own process."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, ExitStack
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from scrimmage.history import FORMAT, History, Log, RunFolder
from scrimmage.history.payloads.run import RunStarted
from scrimmage.sandbox.scratch import owned_prefix
from scrimmage.web import Site

T = TypeVar("T")


class Served:
    """It has a thread of its own, so that blocking and async clients can both use it."""

    async def _open(self, stack: AsyncExitStack) -> None:
        """Mounts what is served."""

    def __enter__(self) -> Self:
        self._crashes: list[BaseException] = []
        with ExitStack() as stack:
            self._log = Log(RunFolder(stack.enter_context(TemporaryDirectory(prefix=owned_prefix("kit")))))
            stack.callback(self._log.close)
            self._log.write(RunStarted(FORMAT))
            self._loop = asyncio.new_event_loop()
            stack.callback(self._loop.close)
            thread = threading.Thread(target=self._loop.run_forever, name="scrimmage", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            served = AsyncExitStack()
            stack.callback(lambda: self._await(served.aclose()))
            self._site = self._await(served.enter_async_context(Site(self._crashes.append)))
            self._await(self._open(served))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()
        if self._crashes:
            raise self._crashes[0]

    @property
    def history(self) -> History:
        """All that has happened so far."""
        return self._call(lambda: History.load(self._log.folder.path))

    def _await(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _call(self, function: Callable[[], T]) -> T:
        async def call() -> T:
            return function()

        return self._await(call())
