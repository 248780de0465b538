"""Answers from real models, and records what they said."""

import re
from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from scrimmage.checks.rules.spending import Budget
from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.http_client.retry import retry_after
from scrimmage.models.budget import Spending
from scrimmage.models.recorder import Recorder
from scrimmage.models.source import Source, Unanswerable
from scrimmage.models.upstream import Upstreams
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.web.messages import Unreachable, gathered
from scrimmage.wire.model import Refusal, Reply, Usage
from scrimmage.wire.protocols import framing_of, understand, without_ending

_REPORTS_USAGE = re.compile(rb'"(?:input_tokens|prompt_tokens|promptTokenCount|inputTokens|prompt_eval_count)"')


class Live(Source):
    mode = "live"

    def __init__(self, log: Log, upstreams: Upstreams, budgets: Sequence[Budget], recorder: Recorder) -> None:
        self._log = log
        self._upstreams = upstreams
        self._spending = Spending(budgets)
        self._recorder = recorder
        self._warned: set[str] = set()

    async def answer(self, call: ModelExchange) -> Outcome:
        estimate = Usage(len(encode([call.prompt.system, call.prompt.tools, call.prompt.messages])) // 4)
        self._spending.reserve(call, estimate)
        try:
            response = await self._upstreams.send(call.provider, call.request)
        except Unreachable as error:
            self._spending.settle(call, estimate, Usage())
            self._warn(str(error))
            return call.refuse(Refusal(502, f"Scrimmage {error}"))
        if call.buffered or not framing_of(response.headers):
            await gathered(response)
            assert isinstance(response.body, bytes)
            return Outcome(response, self._meaning(call, response, estimate))
        return self._streamed(call, response, estimate)

    async def beside(self, provider: str, request: Request) -> Response:
        try:
            response = await gathered(await self._upstreams.send(provider, request))
        except Unreachable as error:
            raise Unanswerable(str(error), "setup") from None
        self._recorder.add_beside(request, response)
        return response

    def _streamed(self, call: ModelExchange, response: Response, estimate: Usage) -> Outcome:
        """Events go on as they come. Only those that end the stream wait, until the reply is in the history."""
        sent: list[bytes] = []
        ending: list[bytes] = []

        async def ahead(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
            async for chunk in chunks:
                if not ending:
                    sent.append(without_ending(call.protocol, chunk))
                    yield sent[-1]
                    chunk = chunk[len(sent[-1]) :]
                if chunk:
                    ending.append(chunk)

        def rest() -> Outcome:
            meaning = self._meaning(call, replace(response, body=b"".join(sent + ending)), estimate)
            return Outcome(replace(response, body=b"".join(ending)), meaning)

        assert not isinstance(response.body, bytes)
        return Outcome(replace(response, body=ahead(response.body)), None, rest=rest)

    def _meaning(self, call: ModelExchange, response: Response, estimate: Usage) -> Reply | Refusal | None:
        assert isinstance(response.body, bytes)
        meaning = understand(call.protocol, response.status, response.body)
        if isinstance(meaning, Reply):
            if meaning.usage == Usage() and not _REPORTS_USAGE.search(response.body):  # A budget must not go blind.
                self._warn(f"{call.prompt.model} reported no usage, so its tokens are estimated")
                meaning = replace(meaning, usage=Usage(estimate.input_tokens, len(encode(meaning)) // 4))
            self._spending.settle(call, estimate, meaning.usage)
        elif meaning:
            self._spending.settle(call, estimate, Usage())
            meaning = replace(meaning, retry_after=retry_after(response.headers.get))
        self._recorder.add(call, response, meaning)
        return meaning

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._log.warn(message)
