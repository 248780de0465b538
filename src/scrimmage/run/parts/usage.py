"""Measures the time, memory and CPU of all the run's processes together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.sandbox.meter import Meter


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    meter = Meter(stage.tree.alive)

    async def sample() -> None:
        while True:
            await asyncio.sleep(meter.pause)
            meter.sample()

    sampling = stage.supervisor.start(sample())
    try:
        yield
    finally:
        sampling.cancel()
        stage.log.add("observed.usage", meter.finish())
