"""Joins a connection to a port on the team's own network, and looks at nothing that passes."""

import asyncio
from contextlib import suppress

from scrimmage.sandbox.network import Network

Ends = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CONNECT_SECONDS = 10
_CHUNK_BYTES = 2**16


async def tunnel(near: Ends, network: Network, host: str, port: int) -> None:
    writers = [near[1]]
    try:
        with suppress(OSError, asyncio.CancelledError):  # Nothing waits for this, so the run's end is no error.
            connection = await asyncio.to_thread(network.connect, host, port, _CONNECT_SECONDS)
            far = await asyncio.open_connection(sock=connection)
            writers.append(far[1])
            await asyncio.gather(_copy(near[0], far[1]), _copy(far[0], near[1]))
    finally:
        for writer in writers:
            writer.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while (chunk := await reader.read(_CHUNK_BYTES)) and not writer.is_closing():
        writer.write(chunk)
        await writer.drain()
    if not writer.is_closing():
        writer.write_eof()
