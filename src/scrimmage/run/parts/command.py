"""The team's own program: the scenario's `run`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    assert stage.scenario.run
    try:
        # Only steps can write to stdin. With none, a program that reads it must see its end at once.
        main = stage.spawn(stage.scenario.run, name="main", stdin=bool(stage.scenario.steps))
    except OSError as error:
        stage.log.fail("setup", f"cannot start {error.filename}: {error.strerror}", failure_type="setup")
        stage.supervisor.end("failed")
        yield
        return

    async def wait() -> None:
        await main.wait()

    stage.drivers.append(wait)
    try:
        yield
    finally:
        if main.exit_code is None:
            await stage.tree.stop(main)
