"""The team's time, which stands still while Scrimmage holds the team back."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager


class Clock:
    def __init__(self, now: Callable[[], float], scale: float = 1.0, most_held: float = 0) -> None:
        self.now = now
        """Real seconds since the run started."""
        self.scale = scale
        """Multiplies every timeout."""
        self.most_held = most_held
        """For how long exchanges may be held in all. A team that polls for ever must still run into its timeout."""
        self.held = 0.0
        """Seconds for which Scrimmage held the team back on purpose. They count against no time limit."""
        self.timeout_from = 0.0
        """The team's time from which the run's timeout counts."""

    @property
    def held_enough(self) -> bool:
        return self.held >= self.most_held

    def scaled(self, seconds: float) -> float:
        return seconds * self.scale

    def team_time(self) -> float:
        return self.now() - self.held

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """For Scrimmage's own work before the team starts."""
        started = self.now()
        yield
        self.held += self.now() - started

    async def sleep_until(self, team_time: float) -> None:
        while (left := team_time - self.team_time()) > 0:
            await asyncio.sleep(left)

    @asynccontextmanager
    async def time_limit(self, seconds: float | None) -> AsyncIterator[None]:
        """`asyncio.timeout` in the team's time."""
        if seconds is None:
            yield
            return
        deadline = self.team_time() + seconds

        async def expire() -> None:
            await self.sleep_until(deadline)
            scope.reschedule(0)

        async with asyncio.timeout(None) as scope:
            alarm = asyncio.create_task(expire())
            try:
                yield
            finally:
                alarm.cancel()
