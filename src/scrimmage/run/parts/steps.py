"""Drives the team through the scenario's `steps`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from scrimmage.run.stage import Stage
from scrimmage.stack.steps.commands import main_process
from scrimmage.stack.steps.driver import Driver


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    driver = Driver.of(stage)

    async def drive() -> None:
        await driver.drive("steps", stage.scenario.steps)
        if (main := main_process(stage)) and main.stdin:
            with suppress(OSError):
                main.stdin.close()

    stage.drivers.append(drive)
    yield
