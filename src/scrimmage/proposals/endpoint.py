"""Takes change flags from the team, and raises one when a model calls a tool that it was not offered."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec

from scrimmage.history import Event, Log
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.web import Request, Response, Site

if TYPE_CHECKING:
    from scrimmage.proposals.raising import Flagger


class FlagEndpoint:
    def __init__(self, site: Site, log: Log) -> None:
        self._site = site
        self._log = log

    @cached_property
    def flagger(self) -> "Flagger":
        from scrimmage.proposals.raising import Flagger  # Most runs raise no flag.

        return Flagger(self._log)

    async def __aenter__(self) -> Self:
        self._site.mount("/flags", self._answer)
        self._stop_watching = self._log.watch(self._on_event, needs=ToolCalled.TYPE)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._stop_watching()

    def _on_event(self, event: Event) -> None:
        if event.type != ToolCalled.TYPE or event.source != "gateway":
            return
        call = ToolCalled.of(event)
        if call.offered is False and not call.is_spoilt:
            self.flagger.missing_tool(event)

    async def _answer(self, request: Request) -> Response:
        if request.method != "POST":
            return Response.error(405, "send a flag with POST")
        try:
            arguments = msgspec.json.decode(request.body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            return Response.error(400, f"a flag is a JSON object: {error}")
        agent = (request.agent or "").strip() or "main"
        answer = self.flagger.call(agent, arguments)
        if "error" in answer:
            return Response.error(400, answer["error"])
        return Response.json(answer)
