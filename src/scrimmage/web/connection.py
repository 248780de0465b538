"""HTTP/1.1 on one socket.

It is written on httptools directly, not on an ASGI server, because faults need the socket itself (to drop it, and to
find the process behind it), and because such a server's import and per-request cost would be most of a short run.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from functools import lru_cache
from http import HTTPStatus
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from scrimmage.web.messages import MAX_BODY_BYTES, NO_RESPONSE, Handler, Request, Response

MAX_HEAD_BYTES = 2**20
MAX_PIPELINED = 64

_PHRASES = {status.value: status.phrase for status in HTTPStatus}

# Once it has freed so large a block, glibc keeps that much spare. Otherwise it gives back the pages of every large
# request, and faults them in again for the next, which takes a tenth of the time.
bytes(8 * 2**20)


class Connection(asyncio.Protocol):
    task: "asyncio.Task[None]"
    """Answers the requests in order. It outlives the socket until the request in hand has been seen through."""

    def __init__(
        self,
        handler: Handler,
        open_connections: set["Connection"],
        refused: Callable[[str | None, str], None] | None = None,
    ) -> None:
        """`refused` is told the host of a request that gets no further than this, and why."""
        self._handler = handler
        self._refused = refused
        self._open = open_connections
        self._parser = HttpRequestParser(self)
        self._waiting: deque[Request] = deque()
        self._closed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._stirred = self._loop.create_future()
        self._backed_up = False
        self._begin()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        peer = transport.get_extra_info("peername")
        self._port = peer[1] if isinstance(peer, tuple) else None
        self._open.add(self)
        self.task = self._loop.create_task(self._answer())

    def connection_lost(self, error: Exception | None) -> None:
        self._closed.set()
        self._stir()

    def pause_writing(self) -> None:
        self._backed_up = True

    def resume_writing(self) -> None:
        self._backed_up = False
        self._stir()

    def abort(self) -> None:
        self._transport.abort()
        self.task.cancel()

    def data_received(self, data: bytes) -> None:
        self._size += len(data)
        try:
            self._parser.feed_data(data)
        except HttpParserUpgrade as upgrade:
            self._decline_upgrade(data[upgrade.args[0] :])
        except HttpParserError as error:
            self._escape_or_refuse(data, error)
        if self._size:  # A request is part of the way in.
            self._check_size()

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[_header_name(name)] = value.decode("latin-1")

    def on_body(self, chunk: bytes) -> None:
        self._body.append(chunk)

    def on_message_complete(self) -> None:
        parser = self._parser
        headers = self._headers
        if "upgrade" in headers and parser.should_upgrade():
            return
        path, _, query = self._url.decode("latin-1").partition("?")
        if not parser.should_keep_alive():
            headers["connection"] = "close"
        method = parser.get_method().decode()
        body = b"".join(self._body)
        self._waiting.append(Request(method, path, query, headers, body, self._port, self._closed))
        self._begin()
        self._stir()
        if len(self._waiting) == MAX_PIPELINED:
            self._transport.pause_reading()

    def _begin(self) -> None:
        self._url = b""
        self._size = 0
        self._headers: dict[str, str] = {}
        self._body: list[bytes] = []

    def _stir(self) -> None:
        if not self._stirred.done():
            self._stirred.set_result(None)

    def _check_size(self) -> None:
        declared = self._headers.get("content-length", "").strip()
        if max(self._size, int(declared[-20:]) if declared.isdecimal() else 0) > MAX_BODY_BYTES:
            self._refuse(413, f"the request is larger than {MAX_BODY_BYTES >> 20} MiB")
        elif self._size > MAX_HEAD_BYTES and not self._body:
            self._refuse(431, f"the request's headers are larger than {MAX_HEAD_BYTES >> 20} MiB")
        elif self._headers.pop("expect", None):
            self._write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _escape_or_refuse(self, data: bytes, error: HttpParserError) -> None:
        """curl sends a query's letters unescaped, and servers take them, though the parser does not."""
        line, line_end, rest = data.partition(b"\n")
        if line.isascii() or self._size != len(data):
            self._refuse(400, f"this is not HTTP/1.1: {error}")
            return
        escaped = b"".join([b"%%%02X" % byte if byte > 127 else bytes([byte]) for byte in line])
        self._feed_again(escaped + line_end + rest)

    def _decline_upgrade(self, rest: bytes) -> None:
        """Java's client offers HTTP/2 with every request. The parser stops there, so it is fed the request again."""
        protocol = self._headers.pop("upgrade", "a tunnel")
        if protocol != "h2c":
            self._refuse(426, f"only plain HTTP/1.1 is served here, not {protocol}")
            return
        headers = "".join([f"{name}: {value}\r\n" for name, value in self._headers.items()]).encode("latin-1")
        self._feed_again(b"%s %s HTTP/1.1\r\n%s\r\n%s" % (self._parser.get_method(), self._url, headers, rest))

    def _feed_again(self, request: bytes) -> None:
        self._parser = HttpRequestParser(self)
        self._begin()
        self.data_received(request)

    async def _answer(self) -> None:
        try:
            while self._waiting or not self._closed.is_set():
                if not self._waiting or (self._backed_up and not self._closed.is_set()):
                    self._stirred = self._loop.create_future()
                    await self._stirred
                    continue
                if len(self._waiting) == MAX_PIPELINED and not self._transport.is_closing():
                    self._transport.resume_reading()
                request = self._waiting.popleft()
                response = await self._handler(request)
                body = response.body
                if not isinstance(body, bytes):
                    await self._stream(response, body)
                elif response.status == NO_RESPONSE:
                    self._transport.abort()
                elif request.method == "HEAD":
                    self._write(_head_alone(response, len(body)))
                else:
                    self._write(b"%scontent-length: %d\r\n\r\n%s" % (_head(response), len(body) + response.drop, body))
                if response.drop or request.headers.get("connection") == "close":
                    self._transport.close()
                del request, response, body  # An idle connection must not hold a large body.
        finally:
            self._open.discard(self)
            self._transport.close()

    async def _stream(self, response: Response, body: AsyncIterator[bytes]) -> None:
        self._write(_head(response) + b"transfer-encoding: chunked\r\n\r\n")
        async for chunk in body:
            if chunk:
                self._write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if not response.drop:
            self._write(b"0\r\n\r\n")

    def _write(self, raw: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(raw)

    def _refuse(self, status: int, message: str) -> None:
        if self._refused:
            self._refused(self._headers.get("host"), message)
        response = Response.error(status, message)
        body = response.body
        assert isinstance(body, bytes)
        self._write(b"%scontent-length: %d\r\nconnection: close\r\n\r\n%s" % (_head(response), len(body), body))
        self._transport.close()


@lru_cache(maxsize=256)
def _header_name(raw: bytes) -> str:
    return raw.decode("latin-1").lower()


def _head(response: Response) -> bytes:
    return _spelt(response.status, *response.headers.items())


def _head_alone(response: Response, length: int) -> bytes:
    """A response that was passed on has no body, and says itself how long that would be."""
    headers = {"content-length": str(length)} | response.headers
    return _spelt(response.status, *headers.items()) + b"\r\n"


@lru_cache(maxsize=32)
def _spelt(status: int, *headers: tuple[str, str]) -> bytes:
    lines = "".join([f"{name}: {line}\r\n" for name, value in headers for line in value.splitlines() or [""]])
    return f"HTTP/1.1 {status} {_PHRASES.get(status, 'Error')}\r\n{lines}".encode()
