"""The team's time, which stands still while Scrimmage holds the team back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage


def team_time(stage: Stage) -> float:
    return stage.log.now() - stage.held


def most_held(stage: Stage) -> float:
    """For how long a run may be held in all. A team that polls for ever must still run into its timeout."""
    if stage.job.search or stage.scenario.order:
        return 30 + 2 * stage.scaled(stage.scenario.timeout)
    return 0


@asynccontextmanager
async def time_limit(stage: Stage, seconds: float | None) -> AsyncIterator[None]:
    """`asyncio.timeout` in the team's time."""
    if seconds is None:
        yield
        return
    deadline = team_time(stage) + seconds

    async def expire() -> None:
        while (left := deadline - team_time(stage)) > 0:
            await asyncio.sleep(left)
        scope.reschedule(0)

    async with asyncio.timeout(None) as scope:
        alarm = asyncio.create_task(expire())
        try:
            yield
        finally:
            alarm.cancel()
