"""Slow work on files, kept off the event loop so that the gateway goes on answering."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[..., T], *arguments: object) -> T:
    """If this is cancelled it still waits for the thread, which must not write in a folder that is being removed."""
    thread = asyncio.get_running_loop().run_in_executor(None, work, *arguments)
    try:
        return await asyncio.shield(thread)
    finally:
        await asyncio.wait([thread])
