"""A board for a test's own agents."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any

from scrimmage.roster.backends.interface import Backend
from scrimmage.roster.board.board import Board
from scrimmage.roster.board.http import serve
from scrimmage.roster.board.refusals import Refused
from scrimmage.roster.controller import Controller
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.agents import Board as Settings
from scrimmage.spec import read
from scrimmage.testing.served import Served

__all__ = ["LocalBoard", "Refused"]


class LocalBoard(Served):
    """A context manager. Its keywords are those of a scenario's `board`, such as `enforce=False`."""

    url: str
    """The plain JSON face. MCP is at /mcp below it."""

    def __init__(self, **settings: Any) -> None:
        self._settings = read(Settings, settings)
        self._backends: dict[str, Backend] = {}

    async def _open(self, stack: AsyncExitStack) -> None:
        self._board = Board(self._log, settings=self._settings)
        self.url = await stack.enter_async_context(serve(self._board, self._site))

    def add(self, name: str, role: str | None = None, backend: Backend | None = None) -> str:
        """Puts an agent on the team, and returns its token. One with a backend takes its turns in `run`."""
        agent = Agent(role=role, backend="builtin" if backend else None)
        token: str = self._call(lambda: self._board.registry.admit(name, agent)).token
        if backend:
            self._backends[name] = backend
        return token

    def call(self, agent: str, tool: str, /, **args: Any) -> Any:
        """One of the board's tools, as that agent; `main` may do anything. Raises `Refused`."""
        return self._await(self._board.call(agent, tool, args))

    def run(self, timeout: float = 60) -> None:
        """Wakes the backends for their mail until all are idle. What a backend's function raises is raised here."""
        self._await(self._run(timeout))

    async def _run(self, timeout: float) -> None:
        crash: asyncio.Future[None] = self._loop.create_future()

        def watched(work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
            task = asyncio.create_task(work)
            task.add_done_callback(ended)
            return task

        def ended(task: "asyncio.Task[None]") -> None:
            if not (task.cancelled() or crash.done()) and (error := task.exception()):
                crash.set_exception(error)

        controller = Controller(self._board, self._log, lambda m: self._backends[m.name], lambda: None, watched)
        try:
            await controller.start()
            self._board.dispatch.open(None)
            idle = asyncio.create_task(controller.idle())
            await asyncio.wait([idle, crash], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            if idle.cancel() and not crash.done():
                raise TimeoutError(f"the agents were still taking turns after {timeout:g} s")
        finally:
            await controller.stop()
        if crash.done():
            crash.result()
