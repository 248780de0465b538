"""`setup`, the services in order, and `steps`; at the end `teardown`, then the services in reverse."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from scrimmage.history import Log
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario
from scrimmage.stack.main_program import MainProgram
from scrimmage.stack.services import Services
from scrimmage.stack.steps.driver import Driver

INTERRUPTED_SECONDS = 10.0
"""What a teardown, and then each service, still gets once the user has asked to stop."""


class Stack:
    def __init__(
        self,
        scenario: Scenario,
        services: Services,
        driver: Driver,
        main: MainProgram | None,
        log: Log,
        supervisor: Supervisor,
    ) -> None:
        self._scenario = scenario
        self._services = services
        self._driver = driver
        self._main = main
        self._log = log
        self._supervisor = supervisor

    @asynccontextmanager
    async def running(
        self, before_teardown: Callable[[], Awaitable[None]], has_failed: Callable[[], bool]
    ) -> AsyncIterator[None]:
        """Whatever became of the setup and of the block, the teardown has its turn and the services are stopped."""
        self._services.watch()
        try:
            if await self._driver.drive("setup", self._scenario.setup):
                await self._services.start_all()
            yield
        finally:
            # With nothing to tear down, the wait would only give a process that was left behind time to go unseen.
            if self._scenario.setup or self._scenario.services or self._scenario.teardown:
                await before_teardown()
            if self._scenario.teardown:
                await self._tear_down(has_failed)
            if self._supervisor.ending == "interrupted":
                await self._services.stop_all(INTERRUPTED_SECONDS)
            else:
                await self._services.stop_all()

    async def take_steps(self) -> None:
        await self._driver.drive("steps", self._scenario.steps)
        if self._main and not self._scenario.has_a_typist:
            self._main.close_stdin()

    async def _tear_down(self, has_failed: Callable[[], bool]) -> None:
        if not self._scenario.teardown_on_failure and has_failed():
            self._log.warn("the teardown was left out, since the run failed")
            return
        teardown = self._supervisor.start(self._driver.tear_down(self._scenario.teardown))
        await self._supervisor.unless_aborted(asyncio.wait([teardown]))
        await asyncio.wait([teardown], timeout=INTERRUPTED_SECONDS)
        if not teardown.done():
            teardown.cancel()
            self._log.warn("the teardown was cut short by an interruption")
