"""Records the processes that a team leaves behind."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.history import Log
from scrimmage.history.payloads.run import ProcessLeaked
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.descendants import command_of
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor

PATIENCE_SECONDS = 2.0


@asynccontextmanager
async def recording_leaks(tree: ProcessTree, log: Log, supervisor: Supervisor, clock: Clock) -> AsyncIterator[None]:
    """Looks for them when the block ends."""
    yield
    if supervisor.ending == "completed":  # A team that was cut short had no chance to tidy up.
        for process in await tree.leaks(clock.scaled(PATIENCE_SECONDS)):
            command = log.secrets.cut(command_of(process), 200)
            log.write(ProcessLeaked(process.pid, command))
