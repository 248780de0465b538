"""HTTP/1.1 on one socket.

It is written on httptools directly, not on an ASGI server, because faults need the socket itself (to drop it, and to
find the process behind it), and because such a server's import and per-request cost would be most of a short run.
"""

import asyncio
from collections import deque
from http import HTTPStatus
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from scrimmage.web.messages import Handler, Request, Response

MAX_BODY_BYTES = 64 * 2**20
MAX_HEAD_BYTES = 2**20

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Connection(asyncio.Protocol):
    def __init__(self, handler: Handler, open_connections: set["Connection"]) -> None:
        self._handler, self._open = handler, open_connections
        self._parser = HttpRequestParser(self)
        self._waiting: deque[Request] = deque()
        self._closed = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        self.on_message_begin()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        peer = transport.get_extra_info("peername")
        self._port = peer[1] if isinstance(peer, tuple) else None
        self._open.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._closed.set()
        if self.task is None:
            self._open.discard(self)

    def abort(self) -> None:
        self._transport.abort()
        if self.task:
            self.task.cancel()

    def data_received(self, data: bytes) -> None:
        self._size += len(data)
        try:
            self._parser.feed_data(data)
        except HttpParserUpgrade:
            self._refuse(426, "only plain HTTP/1.1 is served here")
        except HttpParserError as error:
            self._refuse(400, f"this is not HTTP/1.1: {error}")
        if self._size > (MAX_BODY_BYTES if self._body else MAX_HEAD_BYTES):
            self._refuse(413, f"the request is larger than {MAX_BODY_BYTES >> 20} MiB")

    def on_message_begin(self) -> None:
        self._url, self._size = b"", 0
        self._headers: dict[str, str] = {}
        self._body: list[bytes] = []

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.decode("latin-1").lower()] = value.decode("latin-1")

    def on_headers_complete(self) -> None:
        if "expect" in self._headers:
            self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def on_body(self, chunk: bytes) -> None:
        self._body.append(chunk)

    def on_message_complete(self) -> None:
        path, _, query = self._url.decode("latin-1").partition("?")
        method = self._parser.get_method().decode()
        if not self._parser.should_keep_alive():
            self._headers["connection"] = "close"
        self._waiting.append(
            Request(method, path, query, self._headers, b"".join(self._body), self._port, self._closed)
        )
        self.on_message_begin()
        if self.task is None:
            self.task = asyncio.get_running_loop().create_task(self._answer())

    async def _answer(self) -> None:
        try:
            while self._waiting:
                request = self._waiting.popleft()
                response = await self._handler(request)
                await self._send(response)
                if response.drop or request.headers.get("connection") == "close":
                    self._transport.close()
        finally:
            self.task = None
            if self._closed.is_set():
                self._open.discard(self)

    async def _send(self, response: Response) -> None:
        body = response.body
        if isinstance(body, bytes):
            self._write(_head(response, f"content-length: {len(body) + response.drop}") + body)
            return
        self._write(_head(response, "transfer-encoding: chunked"))
        async for chunk in body:
            if chunk:
                self._write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if not response.drop:
            self._write(b"0\r\n\r\n")

    def _write(self, raw: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(raw)

    def _refuse(self, status: int, message: str) -> None:
        response = Response.error(status, message)
        assert isinstance(response.body, bytes)
        self._write(_head(response, f"content-length: {len(response.body)}\r\nconnection: close") + response.body)
        self._transport.close()


def _head(response: Response, framing: str) -> bytes:
    headers = "".join([f"{name}: {value}\r\n" for name, value in response.headers.items()])
    return f"HTTP/1.1 {response.status} {_PHRASES.get(response.status, 'Error')}\r\n{headers}{framing}\r\n\r\n".encode()
