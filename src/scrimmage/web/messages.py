"""A request and its response."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.text.encoding import encode

MAX_BODY_BYTES = 64 * 2**20
MAX_RESPONSE_BYTES = 256 * 2**20
"""Of an outside call, which may be a download."""
USUAL_PORTS = {"http": 80, "https": 443}
_PER_HOP = {"connection", "content-length", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
NOT_SENT = _PER_HOP | {"expect", "accept-encoding"}
NOT_RETURNED = _PER_HOP | {"content-encoding", "alt-svc"}
"""The headers that are not passed on to a real server, and back."""
NO_WAIT = 0.01
"""A Retry-After that asks for none. SDKs ignore 0, so this is 0 in whole seconds and 10 in milliseconds."""
NO_RESPONSE = 0
"""In place of a status: with `drop`, the socket is closed before a byte is sent."""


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
    origin: str | None = None
    """The scheme and the host that it was meant for, if it was taken off its way there."""

    async def hung_up(self) -> None:
        await self.closed.wait()

    def unzip(self) -> "Response | None":
        """If its body is in gzip. Returns the refusal of one that cannot be unpacked."""
        if self.headers.get("content-encoding") != "gzip":
            return None
        import zlib

        try:
            self.body = zlib.decompressobj(wbits=31).decompress(self.body, MAX_BODY_BYTES + 1)
        except zlib.error as error:
            return Response.error(400, f"the body is not gzip: {error}")
        del self.headers["content-encoding"]
        too_large = len(self.body) > MAX_BODY_BYTES
        return Response.error(413, f"the request is larger than {MAX_BODY_BYTES >> 20} MiB") if too_large else None


class Response(Struct):
    status: int = 200
    body: bytes | AsyncIterator[bytes] = b""
    headers: dict[str, str] = {}
    """A value of several lines is sent as so many headers."""
    drop: bool = False
    """Close the socket after the body without ending the response, as a broken network does."""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def chunked(self) -> "Response":
        async def in_one_chunk(body: bytes) -> AsyncIterator[bytes]:
            yield body

        return replace(self, body=in_one_chunk(self.body)) if isinstance(self.body, bytes) else self

    def asking_to_wait(self, seconds: float | None) -> "Response":
        """With a Retry-After, unless `seconds` is None."""
        if seconds is None:
            return self
        whole = math.ceil(seconds) if seconds > NO_WAIT else 0
        wait = {"retry-after": str(whole), "retry-after-ms": str(math.ceil(seconds * 1000))}
        return replace(self, headers=self.headers | wait)

    @classmethod
    def json(cls, value: Any, status: int = 200) -> "Response":
        return cls(status, encode(value), {"content-type": "application/json"})

    @classmethod
    def error(cls, status: int, message: str) -> "Response":
        return cls.json({"error": {"message": message}}, status)


class Unreachable(Exception):
    """No response came from a server."""


async def gathered(response: Response) -> Response:
    if not isinstance(response.body, bytes):
        response.body = b"".join([chunk async for chunk in response.body])
    return response


Handler = Callable[[Request], Awaitable[Response]]
