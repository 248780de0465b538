"""Puts the gateway on the run's site."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    yield
