"""The way of every exchange: name, record, refuse, fault, answer, hold, record."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from scrimmage.exchange.base import Answer, E, Endpoint, Exchange, Outcome
from scrimmage.exchange.traffic import Traffic

Inject = Callable[[Exchange, Answer], Awaitable[Outcome]]
"""Comes between an exchange and its answer: it may wait, answer in its place, or change what comes back."""
Hold = Callable[[Exchange], Awaitable[None]]
"""Returns when it is the exchange's turn."""


class Pipeline:
    def __init__(
        self,
        traffic: Traffic | None = None,
        drain: Callable[[], None] = lambda: None,
        inject: Inject | None = None,
        hold: Hold | None = None,
    ) -> None:
        """`drain` logs all that the team has written so far, so that it comes before what is recorded here."""
        self._traffic = traffic or Traffic()
        self._drain = drain
        self._inject = inject
        self._hold = hold

    async def carry(self, exchange: E, endpoint: Endpoint[E]) -> Outcome:
        """Returns when the outcome may be sent."""
        self._traffic.arrive(exchange)
        exchange.buffered = bool(self._inject or self._hold)
        self._drain()
        endpoint.record_request(exchange)
        if self._hold and exchange.channel.held == "request":
            await self._hold(exchange)
            self._drain()
        outcome = endpoint.refusal(exchange) or await self._answer_under_faults(exchange, endpoint)
        if outcome.rest:
            outcome.response.body = self._stream(exchange, endpoint, outcome, outcome.response.body)
        else:
            await self._deliver(exchange, endpoint, outcome)
        return outcome

    def carry_at_once(self, exchange: E, endpoint: Endpoint[E]) -> None:
        """For an exchange that is part of another and atomic with it, so neither its faults nor its answer may wait."""
        self._traffic.arrive(exchange)
        answering = self._answer_under_faults(exchange, endpoint).__await__()
        for _ in answering:
            raise RuntimeError(f"a {exchange.channel.noun} cannot wait")

    def _answer_under_faults(self, exchange: E, endpoint: Endpoint[E]) -> Awaitable[Outcome]:
        if self._inject:
            return self._inject(exchange, partial(self._answer, exchange, endpoint))
        if self._hold:
            return self._answer(exchange, endpoint)
        return endpoint.answer(exchange)

    async def _answer(self, exchange: E, endpoint: Endpoint[E]) -> Outcome:
        """The scheduler waits for answers that are on their way."""
        self._traffic.answering += 1
        try:
            return await endpoint.answer(exchange)
        finally:
            self._traffic.answering -= 1
            self._traffic.change()

    async def _deliver(self, exchange: E, endpoint: Endpoint[E], outcome: Outcome) -> None:
        if exchange.channel.held == "reply":
            if self._hold:
                await self._hold(exchange)
            self._drain()
        endpoint.record_outcome(exchange, outcome)
        whole = not exchange.hung_up and outcome.fault is None
        if exchange.on_delivery:
            exchange.on_delivery(whole)
        if not whole or not outcome.response.is_success:
            self._traffic.fail(exchange)

    async def _stream(
        self, exchange: E, endpoint: Endpoint[E], outcome: Outcome, chunks: bytes | AsyncIterator[bytes]
    ) -> AsyncIterator[bytes]:
        """The chunks go on as they come. The ending waits until the outcome is in the history."""
        assert outcome.rest and not isinstance(chunks, bytes)
        async for chunk in chunks:
            yield chunk
        ending = outcome.rest()
        await self._deliver(exchange, endpoint, ending)
        outcome.response.drop = ending.response.drop
        assert isinstance(ending.response.body, bytes)
        yield ending.response.body
