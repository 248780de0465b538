"""Passes a request to the real provider, and its response back, untouched."""

import re
from collections.abc import AsyncIterator
from functools import cache

from scrimmage.history.secrets import MIN_LENGTH
from scrimmage.http_client import proxied
from scrimmage.models.destinations import Destination, destination
from scrimmage.models.providers import PROVIDERS
from scrimmage.models.variables import DUMMY_KEY
from scrimmage.scenario.models import Models
from scrimmage.web import Request, Response
from scrimmage.web.messages import MAX_BODY_BYTES, NOT_RETURNED, NOT_SENT, Unreachable
from scrimmage.wire.protocols import framing_of

_CREDENTIALS = {"x-amz-security-token", *(provider.key_header for provider in PROVIDERS.values())}
_NOT_SENT = NOT_SENT | {"host"}
_NOT_RETURNED = NOT_RETURNED | {"set-cookie"}


class Upstreams:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._client = proxied.async_client()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, provider: str, request: Request) -> Response:
        """The response's body is an iterator, which sets `drop` if the provider's connection breaks."""
        to = destination(self._models, provider, request.path, request.origin)
        key = to.key
        if self._client.is_closed:
            raise Unreachable("has ended the run")
        try:
            outgoing = self._client.build_request(
                request.method,
                _url(to, request),
                headers=_headers(to, request),
                content=request.body,
            )
            incoming = await self._client.send(outgoing, stream=True)
        except proxied.FAILURES as error:
            where = re.sub(r"//[^/]*@", "//", to.base)
            raise Unreachable(f"cannot reach {where}: {str(error) or type(error).__name__}") from None
        returned = {name: value for name, value in incoming.headers.items() if name not in _NOT_RETURNED}
        response = Response(incoming.status_code, b"", {name: _hidden(value, key) for name, value in returned.items()})
        response.body = _read(incoming, response, request, key)
        return response


def _url(to: Destination, request: Request) -> str:
    """Its query is without the team's dummy key."""
    query = "&".join(pair for pair in request.query.split("&") if to.takes_own_key or not pair.startswith("key="))
    return f"{to.base}/{to.path}?{query}" if query else f"{to.base}/{to.path}"


def _headers(to: Destination, request: Request) -> list[tuple[bytes, bytes]]:
    withheld = _NOT_SENT if to.takes_own_key else _NOT_SENT | _CREDENTIALS
    headers = {name: value for name, value in request.headers.items() if name not in withheld}
    if to.key:
        headers[to.key_header] = f"Bearer {to.key}" if to.key_header == "authorization" else to.key
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]


def _hidden(text: str, key: str) -> str:
    return _spellings(key).sub(DUMMY_KEY, text) if len(key) >= MIN_LENGTH else text


@cache
def _spellings(key: str) -> re.Pattern[str]:
    """Some servers' JSON escapes punctuation, such as the slash or the equals sign of a key in base64."""
    pattern = ""
    for character in key:
        if character.isalnum():
            pattern += character
        else:
            pattern += rf"(?:\\?{re.escape(character)}|\\u(?i:{ord(character):04x}))"
    return re.compile(pattern)


async def _read(incoming: proxied.Response, response: Response, request: Request, key: str) -> AsyncIterator[bytes]:
    """Whole events as they come, so that a key which a server echoes is never split and missed."""
    framing = framing_of(response.headers)
    pending = b""
    size = 0

    def hide(raw: bytes) -> bytes:
        return _hidden(raw.decode("latin-1"), key).encode("latin-1")

    try:
        async for chunk in incoming.aiter_bytes():
            size += len(chunk)
            if size > MAX_BODY_BYTES or request.closed.is_set():  # Closing is how a provider is told to stop.
                response.drop = True
                break
            pending += chunk
            if not framing:
                continue
            if ready := framing.whole_events(pending):
                pending = pending[len(ready) :]
                yield framing.edited(ready, hide)
    except proxied.FAILURES:
        response.drop = True
    finally:
        await incoming.aclose()
    yield hide(pending)
