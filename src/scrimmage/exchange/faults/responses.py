"""Faults that replace a response, or break it."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Self

from msgspec.structs import replace

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.channels import MCP
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, is_sound
from scrimmage.spec import Context, Duration, Invalid, Problems
from scrimmage.web import Response

_USUAL_STATUS = 500


class ErrorFault(Fault, frozen=True):
    """One that sends an error in the provider's own shape."""

    status: int | None = None
    """For http and stream_error; 500 unless said."""
    message: str | None = None
    """For http and stream_error: the error's text."""
    code: str | None = None
    """For http and stream_error: the error's code, such as insufficient_quota."""

    def problems(self, context: Context) -> Problems:
        if self.status is not None and not 200 <= self.status <= 599:
            yield Invalid(f"{self.status} is not a final HTTP status", "use one such as 429 or 503", ["status"])
        yield from super().problems(context)

    @property
    def error_status(self) -> int:
        return self.status or _USUAL_STATUS

    @property
    def error_message(self) -> str:
        return self.message or f"Scrimmage injected this {self.error_status}"

    @property
    def what(self) -> str:
        return f"{self.do} {self.error_status}"


class Http(ErrorFault, frozen=True):
    story = "{request} was refused with a {status}"

    retry_after: Duration | None = None
    """For http: sent as Retry-After."""

    def sweep(self) -> Iterator[Self]:
        if self.channel != MCP:  # Most servers are local, and have no status.
            yield replace(self, status=429, retry_after=1)
            yield replace(self, status=500)

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record(status=self.error_status)
        error = injection.exchange.error(self.error_status, self.error_message, self.retry_after, self.code)
        return injection.spoilt(error)


class Malformed(Fault, frozen=True):
    story = "the reply to {request} was malformed"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.malformed())


class Empty(Fault, frozen=True):
    story = "the reply to {request} was empty"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.empty())


class Disconnect(Fault, frozen=True):
    story = "the connection dropped before {request} arrived"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.dropped())


class CutStream(Fault, frozen=True):
    story = "the reply to {request} was cut off"

    for_: Duration | None = None
    """For cut_stream: the silence before the cut; none unless said."""
    clean: bool | None = None
    """For cut_stream: end the response properly but with no final event, instead of dropping the socket."""

    @property
    def has_timer(self) -> bool:
        return bool(self.for_)

    def sweep(self) -> Iterator[Self]:
        if self.channel != MCP:  # Over stdio that is the death of the server, which `kill` sweeps.
            yield self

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
