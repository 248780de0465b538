"""One run's address: a free loopback port, a secret, and the handlers behind it."""

import asyncio
import os
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

from scrimmage.web.messages import Handler, Request, Response

if TYPE_CHECKING:
    from scrimmage.web.connection import Connection

_MAX_STRAYS = 10


class Site:
    """Serves `/SECRET[/a/NAME]/PATH`. Without the secret, other processes on the machine get only dummy credentials."""

    def __init__(self, crashed: Callable[[Exception], None], port: int = 0) -> None:
        self._crashed = crashed
        self._routes: list[tuple[str, Handler]] = []
        self._connections: set[Connection] = set()
        self._prefix = f"/{os.urandom(12).hex()}"
        self._listener = socket.create_server(("127.0.0.1", port), backlog=1024)
        self.port: int = self._listener.getsockname()[1]
        self.turned_away: list[str] = []
        """The paths of the first POSTs that lacked the secret."""
        self.url = f"http://127.0.0.1:{self.port}{self._prefix}"

    def mount(self, prefix: str, handler: Handler) -> None:
        """The longest prefix that a path starts with gets the request. A later handler takes an earlier one's place."""
        self._routes = sorted((dict(self._routes) | {prefix: handler}).items(), key=lambda route: -len(route[0]))

    def connection(self) -> "Connection":
        """A protocol for a connection that was accepted elsewhere."""
        from scrimmage.web.connection import Connection  # Many runs are never called.

        return Connection(self._route, self._connections)

    async def __aenter__(self) -> Self:
        self._server = await asyncio.get_running_loop().create_server(
            self.connection, sock=self._listener, backlog=1024
        )
        return self

    async def __aexit__(self, *error: object) -> None:
        self._server.close()
        tasks = [connection.task for connection in self._connections]
        for connection in list(self._connections):
            connection.abort()
        if tasks:
            await asyncio.wait(tasks)

    async def _route(self, request: Request) -> Response:
        if not request.path.startswith(self._prefix):
            # Node drops the path on its way to the dummy token. No GET under /credentials/ goes any further.
            if request.method == "GET" and request.path.startswith("/computeMetadata/"):
                request.path = f"{self._prefix}/credentials/google{request.path}"
                return await self._route(request)
            if request.method == "POST" and len(self.turned_away) < _MAX_STRAYS:
                self.turned_away.append(request.path)
            return Response.error(401, "this URL lacks the run's secret; start it with $SCRIMMAGE_URL")
        path = request.path[len(self._prefix) :]
        if path.startswith("/a/"):
            name, _, rest = path[3:].partition("/")
            request.agent = unquote(name)
            path = f"/{rest}"
        request.path = path = path or "/"
        if refusal := request.unzip():
            return refusal
        for prefix, handler in self._routes:
            if path.startswith(prefix):
                try:
                    return await handler(request)
                except Exception as error:
                    self._crashed(error)
                    return Response.error(500, f"Scrimmage failed: {error!r}")
        return Response.error(404, f"nothing is served at {path}")
