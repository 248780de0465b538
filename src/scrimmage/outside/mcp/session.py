"""One client's talk with one server over stdio: a message a line, in both directions."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.mcp_exchange import McpExchange
from scrimmage.models.source import Unanswerable
from scrimmage.outside.hosts import CHECK
from scrimmage.outside.mcp.channel import McpChannel
from scrimmage.outside.mcp.servers import Servers
from scrimmage.text.encoding import encode
from scrimmage.web import Request
from scrimmage.web.messages import MAX_BODY_BYTES, gathered
from scrimmage.wire.mcp import NO_MESSAGE, Json, Message
from scrimmage.wire.reading import MALFORMED, parse


class Session:
    def __init__(
        self, name: str, answerer: str | None, channel: McpChannel, servers: Servers, client: asyncio.StreamWriter
    ) -> None:
        """With no `answerer`, the real server is watched."""
        self._name = name
        self._channel = channel
        self._servers = servers
        self._client = client
        self._answerer = answerer
        self._server: asyncio.Future[asyncio.StreamWriter] = asyncio.get_running_loop().create_future()
        self._is_wound_up = False
        self._server_gone = asyncio.Event()
        self._awaited: dict[object, tuple[Message, asyncio.Future[Json] | None]] = {}
        """The requests that the real server has, by id. The reply to a tool's call goes to its future."""
        self._calls: dict[object, asyncio.Event] = {}
        """The calls of tools that are under way, by id. Each event is set when the client gives up."""
        self._passed_on: set[object] = set()
        """Those of them that went to the real server, even if it has just answered."""

    @property
    def is_watched(self) -> bool:
        return self._answerer is None

    async def hear_client(self, reader: asyncio.StreamReader) -> None:
        """Returns when the client has closed its end, and has been sent all that it is owed."""
        is_first = True
        async with asyncio.TaskGroup() as calls:
            async for line in self._lines(reader):
                message = Message.read(line) or NO_MESSAGE
                if is_first and message is NO_MESSAGE and self._name in self._servers.declared:
                    why = "what was taken for it is sent something other than MCP; narrow its args"
                    self._channel.refuse(self._name, message, Unanswerable(why, CHECK))
                is_first = False
                if message.method == "notifications/cancelled":
                    self._give_up(message.param("requestId"))
                if message.tool:
                    self._calls[message.id] = asyncio.Event()
                    calls.create_task(self._call(message, line))
                elif self.is_watched:
                    await self._pass_on(message, line, None)
                elif message.is_request:
                    self._send(encode(self._reply_in_its_place(message)))
            calls.create_task(self._wind_up())  # As a task, so that the last calls have set out by then.
        if self.is_watched:
            await self._server_gone.wait()

    async def hear_server(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._server.set_result(writer)
        try:
            async for line in self._lines(reader):
                if not self._take_reply(line):
                    self._send(line.rstrip(b"\n"))
        finally:
            self._server_gone.set()
            self._close_when_done()

    def fail_to_start(self, why: str) -> None:
        fix = "install it, or give it tools to stand in for it"
        self._channel.refuse(self._name, NO_MESSAGE, Unanswerable(f"it cannot be started ({why}); {fix}", CHECK))

    async def _call(self, message: Message, line: bytes) -> None:
        peer = self._client.get_extra_info("peername")
        request = Request("POST", "", "", {}, line, peer and peer[1], self._calls[message.id])
        response = (await self._channel.call(self._name, message, request, self._ask)).response
        self._calls.pop(message.id, None)
        self._passed_on.discard(message.id)
        if request.closed.is_set():
            pass  # A client that has given up expects no reply.
        elif response.drop:
            self._client.close()
        else:
            body = (await gathered(response)).body
            assert isinstance(body, bytes)
            self._send(body)
        self._close_when_done()

    async def _ask(self, call: McpExchange) -> Outcome:
        if self._answerer:
            reply = self._servers.reply(self._name, self._answerer, call.message, call)
            call.answered_by = self._answerer
            return call.reply(reply)
        awaited: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._passed_on.add(call.message.id)
        if not await self._pass_on(call.message, call.request.body, awaited):
            return call.dropped()
        call.answered_by = "server"
        ends: list[asyncio.Future[Any]] = [
            asyncio.ensure_future(event.wait()) for event in (self._server_gone, call.request.closed)
        ]
        try:
            await asyncio.wait([awaited, *ends], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for end in ends:
                end.cancel()
        return call.reply(awaited.result()) if awaited.done() else call.dropped()

    async def _pass_on(self, message: Message, line: bytes, awaited: "asyncio.Future[Json] | None") -> bool:
        if message.is_request:
            self._awaited[message.id] = message, awaited
        server = await self._server
        if server.is_closing() or self._is_wound_up:
            return False
        server.write(line)
        return True

    def _take_reply(self, line: bytes) -> bool:
        """Whether it is the reply to a tool's call, which goes through the pipeline."""
        with suppress(*MALFORMED):
            reply = parse(line)
            message, awaited = self._awaited[reply["id"]]
            if message.is_answered_by(reply):
                del self._awaited[message.id]
                self._servers.keep(self._name, message, reply)
                if awaited:
                    awaited.set_result(reply)
                    return True
        return False

    def _reply_in_its_place(self, message: Message) -> Json:
        assert self._answerer
        try:
            return self._servers.reply(self._name, self._answerer, message)
        except Unanswerable as error:
            return self._channel.refuse(self._name, message, error)

    def _give_up(self, id: object) -> None:
        if isinstance(id, int | str) and id in self._calls:
            self._calls[id].set()

    async def _wind_up(self) -> None:
        """The client has closed its end. It may still read what the real server answers, but waits for no fault."""
        for id in self._calls.keys() - self._passed_on:
            self._give_up(id)
        if self.is_watched:
            server = await self._server
            self._is_wound_up = True
            if not server.is_closing():
                server.write_eof()

    def _close_when_done(self) -> None:
        if self._server_gone.is_set() and not self._calls:
            self._client.close()

    def _send(self, message: bytes) -> None:
        if not self._client.is_closing():
            self._client.write(message + b"\n")

    async def _lines(self, reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
        try:
            async for line in reader:
                yield line
        except OSError:
            pass
        except ValueError:
            too_long = Unanswerable(f"a message is larger than {MAX_BODY_BYTES >> 20} MiB", CHECK)
            self._channel.refuse(self._name, NO_MESSAGE, too_long)
