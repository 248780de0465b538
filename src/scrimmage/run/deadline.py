"""Ends a run that takes too long."""

import asyncio

from scrimmage.history import Log
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario


async def time_out(scenario: Scenario, set_up: asyncio.Event, log: Log, supervisor: Supervisor, clock: Clock) -> None:
    if scenario.setup_timeout:
        limit = clock.scaled(scenario.setup_timeout)
        try:
            async with clock.time_limit(limit):
                await set_up.wait()
        except TimeoutError:
            if supervisor.ending is None:
                message = f"the setup did not end within {limit:g} s"
                log.write(ObservedFailure("setup", message, [], failure_type="setup"))
                supervisor.end("failed")
            return
        clock.timeout_from = clock.team_time()
    await clock.sleep_until(clock.timeout_from + clock.scaled(scenario.timeout))
    supervisor.end("timeout")
