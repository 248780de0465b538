"""Records the state that `expected` asks about, while the services are still up."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.stack.observation import observe, record


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    yield
    state = stage.scenario.expectations.state
    if state is None or stage.supervisor.ending in ("interrupted", "error"):
        return
    stage.drain()
    stage.log.add("observed.state")
    wanted = {entry.name for entry in state.processes if entry.wanted.max != 0}
    for type, data in await observe(stage, state):
        record(stage.log, (type, data))
        if type == "observed.processes" and data["name"] in wanted:
            for pid in data.get("pids", ()):
                stage.tree.excuse(pid)
