"""`setup`, then the services in order; at the end `teardown`, then the services in reverse."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.sandbox.ports import claim_port
from scrimmage.scenario.stack import variable_for
from scrimmage.stack.services import Services
from scrimmage.stack.steps.driver import Driver

INTERRUPTED_SECONDS = 10.0
"""What a teardown, and then each service, still gets once the user has asked to stop."""


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    scenario, services, driver = stage.scenario, Services(stage), Driver.of(stage)
    stage.provide(services)
    with ExitStack() as ports:
        for variable in (f"{variable_for(name)}_PORT" for name in scenario.services):
            if variable not in scenario.env:
                stage.export({variable: str(claim_port(ports))})
        try:
            if await driver.drive("setup", scenario.setup):
                for name in scenario.services:
                    if stage.supervisor.ending is None:
                        await services.start(name)
            yield
        finally:
            stage.drain()
            for finish in stage.before_teardown:
                await finish()
            if scenario.teardown:
                teardown = stage.supervisor.start(driver.tear_down(scenario.teardown))
                await stage.supervisor.unless_aborted(asyncio.wait([teardown]))
                if not (await asyncio.wait([teardown], timeout=INTERRUPTED_SECONDS))[0]:
                    teardown.cancel()
                    stage.log.warn("the teardown was cut short by an interruption")
            await services.stop_all(INTERRUPTED_SECONDS if stage.supervisor.ending == "interrupted" else float("inf"))
