"""MCP's older transport over HTTP, for a stand-in: replies come on a stream that the client has opened before."""

import asyncio
from collections.abc import AsyncIterator

from scrimmage.outside.calls import HttpCall
from scrimmage.web import Response

_STREAM = "scrimmage_stream"
_EVENTS = "text/event-stream"


class Streams:
    def __init__(self) -> None:
        self._queues: dict[str, asyncio.Queue[bytes]] = {}

    def takes(self, call: HttpCall) -> bool:
        is_opening = call.method == "GET" and _EVENTS in call.headers.get("accept", "")
        return (is_opening and call.path.rstrip("/").endswith("/sse")) or self._queue_of(call) is not None

    def open(self, call: HttpCall) -> Response:
        number = str(len(self._queues))
        queue = self._queues[number] = asyncio.Queue()

        async def events() -> AsyncIterator[bytes]:
            yield f"event: endpoint\ndata: {call.path}?{_STREAM}={number}\n\n".encode()
            while True:
                yield b"event: message\ndata: %s\n\n" % await queue.get()

        return Response(200, events(), {"content-type": _EVENTS})

    def divert(self, call: HttpCall, response: Response) -> Response:
        """Puts a reply on the stream that its call belongs to, if there is one."""
        queue = self._queue_of(call)
        if queue is None or response.drop or response.status != 200 or not isinstance(response.body, bytes):
            return response
        queue.put_nowait(response.body)
        return Response(202)

    def _queue_of(self, call: HttpCall) -> asyncio.Queue[bytes] | None:
        return self._queues.get(str(call.query.get(_STREAM)))
