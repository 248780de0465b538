"""A client that closes its end gets the real server's reply, however the two cross."""

import asyncio
from types import SimpleNamespace

import pytest

from scrimmage.exchange.base import Outcome
from scrimmage.outside.mcp.session import Session
from scrimmage.web import Response


class Channel:
    async def call(self, name, message, request, ask):
        call = SimpleNamespace(message=message, request=request)
        call.reply = lambda reply: Outcome(Response(200, b"ok"))
        call.dropped = lambda: Outcome(Response(drop=True))
        return await ask(call)


def nothing(*arguments):
    return None


def writer(write):
    return SimpleNamespace(write=write, is_closing=nothing, close=nothing, write_eof=nothing, get_extra_info=nothing)


@pytest.mark.parametrize("turns", range(10))
def test_the_reply_arrives_whenever_the_client_closes_its_end(turns):
    heard = []

    async def talk():
        from_client = asyncio.StreamReader()
        from_server = asyncio.StreamReader()

        def answer(line):
            from_server.feed_data(b'{"jsonrpc":"2.0","id":1,"result":{}}\n')
            from_server.feed_eof()

        session = Session("db", None, Channel(), SimpleNamespace(keep=nothing), writer(heard.append))
        both = asyncio.gather(session.hear_server(from_server, writer(answer)), session.hear_client(from_client))
        from_client.feed_data(b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"x"}}\n')
        for _ in range(turns):
            await asyncio.sleep(0)
        from_client.feed_eof()
        await both

    asyncio.run(talk())
    assert heard == [b"ok\n"]
