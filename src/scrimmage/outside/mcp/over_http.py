"""MCP's streamable HTTP, wherever it passes."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.mcp_exchange import McpExchange
from scrimmage.history import Log
from scrimmage.history.evidence import server_key
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall
from scrimmage.outside.hosts import Hosts
from scrimmage.outside.http import REFUSED
from scrimmage.outside.mcp.channel import McpChannel
from scrimmage.outside.mcp.older_transport import Streams
from scrimmage.outside.mcp.servers import IMPROVISED, Servers
from scrimmage.outside.stubs import Chosen
from scrimmage.scenario.outside import HttpAnswer
from scrimmage.web import Response
from scrimmage.web.messages import NO_RESPONSE, Unreachable, gathered
from scrimmage.wire.framing import SSE
from scrimmage.wire.mcp import NO_MESSAGE, Json, Message
from scrimmage.wire.reading import MALFORMED, parse

_HEADERS = {"mcp-protocol-version", "mcp-session-id"}
_METHODS = {"tools/call", "tools/list", "server/discover", "notifications/initialized"}
"""Other services speak JSON-RPC too, but have none of these."""
_LOG_IN_FIRST = 401


class McpOverHttp:
    def __init__(self, channel: McpChannel, servers: Servers, hosts: Hosts, log: Log) -> None:
        self._channel = channel
        self._servers = servers
        self._hosts = hosts
        self._log = log
        self._addresses = {name: address for name, server in servers.declared.items() if (address := server.address)}
        self._dead: set[str] = set()
        self._streams = Streams()

    def server_of(self, call: HttpCall) -> str | None:
        """Its declared name, or else its host. None for a call that is not MCP."""
        for name, address in self._addresses.items():
            if address.fits(call.method, call.host, call.origin.port, call.path):
                self._log.used.add(server_key(name))
                return name
        return call.host if _is_mcp(call) or self._is_on_a_stream(call) else None

    async def handle(self, call: HttpCall, agent: str | None, name: str) -> Response:
        if name in self._dead:
            return Response(NO_RESPONSE, drop=True)
        if call.method == "GET" and name not in self._addresses and self._is_on_a_stream(call):
            return self._streams.open(call)
        return self._streams.divert(call, await self._respond(call, agent, name))

    def _is_on_a_stream(self, call: HttpCall) -> bool:
        return self._hosts.improvises(call) and self._streams.takes(call)

    async def _respond(self, call: HttpCall, agent: str | None, name: str) -> Response:
        message = Message.read(call.raw) or NO_MESSAGE
        if message.tool:
            ask = partial(self._ask_for_tool, call)
            outcome = await self._channel.call(name, message, call.request, ask, agent, partial(self._dead.add, name))
            return outcome.response
        try:
            _, outcome = await self._ask(call, name, message, at_once=False)
        except Unanswerable as error:
            return Response.json(self._channel.refuse(name, message, error), REFUSED)
        status = outcome.response.status
        if message.method == "initialize" and status > _LOG_IN_FIRST:  # No event would tell of it.
            self._log.warn(f"the MCP server {name} answered the client's greeting with status {status}")
        return outcome.response

    async def _ask_for_tool(self, call: HttpCall, exchange: McpExchange) -> Outcome:
        exchange.answered_by, outcome = await self._ask(
            call, exchange.server, exchange.message, not exchange.buffered, exchange
        )
        return outcome

    async def _ask(
        self, call: HttpCall, name: str, message: Message, at_once: bool, exchange: McpExchange | None = None
    ) -> tuple[str | None, Outcome]:
        """Who answered, and what. With `at_once`, what the server says before its reply is passed on as it comes."""
        is_declared = name in self._addresses
        if answerer := is_declared and self._servers.answerer(name):
            return answerer, self._in_its_place(call, name, answerer, message)
        chosen = self._choose(call, name)
        if not is_declared:
            name += call.path  # One host may have several servers.
        if chosen.answer.is_improvised:
            return IMPROVISED, self._in_its_place(call, name, IMPROVISED, message, exchange)
        is_recorded = chosen.answer.from_ == "record"
        if is_recorded and not self._servers.are_recorded:
            return "cassette", self._in_its_place(call, name, "cassette", message)

        def keep(reply: Json) -> None:
            if is_recorded or is_declared:
                self._servers.keep(name, message, reply)

        try:
            answerer, response = await self._hosts.ask(call, chosen)
        except Unreachable:
            return None, Outcome(Response(NO_RESPONSE, drop=True))
        if not message.is_request or message.method == "subscriptions/listen":  # Their streams have no end.
            return answerer, Outcome(response)
        return answerer, await _heard(response, message, keep, at_once)

    def _choose(self, call: HttpCall, name: str) -> Chosen[HttpAnswer]:
        if self._hosts.lists(call):
            return self._hosts.choose(call)
        if name not in self._addresses:
            raise self._hosts.why_unlisted(call)
        is_live = self._servers.declared[name].record is False
        return Chosen(HttpAnswer(from_="live" if is_live else "record"), {})

    def _in_its_place(
        self, call: HttpCall, name: str, answerer: str, message: Message, exchange: McpExchange | None = None
    ) -> Outcome:
        """It keeps no session, and has no stream."""
        if call.method != "POST":
            return Outcome(Response(405, b"", {"allow": "POST"}))
        if not message.is_request:
            return Outcome(Response(202))
        reply = self._servers.reply(name, answerer, message, exchange)
        return Outcome(Response.json(reply), reply)


def _is_mcp(call: HttpCall) -> bool:
    if call.method != "POST":  # A client sends its version when it asks where to log in, too.
        return not _HEADERS.isdisjoint(call.headers) and "/.well-known/" not in call.path
    message = Message.read(call.raw) if b"jsonrpc" in call.raw else None
    if message is None:
        return False
    is_greeting = message.method == "initialize" and message.param("protocolVersion")
    return bool(is_greeting) or message.method in _METHODS or not _HEADERS.isdisjoint(call.headers)


async def _heard(response: Response, message: Message, keep: Callable[[Json], None], at_once: bool) -> Outcome:
    """The reply may be the last of a stream of events, and that one waits until it is in the history."""
    ending = b""
    reply: Json | None = None

    async def before_the_reply(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        nonlocal ending, reply
        with suppress(Unanswerable):  # It has grown too long.
            async for chunk in chunks:
                ending += chunk
                events = SSE.whole_events(ending)
                if reply := _reply_in(events, message):
                    return
                ending = ending[len(events) :]
                yield events

    def outcome(before: bytes = b"") -> Outcome:
        if reply:
            keep(reply)
        return Outcome(replace(response, body=before + ending), reply)

    chunks = response.body
    if isinstance(chunks, bytes) or not response.headers.get("content-type", "").startswith("text/event-stream"):
        body = (await gathered(response)).body
        assert isinstance(body, bytes)
        reply = _reply_in(body, message)
        return outcome(body)
    coming = before_the_reply(chunks)
    if at_once:
        return Outcome(replace(response, body=coming), rest=outcome)
    heard = b""
    async for events in coming:
        heard += events
        if _asks_the_client(events):  # No reply comes until the client has answered that.
            return Outcome(replace(response, body=_after(heard, coming)), rest=outcome)
    return outcome(heard)


async def _after(start: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield start
    async for chunk in rest:
        yield chunk


def _asks_the_client(events: bytes) -> bool:
    with suppress(*MALFORMED):
        return any("method" in one and "id" in one for one in SSE.events(events))
    return False


def _reply_in(body: bytes, message: Message) -> Json | None:
    with suppress(*MALFORMED):
        for one in SSE.events(body) if SSE.is_stream(body) else [parse(body)]:
            if message.is_answered_by(one):
                return dict(one)
    return None
