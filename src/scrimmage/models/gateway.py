"""The way of one model request: who asks, the record of it, the answer, its release, the record of that."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from scrimmage.exchange.point import Gate, Point
from scrimmage.history import Event, Log
from scrimmage.models.call import Answerer, Call, Layer, Outcome, Play, Source, Unanswerable, error_response
from scrimmage.models.identify import Identifier
from scrimmage.models.lanes import client_of, lane_of
from scrimmage.models.script.source import Scripted
from scrimmage.models.threads import Threads
from scrimmage.models.transcript import Transcript
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Script
from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.protocols import Protocol, named, read_prompt, spoken_at
from scrimmage.wire.reading import MALFORMED

_ENDS_THE_RUN = ("budget", "max_requests", "setup")
"""Checks after whose failure no later request could be answered either."""


async def _at_once(point: Point) -> None:
    pass


class Gateway:
    """Mount `handle` at `/` of a `Site`. It answers from `script`, unless it is given another `source`."""

    def __init__(
        self,
        log: Log,
        script: Mapping[str, Script] = {},
        *,
        agents: Mapping[str, Agent] = {},
        plays: Mapping[str, Play] = {},
        folder: Path = Path(),
        variables: Mapping[str, str] = {},
        source: Source | None = None,
        max_requests: int | None = None,
        layers: Sequence[Layer] = (),
        held: bool = False,
        drain: Callable[[], None] = lambda: None,
        release: Gate = _at_once,
        give_up: Callable[[], None] = lambda: None,
    ) -> None:
        self._transcript, self._threads = Transcript(log), Threads()
        self._secrets = log.secrets
        self._source = source or Scripted(script, agents, plays, folder, variables)
        self._identifier = Identifier({name: agent.match for name, agent in agents.items() if agent.match})
        self._max_requests, self._layers, self._held = max_requests, layers, held
        self._drain, self._release, self._give_up = drain, release, give_up
        self._counts: dict[str, int] = {}
        self._tool_users: set[str] = set()

    async def handle(self, request: Request) -> Response:
        protocol = spoken_at(request.path) if request.method == "POST" else None
        if protocol is None:
            return await self._beside(request)
        try:
            prompt = read_prompt(protocol, request.body, request.path)
        except MALFORMED as error:
            return self._malformed(request, protocol, error)
        if prompt.previous or prompt.store:
            prompt = self._threads.expanded(prompt)
        names = [request.agent] if request.agent else self._identifier.claimants(prompt, request.headers) or ["main"]
        if len(names) > 1:
            system = self._secrets.cut(prompt.system, 200)
            tie = f"a request fits {' and '.join(names)} equally; make one match longer: {system!r}"
            return error_response(protocol, self._refusal(Unanswerable(tie, "agents")))
        call = self._open(names[0], prompt, request, protocol)
        self._drain()
        asked = self._transcript.requested(call)
        call.seq = asked.seq
        if self._max_requests and call.number > self._max_requests:  # Outside the layers, which may answer for ever.
            looping = f"{call.agent} made more than {self._max_requests} model requests: a loop, or raise max_requests"
            outcome = call.refuse(self._refusal(Unanswerable(looping, "max_requests"), call))
        else:
            answer: Answerer = self._answer
            for layer in reversed(self._layers):
                answer = partial(_through, layer, answer)
            outcome = await answer(call)
        if outcome.rest:
            outcome.response.body = self._stream(call, asked, outcome, outcome.response.body)
        else:
            await self._deliver(call, asked, outcome)
        return outcome.response

    def _open(self, agent: str, prompt: Prompt, request: Request, protocol: Protocol) -> Call:
        number = self._counts[agent] = self._counts.get(agent, 0) + 1
        call = Call(agent, number, 0, prompt, request, protocol, self._secrets, held=self._held or bool(self._layers))
        if client := client_of(request.headers.get("user-agent", "")):
            call.client, call.lane = client, lane_of(prompt, request.headers, agent in self._tool_users)
            if prompt.tools:
                self._tool_users.add(agent)
        return call

    async def _answer(self, call: Call) -> Outcome:
        try:
            return await self._source.answer(call)
        except Unanswerable as error:
            return call.refuse(self._refusal(error, call))

    async def _deliver(self, call: Call, asked: Event, outcome: Outcome) -> None:
        """Returns when the outcome may be sent, and is in the history."""
        request = call.request
        label = self._secrets.redact_text(asked.data["text"])
        await self._release(Point(call.agent, "model", call.number, label, request.port, request.hung_up))
        hung_up = request.closed.is_set()
        if isinstance(outcome.meaning, Reply) and not hung_up:
            self._transcript.replied(call, outcome.meaning, outcome.fault, asked.t)
            if call.prompt.store:
                self._threads.store(call, outcome.meaning)
        else:
            self._transcript.failed(call, outcome, hung_up)
        if call.settled:
            call.settled(not hung_up and outcome.fault in (None, "delay"))

    async def _stream(
        self, call: Call, asked: Event, outcome: Outcome, ahead: bytes | AsyncIterator[bytes]
    ) -> AsyncIterator[bytes]:
        assert outcome.rest and not isinstance(ahead, bytes)
        async for chunk in ahead:
            yield chunk
        ending = outcome.rest()
        await self._deliver(call, asked, ending)
        outcome.response.drop = ending.response.drop
        assert isinstance(ending.response.body, bytes)
        yield ending.response.body

    async def _beside(self, request: Request) -> Response:
        from scrimmage.models.extras import provider_of, route

        provider = provider_of(request)
        protocol = named({"openai": "chat", "anthropic": "messages", "google": "gemini"}[provider])
        answer = route(request)
        if answer is None:
            message = f"the gateway does not serve {request.method} {self._secrets.cut(request.path, 200)}"
            # Clients probe, and report on themselves, and carry on whatever comes back.
            needed = request.method == "POST" and not request.path.startswith("/api/")
            self._transcript.complain("script" if needed else None, message)
            return error_response(protocol, Refusal(404, message))
        try:
            return await self._source.beside(provider, request) or Response.json(answer(request))
        except Unanswerable as error:
            return error_response(protocol, self._refusal(error))
        except MALFORMED as error:
            return self._malformed(request, protocol, error)

    def _refusal(self, error: Unanswerable, call: Call | None = None) -> Refusal:
        self._transcript.complain(error.check, str(error), call)
        if error.check in _ENDS_THE_RUN:
            self._give_up()
        return Refusal(400, f"Scrimmage: {error}")

    def _malformed(self, request: Request, protocol: Protocol, error: Exception) -> Response:
        why = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        cut = self._secrets.cut
        message = f"the request to {cut(request.path, 200)} cannot be read: {cut(why, 200)}"
        self._transcript.complain(None, message)
        return error_response(protocol, Refusal(400, message))


async def _through(layer: Layer, inner: Answerer, call: Call) -> Outcome:
    return await layer(call, inner)
