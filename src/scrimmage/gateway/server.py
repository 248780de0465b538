"""The way of one model request: who asks, the record of it, the answer, its release, the record of that."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from scrimmage.chaos.point import Gate, Point
from scrimmage.gateway.call import Answerer, Call, Layer, Outcome, Play, error_response
from scrimmage.gateway.identify import claimants
from scrimmage.gateway.lanes import client_of, lane_of
from scrimmage.gateway.scripted import Scripted
from scrimmage.gateway.steps import Unanswerable
from scrimmage.gateway.transcript import Transcript
from scrimmage.history import Log
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Script
from scrimmage.web import Request, Response
from scrimmage.wire.model import Message, Prompt, Refusal, Reply
from scrimmage.wire.protocols import Protocol, named, spoken_at
from scrimmage.wire.reading import MALFORMED

MAX_COMPLAINTS = 20


async def _at_once(point: Point) -> None:
    pass


class Gateway:
    """Mount `handle` at `/` of a `Site`. Only `log` is needed; the rest ties it into a run."""

    def __init__(
        self,
        log: Log,
        script: Mapping[str, Script] = {},
        *,
        agents: Mapping[str, Agent] = {},
        plays: Mapping[str, Play] = {},
        folder: Path = Path(),
        variables: Mapping[str, str] = {},
        max_requests: int | None = None,
        layers: Sequence[Layer] = (),
        drain: Callable[[], None] = lambda: None,
        release: Gate = _at_once,
        give_up: Callable[[], None] = lambda: None,
    ) -> None:
        self._log, self._transcript = log, Transcript(log)
        self._source: Answerer = Scripted(script, agents, plays, folder, variables)
        self._matches = {name: agent.match for name, agent in agents.items() if agent.match}
        self._max_requests, self._layers = max_requests, layers
        self._drain, self._release, self._give_up = drain, release, give_up
        self._counts: dict[str, int] = {}
        self._tool_users: set[str] = set()
        self._stored: dict[str, tuple[str | None, list[Message]]] = {}
        self._complaints: set[str] = set()

    async def handle(self, request: Request) -> Response:
        protocol = spoken_at(request.path) if request.method == "POST" else None
        if protocol is None:
            return self._beside(request)
        try:
            prompt = protocol.read_prompt(request.body, request.path)
        except MALFORMED as error:
            return self._malformed(request, protocol, error)
        asked = prompt.messages
        if prompt.previous:
            prompt = self._expanded(prompt)
        names = [request.agent] if request.agent else claimants(self._matches, prompt, request.headers) or ["main"]
        if len(names) > 1:
            message = f"a request fits {' and '.join(names)} equally; make one match longer: {prompt.system[:200]!r}"
            self._complain("agents", message)
            return error_response(protocol, Refusal(400, message))
        call = self._open(names[0], prompt, request, protocol)
        self._drain()
        event = self._transcript.requested(call)
        call.seq = event.seq
        answer: Answerer = self._answer
        for layer in reversed(self._layers):
            answer = partial(_through, layer, answer)
        outcome = await answer(call)
        await self._release(Point(call.agent, "model", call.number, prompt.text[:80], request.port, request.hung_up))
        self._settle(call, outcome, event.t, asked)
        return outcome.response

    def _open(self, agent: str, prompt: Prompt, request: Request, protocol: Protocol) -> Call:
        number = self._counts[agent] = self._counts.get(agent, 0) + 1
        call = Call(agent, number, 0, prompt, request, protocol)
        if client := client_of(request.headers.get("user-agent", "")):
            call.client, call.lane = client, lane_of(prompt, request.headers, agent in self._tool_users)
            if prompt.tools:
                self._tool_users.add(agent)
        return call

    async def _answer(self, call: Call) -> Outcome:
        if self._max_requests and call.number > self._max_requests:
            message = f"{call.agent} made more than {self._max_requests} model requests; is it in a loop?"
            self._complain("max_requests", f"{message} If not, raise max_requests", call)
            self._give_up()
            return call.refuse(Refusal(400, message))
        try:
            return await self._source(call)
        except Unanswerable as error:
            self._complain("script", str(error), call)
            return call.refuse(Refusal(400, f"Scrimmage: {error}"))

    def _settle(self, call: Call, outcome: Outcome, since: float, asked: list[Message]) -> None:
        reply, hung_up = outcome.meaning, call.request.closed.is_set()
        if isinstance(reply, Reply) and not hung_up:
            self._transcript.replied(call, reply, outcome.fault, since)
            if call.protocol.NAME == "responses" and call.client is None:
                said = Message("assistant", reply.text, reply.calls)
                self._stored[reply.id or f"resp_{call.seq}"] = call.prompt.previous, [*asked, said]
        else:
            self._transcript.failed(call, outcome, hung_up)
        if call.settled:
            call.settled(isinstance(reply, Reply) and not hung_up and outcome.fault in (None, "delay"))

    def _expanded(self, prompt: Prompt) -> Prompt:
        """With the turns that `previous_response_id` stands for."""
        turns, id = [prompt.messages], prompt.previous
        while id in self._stored and len(turns) <= len(self._stored):
            id, turn = self._stored[id]
            turns.append(turn)
        return replace(prompt, messages=[message for turn in reversed(turns) for message in turn])

    def _beside(self, request: Request) -> Response:
        from scrimmage.gateway.extras import provider_of, route

        protocol = named({"openai": "chat", "anthropic": "messages", "google": "gemini"}[provider_of(request)])
        if answer := route(request):
            try:
                return Response.json(answer(request))
            except MALFORMED as error:
                return self._malformed(request, protocol, error)
        message = f"the gateway does not serve {request.method} {request.path[:200]}"
        # Clients probe and report on themselves, and carry on whatever comes back.
        self._complain("script" if request.method == "POST" and "/api/" not in request.path else None, message)
        return error_response(protocol, Refusal(404, message))

    def _malformed(self, request: Request, protocol: Protocol, error: Exception) -> Response:
        why = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        message = f"the request to {request.path[:200]} cannot be read: {why[:200]}"
        self._complain(None, message)
        return error_response(protocol, Refusal(400, message))

    def _complain(self, check: str | None, message: str, call: Call | None = None) -> None:
        """Fails a check, or warns. A client in a loop must not fill the history with it."""
        if message not in self._complaints and sum(1 for _ in self._complaints) < MAX_COMPLAINTS * (2 if check else 1):
            self._complaints.add(message)
            if check:
                data = {"check": check, "message": message, "events": [call.seq] if call else []}
                self._log.add("observed.failure", data, agent=call.agent if call else None)
            else:
                self._log.warn(message)


async def _through(layer: Layer, inner: Answerer, call: Call) -> Outcome:
    return await layer(call, inner)
