"""Takes the team's connections: those that it makes to its proxy, and those that are led here unasked.

A connection's first bytes are looked at before the event loop is given it, since only they say whether TLS follows.
"""

import asyncio
import re
import socket
import ssl
from base64 import b64decode
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import lru_cache, partial
from hmac import compare_digest
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrimmage.outside.authority import Authority
from scrimmage.outside.calls import HttpCall, Origin
from scrimmage.outside.router import Router
from scrimmage.outside.variables import agent_of
from scrimmage.scenario.outside import is_loopback
from scrimmage.web import Request, Response
from scrimmage.web.connection import Connection
from scrimmage.web.messages import USUAL_PORTS

_TLS_HANDSHAKE = b"\x16"
_MOST_HEAD_BYTES = 2**16
_CREDENTIALS = re.compile(rb"^proxy-authorization: *basic +(\S+)", re.IGNORECASE | re.MULTILINE)
_ADDRESS = re.compile(r"[\d.]+:\d+")
_CONNECT = re.compile(rb"CONNECT (\S+) ")
_UNAUTHORISED = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\nproxy-authenticate: Basic realm=scrimmage\r\n"
    b"content-length: 0\r\nconnection: close\r\n\r\n"
)


class _Peer(NamedTuple):
    agent: str | None = None
    authority: str | None = None
    """The host and the port that it has connected to, if it has said so."""

    @property
    def name(self) -> str | None:
        """A client that connects to an address gives the name only in its requests."""
        return None if _ADDRESS.fullmatch(self.authority or "") else self.authority


class Proxy:
    def __init__(
        self, secret: str, authority: Authority, router: Router, crash: Callable[[BaseException], None]
    ) -> None:
        self.hosts_greeted: set[str] = set()
        """Those with which a client began TLS."""
        self._secret = secret.encode()
        self._authority = authority
        self._router = router
        self._crash = crash
        self._loop = asyncio.get_running_loop()
        self._connections: set[Connection] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    def serve_as_proxy(self, listener: socket.socket) -> None:
        """Only for clients that have the run's secret."""
        self._start(self._accept(listener, self._greet))

    def serve_as_host(self, listener: socket.socket, authority: str | None = None) -> None:
        """For clients that believe that they have reached a host: this one, or else the one that they name."""
        take = partial(self._take, peer=_Peer(authority=authority)) if authority else self._take_unasked
        self._start(self._accept(listener, take))

    async def close(self) -> None:
        tasks = [*self._tasks, *(connection.task for connection in self._connections)]
        for task in self._tasks:
            task.cancel()
        for connection in list(self._connections):
            connection.abort()
        if tasks:
            await asyncio.wait(tasks)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._crash(error)

    async def _accept(self, listener: socket.socket, take: Callable[[socket.socket], Awaitable[None]]) -> None:
        async def see_to(client: socket.socket) -> None:
            with client, suppress(OSError):
                await take(client)

        with listener:
            listener.setblocking(False)
            while True:
                with suppress(ConnectionError):
                    client, _ = await self._loop.sock_accept(listener)
                    self._start(see_to(client))

    async def _greet(self, client: socket.socket) -> None:
        head = await self._peek_head(client)
        user, _, secret = _credentials(head).partition(b":")
        connect = _CONNECT.match(head)
        if not compare_digest(secret, self._secret):
            client.recv(_MOST_HEAD_BYTES)  # Closing with it unread would reset the connection.
            client.sendall(_UNAUTHORISED)
            return
        peer = _Peer(agent_of(user.decode(errors="replace")))
        if connect:
            client.recv(len(head))
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            peer = peer._replace(authority=connect[1].decode("latin-1"))
            origin = _origin("https", peer.authority)
            if origin and self._router.leaves_alone(origin):
                await self._router.tunnel(await asyncio.open_connection(sock=client.dup()), origin)
                return
        await self._take(client, peer)

    async def _take_unasked(self, client: socket.socket) -> None:
        """A sandbox's listener is at every address, and must not pass for a server on the team's own loopback."""
        if client.family == socket.AF_UNIX or not is_loopback(client.getsockname()[0]):
            await self._take(client, _Peer())

    async def _take(self, client: socket.socket, peer: _Peer) -> None:
        scheme = "https" if (await self._peek(client)).startswith(_TLS_HANDSHAKE) else "http"
        if client.family != socket.AF_UNIX:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = _origin(scheme, peer.authority or _own_address(client))
        host = origin.host if origin else ""

        def named(name: str) -> None:
            nonlocal host
            host = name
            self.hosts_greeted.add(name.lower().rstrip("."))

        def refused(asked_for: str | None, why: str) -> None:
            self._router.trouble(asked_for or host, why)

        made = partial(Connection, partial(self._handle, peer, scheme), self._connections, refused)
        context = self._authority.context_for(host, named) if scheme == "https" else None
        try:
            await self._loop.connect_accepted_socket(made, client.dup(), ssl=context)
        except ssl.SSLError as error:
            refused(host, f"TLS failed ({error.reason}); its client must trust the certificate in SSL_CERT_FILE")

    async def _handle(self, peer: _Peer, scheme: str, request: Request) -> Response:
        request.headers.pop("proxy-authorization", None)
        request.headers.pop("proxy-connection", None)
        authority = peer.name or request.headers.get("host") or peer.authority
        if whole := re.fullmatch(r"(https?)://([^/]*)(.*)", request.path):
            scheme, authority, request.path = whole[1], whole[2], whole[3] or "/"
        origin = _origin(scheme, authority)
        if origin is None or not request.path.startswith("/"):
            return Response.error(400, "this request names no host, or no path")
        try:
            return await self._router.handle(HttpCall(origin, request), peer.agent)
        except Exception as error:
            self._crash(error)
            return Response.error(500, f"Scrimmage failed: {error!r}")

    async def _peek_head(self, client: socket.socket) -> bytes:
        """Up to the blank line. It is left for whoever reads the request."""
        while True:
            start = await self._peek(client)
            head, blank_line, _ = start.partition(b"\r\n\r\n")
            if blank_line or len(start) == _MOST_HEAD_BYTES:
                return head + blank_line
            await asyncio.sleep(0.005)  # The socket stays readable, so there is nothing to wait for.

    async def _peek(self, client: socket.socket) -> bytes:
        readable = asyncio.Event()
        self._loop.add_reader(client.fileno(), readable.set)
        try:
            await readable.wait()
        finally:
            self._loop.remove_reader(client.fileno())
        start = client.recv(_MOST_HEAD_BYTES, socket.MSG_PEEK)
        if not start:
            raise ConnectionResetError
        return start


def _credentials(head: bytes) -> bytes:
    found = _CREDENTIALS.search(head)
    try:
        return b64decode(found[1]) if found else b""
    except ValueError:
        return b""


def _own_address(client: socket.socket) -> str:
    """A client that calls a host by its address names none in TLS."""
    return client.getsockname()[0] if client.family == socket.AF_INET else "unnamed.invalid"


@lru_cache(maxsize=256)
def _origin(scheme: str, authority: str | None) -> Origin | None:
    try:
        parts = urlsplit(f"//{authority or ''}")
        port = parts.port or USUAL_PORTS[scheme]
    except ValueError:
        return None
    return Origin(scheme, parts.hostname.rstrip("."), port) if parts.hostname else None
