"""A request and its response."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.text.encoding import encode

MAX_BODY_BYTES = 64 * 2**20


class Request(Struct):
    method: str
    path: str
    """As sent, less the secret and `/a/NAME`."""
    query: str
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes
    port: int | None
    """The client's end of the connection."""
    closed: asyncio.Event
    """Set when the connection is gone."""
    agent: str | None = None
    """The NAME in `/a/NAME`."""

    async def hung_up(self) -> None:
        await self.closed.wait()


class Response(Struct):
    status: int = 200
    body: bytes | AsyncIterator[bytes] = b""
    headers: dict[str, str] = {}
    drop: bool = False
    """Close the socket after the body without ending the response, as a broken network does."""

    def chunked(self) -> "Response":
        async def in_one_chunk(body: bytes) -> AsyncIterator[bytes]:
            yield body

        return replace(self, body=in_one_chunk(self.body)) if isinstance(self.body, bytes) else self

    def asking_to_wait(self, seconds: float | None) -> "Response":
        """With a Retry-After, unless `seconds` is None."""
        if seconds is None:
            return self
        wait = {"retry-after": str(math.ceil(seconds)), "retry-after-ms": str(math.ceil(seconds * 1000))}
        return replace(self, headers=self.headers | wait)

    @classmethod
    def json(cls, value: Any, status: int = 200) -> "Response":
        return cls(status, encode(value), {"content-type": "application/json"})

    @classmethod
    def error(cls, status: int, message: str) -> "Response":
        return cls.json({"error": {"message": message}}, status)


Handler = Callable[[Request], Awaitable[Response]]
