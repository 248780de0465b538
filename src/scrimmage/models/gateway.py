"""The model channel: reads a request, names its agent, and has a `Source` answer it."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from scrimmage.exchange.base import Endpoint, Outcome
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.model_exchange import ModelExchange, error_response
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history import Log
from scrimmage.models.identify import Identifier
from scrimmage.models.lanes import client_of, lane_of
from scrimmage.models.source import Source, Unanswerable
from scrimmage.models.strictness import Strictness
from scrimmage.models.threads import Threads
from scrimmage.models.transcript import Transcript
from scrimmage.models.variables import UNNAMED_MODEL
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.models import Models
from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.protocols import Protocol, read_prompt
from scrimmage.wire.reading import MALFORMED
from scrimmage.wire.routes import Route, route_of

_ENDS_THE_RUN = ("budget", "max_requests", "setup")
"""Checks after whose failure no later request could be answered either."""
_QUOTED_LENGTH = 200


class Gateway(Endpoint[ModelExchange]):
    """Mount `handle` at `/` of a `Site`."""

    def __init__(
        self,
        log: Log,
        source: Source,
        pipeline: Pipeline | None = None,
        *,
        agents: Mapping[str, Agent] = {},
        models: Models = Models(),  # noqa: B008
        choices: Choices | None = None,
        max_requests: int | None = None,
        give_up: Callable[[], None] = lambda: None,
        name_of: Callable[[Prompt], str] | None = None,
    ) -> None:
        """`name_of` names a request that no `match` claims."""
        self._name_of = name_of or (lambda prompt: "main")
        self._source = source
        self._pipeline = pipeline or Pipeline()
        self._choices = choices or Choices()
        self._max_requests = max_requests
        self._give_up = give_up
        self._secrets = log.secrets
        self._identifier = Identifier({name: agent.match for name, agent in agents.items() if agent.match})
        self._transcript = Transcript(log)
        self._aliases = models.aliases
        self._threads = Threads()
        self._strictness = Strictness(log, source.mode, models, self._threads)
        self._tool_users: set[str] = set()

    async def handle(self, request: Request) -> Response:
        route = route_of(request.path)
        if route is None or request.method != "POST":
            return await self._beside(request)
        protocol = route.protocol
        try:
            prompt = read_prompt(protocol, request.body, request.path)
        except MALFORMED as error:
            return self._malformed(request, protocol, error)
        if not prompt.sent.turns and protocol.PROVIDER == "ollama":  # It only loads the model.
            return await self._beside(request)
        try:
            call = self._call(request, route, prompt)
        except Unanswerable as error:
            return error_response(protocol, self._complain(error))
        outcome = await self._pipeline.carry(call, self)
        if outcome.response.drop and call.is_binary:  # AWS's clients notice a break only between chunks.
            return outcome.response.chunked()
        return outcome.response

    def record_request(self, call: ModelExchange) -> None:
        self._transcript.requested(call)

    def refusal(self, call: ModelExchange) -> Outcome | None:
        if not self._max_requests or call.number <= self._max_requests:
            return self._strictness.refusal(call)
        looping = f"{call.agent} made more than {self._max_requests} model requests: a loop, or raise max_requests"
        return call.refuse(self._complain(Unanswerable(looping, "max_requests"), call))

    async def answer(self, call: ModelExchange) -> Outcome:
        try:
            outcome = await self._source.answer(call)
        except Unanswerable as error:
            return call.refuse(self._complain(error, call))
        if self._source.mode != "script":
            self._strictness.heard(call, outcome.meaning)
        return outcome

    def record_outcome(self, call: ModelExchange, outcome: Outcome) -> None:
        if call.hung_up or outcome.fault:
            self._source.failed(call)
        if call.hung_up or not isinstance(outcome.meaning, Reply):
            self._transcript.failed(call, outcome)
            return
        self._transcript.replied(call, outcome.meaning, outcome.fault)
        if outcome.fault:
            self._source.spoilt(call, outcome.meaning)
        if call.prompt.store:
            self._threads.store(call, outcome.meaning)

    def _call(self, request: Request, route: Route, prompt: Prompt) -> ModelExchange:
        if route.model:
            prompt = replace(prompt, model=route.model)
        if self._source.mode == "live":
            prompt = replace(prompt, live=True)
        if prompt.previous or prompt.store:
            prompt = self._threads.expanded(prompt)
        agent = request.agent or self._identify(prompt, request)
        if prompt.model in self._aliases:
            prompt = replace(prompt, model=self._aliases[prompt.model])
        call = ModelExchange(
            agent=agent,
            request=request,
            prompt=prompt,
            protocol=route.protocol,
            provider=route.provider,
            secrets=self._secrets,
            choices=self._choices,
        )
        call.client = client_of(request.headers.get("user-agent", ""))
        if call.client:
            call.lane = lane_of(prompt, request.headers, agent in self._tool_users)
            if prompt.tools:
                self._tool_users.add(agent)
        return call

    def _identify(self, prompt: Prompt, request: Request) -> str:
        names = self._identifier.claimants(prompt, request.headers) or [self._name_of(prompt)]
        if len(names) > 1:
            tie = f"a request fits {' and '.join(names)} equally; make one match longer: {self._quote(prompt.system)!r}"
            raise Unanswerable(tie, "agents")
        return names[0]

    async def _beside(self, request: Request) -> Response:
        """Embeddings, token counts and lists of models are no exchanges: nothing records, spoils or holds them."""
        from scrimmage.models.credentials import credentials
        from scrimmage.models.extras import is_probe, lost_its_path, provider_of, route, usual_protocol

        if request.path.startswith("/credentials/"):
            return credentials(request)
        if lost_its_path(request):  # It takes one whole reply for a stream too.
            return await self.handle(replace(request, path=f"/vertex/models/{UNNAMED_MODEL}:generateContent"))
        provider = provider_of(request)
        protocol = usual_protocol(provider)
        answer = route(request)
        if answer is None:
            return self._unserved(request, protocol, is_probe(request))
        try:
            return await self._source.beside(provider, request) or Response.json(answer(request))
        except Unanswerable as error:
            return error_response(protocol, self._complain(error))
        except MALFORMED as error:
            return self._malformed(request, protocol, error)

    def _complain(self, error: Unanswerable, call: ModelExchange | None = None) -> Refusal:
        self._transcript.fail(error.check, str(error), call)
        if error.check in _ENDS_THE_RUN:
            self._give_up()
        return Refusal(400, f"Scrimmage: {error}")

    def _unserved(self, request: Request, protocol: Protocol, is_probe: bool) -> Response:
        message = f"the gateway does not serve {request.method} {self._quote(request.path)}"
        if is_probe:
            self._transcript.turned_away(message)
        else:
            self._transcript.fail("script", message)
        return error_response(protocol, Refusal(404, message))

    def _malformed(self, request: Request, protocol: Protocol, error: Exception) -> Response:
        why = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        message = f"the request to {self._quote(request.path)} cannot be read: {self._quote(why)}"
        self._transcript.turned_away(message)
        return error_response(protocol, Refusal(400, message))

    def _quote(self, text: str) -> str:
        return self._secrets.cut(text, _QUOTED_LENGTH)
