"""Passes a request to the real provider, and its response back, untouched."""

import re
from collections.abc import AsyncIterator
from functools import cache

from scrimmage.history.secrets import MIN_LENGTH
from scrimmage.http_client import proxied
from scrimmage.models.providers import DUMMY_KEY, PROVIDERS, key_variable, real_keys, real_url
from scrimmage.models.source import Unanswerable
from scrimmage.scenario.models import Models
from scrimmage.web import Request, Response
from scrimmage.web.messages import MAX_BODY_BYTES
from scrimmage.wire.protocols import whole_events

_PER_HOP = {"connection", "content-length", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
_NOT_SENT = _PER_HOP | {"host", "expect", "accept-encoding", "api-key", *(p.key_header for p in PROVIDERS.values())}
_NOT_RETURNED = _PER_HOP | {"content-encoding", "set-cookie", "alt-svc"}


class Unreachable(Exception):
    """No response came from the provider."""


class Upstreams:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._keys = real_keys(models)
        self._client = proxied.async_client()

    async def close(self) -> None:
        await self._client.aclose()

    async def send(self, provider: str, request: Request) -> Response:
        """The response's body is an iterator, which sets `drop` if the provider's connection breaks."""
        base = self._base_url(provider)
        key = self._key(provider)
        if self._client.is_closed:
            raise Unreachable("has ended the run")
        try:
            outgoing = self._client.build_request(
                request.method,
                f"{base}/{_target(provider, request)}",
                headers=_headers(provider, request, key),
                content=request.body,
            )
            incoming = await self._client.send(outgoing, stream=True)
        except proxied.FAILURES as error:
            where = re.sub(r"//[^/]*@", "//", base)
            raise Unreachable(f"cannot reach {where}: {str(error) or type(error).__name__}") from None
        returned = {name: value for name, value in incoming.headers.items() if name not in _NOT_RETURNED}
        response = Response(incoming.status_code, b"", {name: _hidden(value, key) for name, value in returned.items()})
        response.body = _read(incoming, response, request, key)
        return response

    def _base_url(self, provider: str) -> str:
        """With the API's version. OpenAI's base URL includes it, and clients disagree on whether Anthropic's does."""
        base = real_url(self._models, provider)
        if provider == "anthropic" and not base.endswith("/v1"):
            return f"{base}/v1"
        return base

    def _key(self, provider: str) -> str:
        """Empty for a server of the user's own that needs none."""
        variable = key_variable(self._models, provider)
        key = self._keys.get(variable, "")
        is_official = real_url(self._models, provider) == PROVIDERS[provider].url
        if not key and (is_official or getattr(self._models, provider).key):
            raise Unanswerable(f"live models need a key for {provider}: set {variable}", "setup")
        if not (key.isascii() and key.isprintable()):
            raise Unanswerable(f"{variable} holds characters that no key has", "setup")
        return key


def _target(provider: str, request: Request) -> str:
    """The path below the base URL, and the query without the team's dummy key."""
    path = request.path if provider == "google" else request.path.removeprefix("/v1")
    path = path.lstrip("/")
    query = "&".join(pair for pair in request.query.split("&") if not pair.startswith("key="))
    return f"{path}?{query}" if query else path


def _headers(provider: str, request: Request, key: str) -> list[tuple[bytes, bytes]]:
    headers = {name: value for name, value in request.headers.items() if name not in _NOT_SENT}
    if key:
        headers[PROVIDERS[provider].key_header] = f"Bearer {key}" if provider == "openai" else key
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
    pending = b""
    size = 0
    try:
        async for chunk in incoming.aiter_bytes():
            size += len(chunk)
            if size > MAX_BODY_BYTES or request.closed.is_set():  # Closing is how a provider is told to stop.
                response.drop = True
                break
            pending += chunk
            if not response.is_event_stream:
                continue
            if ready := whole_events(pending):
                pending = pending[len(ready) :]
                yield _hidden(ready.decode("latin-1"), key).encode("latin-1")
    except proxied.FAILURES:
        response.drop = True
    finally:
        await incoming.aclose()
    yield _hidden(pending.decode("latin-1"), key).encode("latin-1")


async def gathered(response: Response) -> Response:
    if not isinstance(response.body, bytes):
        response.body = b"".join([chunk async for chunk in response.body])
    return response
