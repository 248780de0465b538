"""The parts of the team's boundary."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

from scrimmage.run.stage import Stage


@asynccontextmanager
async def open_boundary(stage: Stage, *provided: object) -> AsyncIterator[Any]:
    """Gives the board, if there is one."""
    scenario = stage.scenario
    for thing in provided:
        stage.provide(thing)
    needed = {
        "gateway": True,
        "faults": scenario.faults,
        "turnstile": scenario.order or stage.job.search,
        "board": scenario.roster or scenario.board,
    }
    async with AsyncExitStack() as parts:
        for name in filter(needed.get, needed):
            board = await parts.enter_async_context(import_module(f"{__name__}.{name}").attach(stage))
        yield board
