"""Records the processes that a team leaves behind."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.sandbox.descendants import command_of

PATIENCE_SECONDS = 2.0


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    yield
    if stage.supervisor.ending == "completed":  # A team that was cut short had no chance to tidy up.
        # What Scrimmage started and still has running, such as a `verify`, is for Scrimmage to end.
        for process in await stage.tree.leaks(stage.clock.scaled(PATIENCE_SECONDS), ours=lambda process: True):
            command = stage.log.secrets.cut(command_of(process), 200)
            stage.log.add("process.leaked", {"pid": process.pid, "command": command})
