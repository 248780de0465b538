"""Takes change flags from the team, and raises one when a model calls a tool that it was not offered."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from scrimmage.history import Event, Log
from scrimmage.run.stage import Stage
from scrimmage.web import Request, Response

if TYPE_CHECKING:
    from scrimmage.proposals.raising import Flagger


class Flags:
    def __init__(self, log: Log) -> None:
        self._log = log

    @cached_property
    def flagger(self) -> "Flagger":
        from scrimmage.proposals.raising import Flagger  # Most runs raise no flag.

        return Flagger(self._log)

    def watch(self, event: Event) -> None:
        unoffered = event.type == "tool.called" and event.source == "gateway" and event.data.get("offered") is False
        if unoffered and event.data.get("fault") is None:
            self.flagger.missing_tool(event)

    async def serve(self, request: Request) -> Response:
        if request.method != "POST":
            return Response.error(405, "send a flag with POST")
        try:
            arguments = msgspec.json.decode(request.body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return Response.error(400, f"a flag is a JSON object: {error}")
        answer = self.flagger.call((request.agent or "").strip() or "main", arguments)
        return Response.error(400, answer["error"]) if "error" in answer else Response.json(answer)


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    flags = Flags(stage.log)
    stage.provide(flags)
    stage.site.mount("/flags", flags.serve)
    stop = stage.log.watch(flags.watch, needs="tool.called")
    try:
        yield
    finally:
        stop()
