"""Receives the team's OpenTelemetry spans. Most teams send none, so the receiver is imported with the first."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.run.stage import Stage
from scrimmage.web import Request, Response


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    receiver = None

    async def receive(request: Request) -> Response:
        from scrimmage.traces.receiver import Receiver

        nonlocal receiver
        receiver = receiver or Receiver(stage.log)
        return receiver.receive(request)

    for signal in ("traces", "metrics", "logs"):
        stage.site.mount(f"/v1/{signal}", receive)
    if "OTEL_EXPORTER_OTLP_ENDPOINT" not in stage.env:  # The scenario may name a collector of its own.
        stage.env.setdefault("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
        stage.export({"OTEL_EXPORTER_OTLP_ENDPOINT": stage.site.url})
    try:
        yield
    finally:
        if receiver:
            receiver.finish()
