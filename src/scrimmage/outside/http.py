"""The HTTP channel."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from msgspec.structs import replace

from scrimmage.exchange.base import Endpoint, Outcome
from scrimmage.exchange.channels import HTTP
from scrimmage.exchange.outside_exchange import OutsideExchange
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history.payloads.outside import HttpFailed, HttpReplied, HttpRequested
from scrimmage.http_client.retry import retry_after
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall, is_stream, readable, text_of
from scrimmage.outside.causes import Credit
from scrimmage.outside.hosts import Hosts
from scrimmage.outside.keys import MASK
from scrimmage.outside.recordings import Asked
from scrimmage.outside.tape import Player, Recorder
from scrimmage.outside.witness import LONGEST_KEPT, Witness, idempotency_key, why_unheard
from scrimmage.web import Response
from scrimmage.web.messages import Unreachable, gathered

if TYPE_CHECKING:
    from scrimmage.outside.improvised.stand_in import HttpStandIn

REFUSED = 403
"""No client tries again after it."""
_MASK_IN_A_PATH = re.compile(quote(MASK), re.IGNORECASE)
"""A team may use what it was played in a key's place."""
_DULL_HEADERS = {"host", "connection", "content-length", "accept-encoding"}


class HttpExchange(OutsideExchange, kw_only=True):
    """The `meaning` of its outcome is set for a stream: all that was sent."""

    channel = HTTP

    call: HttpCall
    path: str
    asked: Asked
    headers: dict[str, str]
    """These three are without their keys."""
    credit: Credit


class HttpChannel(Endpoint[HttpExchange]):
    def __init__(self, pipeline: Pipeline, hosts: Hosts, witness: Witness, tape: Recorder | Player) -> None:
        self._pipeline = pipeline
        self._hosts = hosts
        self._witness = witness
        self._tape = tape

    @cached_property
    def _stand_in(self) -> "HttpStandIn":
        from scrimmage.outside.improvised.stand_in import HttpStandIn

        return HttpStandIn(self._witness, self._tape)

    async def handle(self, call: HttpCall, agent: str | None) -> Response:
        """`agent` is known if the call came from an agent's own process."""
        keys = self._witness.keys
        causes = self._witness.causes
        headers = keys.headers({name: value for name, value in call.headers.items() if name not in _DULL_HEADERS})
        parts: list[Any] = [_MASK_IN_A_PATH.sub(MASK, call.path), keys.query(call.query), keys.sent(call.body), headers]
        path, query, body, headers = keys.hide(parts)
        asked = Asked(call.method, f"{call.origin}{path}", query, body, call.headers.get("range"))
        if self._hosts.improvises(call) and (response := self._stand_in.chore(call, asked)):
            return response
        credit = causes.credit(call.values if causes.any_open else "", agent)
        exchange = HttpExchange(
            agent=credit.agent,
            request=call.request,
            action=call.host,
            targets=[call.host],
            title=f"{call.method} {call.host}{path}",
            text=text_of(call.method, call.host + path, query, body),
            call=call,
            path=path,
            asked=asked,
            headers=headers,
            credit=credit,
        )
        return (await self._pipeline.carry(exchange, self)).response

    def record_request(self, exchange: HttpExchange) -> None:
        asked = exchange.asked
        body, content = self._witness.excerpt(asked.body)
        requested = HttpRequested(
            call=exchange.number,
            text=exchange.texts[0],
            cause=exchange.credit.cause,
            candidates=exchange.credit.candidates,
            idempotency_key=idempotency_key(exchange.headers, asked.body, asked.query),
            method=asked.method,
            host=exchange.call.host,
            path=exchange.path,
            url=asked.to,
            query=asked.query,
            headers=exchange.headers,
            body=body,
            content=content,
        )
        self._witness.called(exchange, requested)

    def refusal(self, exchange: HttpExchange) -> Outcome | None:
        if self._hosts.lists(exchange.call):
            return None
        return self._refuse(exchange, self._hosts.why_unlisted(exchange.call))

    async def answer(self, exchange: HttpExchange) -> Outcome:
        try:
            return await self._answer(exchange)
        except Unanswerable as error:
            return self._refuse(exchange, error)
        except Unreachable:  # A service that is down is the team's own affair.
            return exchange.dropped()

    def record_outcome(self, exchange: HttpExchange, outcome: Outcome) -> None:
        call = {"method": exchange.call.method, "host": exchange.call.host, "path": exchange.path}
        if why := why_unheard(exchange, outcome):
            self._witness.ended(exchange, outcome, HttpFailed, **call, message=why, hung_up=exchange.hung_up)
            return
        response = outcome.response
        raw = outcome.meaning or response.body
        if not isinstance(raw, bytes):  # A fault is still sending it.
            raw = b""
        body, content = self._witness.excerpt(self._shown(raw, response))
        reply = {"status": response.status, "size": len(raw), "body": body, "content": content}
        wait = None if response.is_success else retry_after(response.headers.get)
        self._witness.ended(exchange, outcome, HttpReplied, **call, **reply, retry_after=wait)

    async def _answer(self, exchange: HttpExchange) -> Outcome:
        chosen = self._hosts.choose(exchange.call)
        if chosen.answer.is_improvised:
            return Outcome(self._stand_in.answer(exchange, exchange.call, exchange.asked))
        is_recorded = chosen.answer.from_ == "record"
        if is_recorded and isinstance(self._tape, Player):
            response = self._tape.play("http", exchange.asked, chosen.answer.ignore)
            exchange.answered_by = "cassette"
            return Outcome(response)
        recorder = self._tape if is_recorded and isinstance(self._tape, Recorder) else None
        if recorder:
            recorder.awaited += 1
        exchange.answered_by, response = await self._hosts.ask(exchange.call, chosen)

        def keep(whole: Response) -> None:
            if recorder:
                recorder.awaited -= 1
                recorder.add("http", exchange.asked, whole, chosen.answer.ignore)

        # A stream that was asked for with GET may never end, so it cannot wait for a fault.
        must_flow = exchange.call.method == "GET" or not exchange.buffered
        if must_flow and is_stream(response) and not isinstance(response.body, bytes):
            return _streamed(response, response.body, keep)
        await gathered(response)
        if not response.drop:
            keep(response)
        return Outcome(response)

    def _refuse(self, exchange: HttpExchange, error: Unanswerable) -> Outcome:
        return Outcome(Response.error(REFUSED, self._witness.fail(error, exchange.texts[0], exchange.seq)))

    def _shown(self, raw: bytes, response: Response) -> object:
        keys = self._witness.keys
        if len(raw) > LONGEST_KEPT:
            return f"({len(raw)} bytes, too many to keep)"
        return keys.hide(keys.received(readable(raw, response.headers.get("content-type", ""))))


def _streamed(response: Response, chunks: AsyncIterator[bytes], keep: Callable[[Response], None]) -> Outcome:
    sent: list[bytes] = []

    async def passing() -> AsyncIterator[bytes]:
        with suppress(Unanswerable):  # It has grown too long.
            async for chunk in chunks:
                sent.append(chunk)
                yield chunk

    def rest() -> Outcome:
        whole = b"".join(sent)
        keep(replace(response, body=whole))
        return Outcome(replace(response, body=b""), whole)

    return Outcome(replace(response, body=passing()), rest=rest)
