"""Faults that replace a response, or break it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Self

from msgspec.structs import replace

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, is_sound
from scrimmage.spec import Context, Duration, Invalid, Problems
from scrimmage.web import Response

_USUAL_STATUS = 500


class Http(Fault, frozen=True):
    story = "{request} was refused with a {status}"

    status: int | None = None
    """For http; 500 unless said."""
    retry_after: Duration | None = None
    """For http: sent as Retry-After."""
    message: str | None = None
    """For http: the error's text."""

    def problems(self, context: Context) -> Problems:
        if self.status is not None and not 200 <= self.status <= 599:
            yield Invalid(f"{self.status} is not a final HTTP status", "use one such as 429 or 503", ["status"])
        yield from super().problems(context)

    def sweep(self) -> Iterator[Self]:
        yield replace(self, status=429, retry_after=1)
        yield replace(self, status=500)

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        status = self.status or _USUAL_STATUS
        message = self.message or f"Scrimmage injected this {status}"
        injection.record(status=status)
        return injection.spoilt(injection.exchange.error(status, message, self.retry_after))

    @property
    def what(self) -> str:
        return f"http {self.status or _USUAL_STATUS}"


class Malformed(Fault, frozen=True):
    story = "the reply to {request} was not JSON"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.malformed())


class Empty(Fault, frozen=True):
    story = "the reply to {request} was empty"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.empty())


class CutStream(Fault, frozen=True):
    story = "the reply to {request} was cut off"

    for_: Duration | None = None
    """For cut_stream: the silence before the cut; none unless said."""
    clean: bool | None = None
    """For cut_stream: end the response properly but with no final event, instead of dropping the socket."""

    @property
    def has_timer(self) -> bool:
        return bool(self.for_)

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        whole = await injection.proceed()
        if not is_sound(whole):
            return whole
        injection.record()
        part = injection.exchange.first_part(whole.response)
        body = _then_silence(part, self.for_) if self.for_ else part
        response = Response(whole.response.status, body, whole.response.headers, drop=not self.clean)
        return injection.spoilt(Outcome(response))


async def _then_silence(body: bytes, seconds: float) -> AsyncIterator[bytes]:
    """A client may throw away what arrives together with the break, and act on what arrives before it."""
    yield body
    await asyncio.sleep(seconds)
