"""MCP over stdio. A shim is started in the server's place, and connects its pipes to this."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from hmac import compare_digest

import msgspec
from msgspec import Struct

from scrimmage.history import Log
from scrimmage.history.evidence import server_key
from scrimmage.history.payloads.improvised import ObservedLaunch
from scrimmage.outside.keys import Keys
from scrimmage.outside.mcp.channel import McpChannel
from scrimmage.outside.mcp.installation import Installation
from scrimmage.outside.mcp.servers import IMPROVISED, Servers
from scrimmage.outside.mcp.session import Session
from scrimmage.text.encoding import encode
from scrimmage.web.messages import MAX_BODY_BYTES


class _Hello(Struct):
    """A shim's first line. It connects once for the client's pipes, and once more for a real server's."""

    secret: str
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    is_found: bool = True
    """Whether the program is there."""
    is_server: bool = False
    """An MCP client was seen to start it."""
    session: int | None = None
    trouble: str | None = None
    """Why the real server cannot be started."""


class Shims:
    def __init__(
        self,
        channel: McpChannel,
        servers: Servers,
        keys: Keys,
        variables: Mapping[str, str],
        log: Log,
        crash: Callable[[BaseException], None],
        takes_any: bool,
    ) -> None:
        """A real server is given the `variables`, which its client would have kept from it.

        With `takes_any`, a server need not be declared.
        """
        self._takes_any = takes_any
        self._channel = channel
        self._servers = servers
        self._keys = keys
        self._variables = variables
        self._log = log
        self._crash = crash
        self._secret = os.urandom(12).hex()
        self._sessions: dict[int, Session] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def serving(self, listener: socket.socket, installation: Installation) -> AsyncIterator[None]:
        installation.write(listener.getsockname()[1], self._secret)
        server = await asyncio.start_server(self._connected, sock=listener, limit=MAX_BODY_BYTES)
        try:
            yield
        finally:
            server.close()
            for task in self._tasks:
                task.cancel()
            if self._tasks:
                await asyncio.wait(self._tasks)

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, msgspec.DecodeError):
                hello = msgspec.json.decode(await _first_line(reader), type=_Hello)
                if compare_digest(hello.secret.encode(), self._secret.encode()):
                    await self._welcome(hello, reader, writer)
        except Exception as error:
            self._crash(error)
        finally:
            writer.close()

    async def _welcome(self, hello: _Hello, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if hello.session is not None:
            session = self._sessions[hello.session]
            if hello.trouble:
                session.fail_to_start(hello.trouble)
            else:
                await session.hear_server(reader, writer)
            return
        server = self._server_for(hello)
        if server is None:
            writer.write(encode({"role": "step aside"}) + b"\n")
            return
        self._keys.learn_variables(hello.env)
        session = Session(*server, self._channel, self._servers, writer)
        role = "watch" if session.is_watched else "stand in"
        self._sessions[id(session)] = session
        try:
            writer.write(encode({"role": role, "session": id(session), "env": self._variables}) + b"\n")
            await session.hear_client(reader)
        finally:
            del self._sessions[id(session)]

    def _server_for(self, hello: _Hello) -> tuple[str, str | None] | None:
        """Its name, and who answers in its place. None for a program that is no server."""
        for name, server in self._servers.declared.items():
            if server.is_started_by(hello.command, hello.args):
                self._log.used.add(server_key(name))
                return name, self._servers.answerer(name)
        if not self._takes_any:
            return None
        from scrimmage.outside.improvised.launches import Launch

        launch = Launch(hello.command, hello.args, hello.cwd)
        if not (hello.is_server or launch.looks_like_a_server):
            return None
        args = [launch.subject] if launch.subject != hello.command else []
        self._log.write(ObservedLaunch(launch.name, os.path.basename(hello.command), args), source="outside")
        return launch.name, None if hello.is_found and not launch.downloads else IMPROVISED


async def _first_line(reader: asyncio.StreamReader) -> bytes:
    with suppress(ValueError):  # It is too long.
        return await reader.readline()
    return b""
