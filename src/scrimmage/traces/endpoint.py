"""Receives the team's OpenTelemetry spans. Most teams send none, so the receiver is imported with the first."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.history import Log
from scrimmage.web import Request, Response, Site


@asynccontextmanager
async def receiving_traces(site: Site, log: Log) -> AsyncIterator[None]:
    receiver = None

    async def receive(request: Request) -> Response:
        from scrimmage.traces.receiver import Receiver

        nonlocal receiver
        receiver = receiver or Receiver(log)
        return receiver.receive(request)

    for signal in ("traces", "metrics", "logs"):
        site.mount(f"/v1/{signal}", receive)
    try:
        yield
    finally:
        if receiver:
            receiver.finish()
