"""Passes a call on: to the real host, or to a server of the team's own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from msgspec.structs import replace

from scrimmage.http_client import proxied
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall, is_stream
from scrimmage.outside.tunnel import tunnel
from scrimmage.sandbox.network import Network
from scrimmage.web import Response
from scrimmage.web.messages import MAX_RESPONSE_BYTES, NOT_RETURNED, NOT_SENT, Unreachable


class Upstream:
    def __init__(self, network: Network, opened: AsyncExitStack) -> None:
        self._network = network
        self._opened = opened
        self._clients: dict[bool, proxied.AsyncClient] = {}
        self._relays: dict[tuple[str, int], int] = {}

    async def ask_host(self, call: HttpCall) -> Response:
        """Through your own proxy if you have one, and with the host's certificate verified. Raises `Unreachable`."""
        return await self._send(call, str(call.origin), is_local=False)

    async def ask_local(self, call: HttpCall, host: str, port: int) -> Response:
        """Raises `Unreachable`."""
        return await self._send(call, f"http://127.0.0.1:{await self._relay_to(host, port)}", is_local=True)

    async def ask_service(self, call: HttpCall, port: int) -> Response:
        """As a reverse proxy does, since a server for localhost may refuse any other name. Raises `Unreachable`."""
        own = f"localhost:{port}"
        headers = call.headers | {"host": own, "x-forwarded-host": call.headers.get("host", call.host)}
        response = await self.ask_local(
            replace(call, request=replace(call.request, headers=headers)), "localhost", port
        )
        if "location" in response.headers:
            response.headers["location"] = response.headers["location"].replace(f"http://{own}", str(call.origin))
        return response

    async def _relay_to(self, host: str, port: int) -> int:
        """The client makes its own sockets, which cannot reach into a sandbox."""
        if (host, port) not in self._relays:
            relay = await asyncio.start_server(lambda *ends: tunnel(ends, self._network, host, port), "127.0.0.1")
            self._opened.callback(relay.close)
            self._relays[host, port] = relay.sockets[0].getsockname()[1]
        return self._relays[host, port]

    async def _send(self, call: HttpCall, base: str, is_local: bool) -> Response:
        """The response's body is an iterator, which sets `drop` if the connection breaks."""
        request = call.request
        url = f"{base}{request.path}?{request.query}" if request.query else base + request.path
        headers = {name: value.encode("latin-1") for name, value in request.headers.items() if name not in NOT_SENT}
        try:
            # Made without the client, which would add the cookies of earlier calls.
            outgoing = proxied.Request(
                request.method,
                url,
                headers=[(name.encode(), value) for name, value in headers.items()],
                content=request.body,
            )
            incoming = await self._client(is_local).send(outgoing, stream=True)
        except proxied.FAILURES as error:
            raise Unreachable(f"cannot reach {call.origin}: {str(error) or type(error).__name__}") from None
        response = Response(incoming.status_code, b"", _headers_of(incoming))
        # A stream may have no end but the client's leaving. Any other answer is heard out, so that it can be recorded.
        response.body = _read(incoming, response, request.closed if is_stream(response) else asyncio.Event())
        return response

    def _client(self, is_local: bool) -> proxied.AsyncClient:
        if is_local not in self._clients:
            self._clients[is_local] = proxied.async_client(trust_env=not is_local)
            self._opened.push_async_callback(self._clients[is_local].aclose)
        return self._clients[is_local]


def _headers_of(incoming: proxied.Response) -> dict[str, str]:
    dropped = NOT_RETURNED - {"content-length"} if incoming.request.method == "HEAD" else NOT_RETURNED
    return {name: "\n".join(incoming.headers.get_list(name)) for name in incoming.headers if name not in dropped}


async def _read(incoming: proxied.Response, response: Response, closed: asyncio.Event) -> AsyncIterator[bytes]:
    chunks = incoming.aiter_bytes()
    gone = asyncio.ensure_future(closed.wait())
    size = 0
    try:
        while True:
            coming = asyncio.ensure_future(anext(chunks, None))
            try:
                await asyncio.wait([coming, gone], return_when=asyncio.FIRST_COMPLETED)
            finally:
                coming.cancel()
            if not coming.done() or coming.cancelled():
                response.drop = True
                await asyncio.wait([coming])
                return
            chunk = coming.result()
            if chunk is None:
                return
            size += len(chunk)
            if size > MAX_RESPONSE_BYTES:
                raise Unanswerable(f"the reply is larger than {MAX_RESPONSE_BYTES >> 20} MiB")
            yield chunk
    except proxied.FAILURES:
        response.drop = True
    finally:
        gone.cancel()
        await incoming.aclose()
