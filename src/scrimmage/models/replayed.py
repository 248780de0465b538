"""Answers from a cassette. It has no way to reach a provider."""

from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.base import JSON, Outcome
from scrimmage.exchange.cassette import Placeholders, Playback
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.models.digests import WHOLE, steady
from scrimmage.models.drift import diff, likeness, outline
from scrimmage.models.extras import is_embedding
from scrimmage.models.recordings import ModelRecordings, Question, Recording, question_of
from scrimmage.models.rereading import reread
from scrimmage.models.source import Source, Unanswerable
from scrimmage.web import Request, Response
from scrimmage.wire.model import Refusal, Reply

SAME_CONVERSATION = 0.5
"""The share of words that two opening texts must have in common."""
MAX_DRIFTS = 10
_MOST_REREAD = 20


class _Fit(NamedTuple):
    """How well a recording suits a request. Each criterion only settles a tie in those above it."""

    opening: float
    carried: float
    news: float
    system: float
    """Agents that no `match` names are all `main`, and only their system prompts tell them apart."""
    same_user_text: bool
    """With its dates and ids, which the likenesses leave out. They may be all that tells two tasks apart."""
    same_system: bool
    same_model: bool
    same_tools: bool
    """By their names, which is all that an older cassette has."""
    same_form: bool
    """Its protocol, and whether it is streamed."""
    settings: float
    same_request: bool


class Replayed(Source):
    mode = "replay"

    def __init__(self, log: Log, recordings: ModelRecordings, placeholders: Placeholders, strict: bool = True) -> None:
        """Unless `strict`, requests are expected to drift."""
        self._strict = strict
        self._log = log
        self._recordings = recordings
        self._placeholders = placeholders
        self._playback = Playback(recordings.exchanges, key=lambda recording: recording.request.key)
        self._drifts: set[str] = set()
        self._embedded: set[str] = set()

    async def answer(self, call: ModelExchange) -> Outcome:
        asked, system = question_of(call, self._placeholders)
        recording = self._choose(call, asked, system)
        if recording is None:
            raise Unanswerable(self._explain_miss(call, asked), "cassette")
        if self._strict:
            self._report_drift(call, recording.request, asked, system)
        return self._outcome(call, recording)

    def repertoire(self, call: ModelExchange) -> list[Reply]:
        own = [recording for recording in self._recordings.exchanges if recording.request.agent == call.agent]
        meanings = [reread(call, recording, self._placeholders)[0] for recording in own[:_MOST_REREAD]]
        return [meaning for meaning in meanings if isinstance(meaning, Reply) and not meaning.stop]

    async def beside(self, provider: str, request: Request) -> Response | None:
        if not is_embedding(request):
            return None
        body = self._placeholders.hide(request.body.decode(errors="replace"))
        asked = steady(body)
        for embedding in self._recordings.embeddings:
            if steady(embedding.request) == asked:
                self._embedded.add(asked)
                return Response(200, embedding.response.encode(), JSON)
        shown = self._log.secrets.redact_text(body)[:200]
        raise Unanswerable(f"the cassette has no embedding for {shown}; record it again", "cassette")

    def unplayed(self) -> list[Question]:
        return [recording.request for recording in self._playback.unplayed()]

    def unplayed_embeddings(self) -> int:
        return len({steady(embedding.request) for embedding in self._recordings.embeddings} - self._embedded)

    def _choose(self, call: ModelExchange, asked: Question, system: list[str]) -> Recording | None:
        settings = asked.settings or {}

        @cache
        def system_likeness(key: str) -> float:
            return likeness(self._recordings.systems.get(key, []), system)

        def fit(recording: Recording) -> _Fit | None:
            recorded = recording.request
            wire = recording.wire
            opening = likeness(recorded.opening, asked.opening)
            if opening < SAME_CONVERSATION:
                return None
            return _Fit(
                opening=opening,
                carried=likeness(recorded.carried, asked.carried),
                news=likeness(recorded.news, asked.news),
                system=system_likeness(recorded.system),
                same_user_text=recorded.opening == asked.opening and recorded.news == asked.news,
                same_system=recorded.system == asked.system,
                same_model=recorded.model == asked.model,
                same_tools=recorded.tools == _as_of(recorded, asked, call).tools,
                same_form=wire is None or (wire.protocol, wire.stream) == (call.protocol.NAME, call.prompt.stream),
                settings=_share_of_same(recorded.settings or {}, settings),
                same_request=(recorded.settings or {}).get(WHOLE) == settings[WHOLE],
            )

        gist = [steady(line) for line in (*asked.opening, *asked.carried, *asked.news)]
        return self._playback.play(call, asked.key, gist, fit)

    def _outcome(self, call: ModelExchange, recording: Recording) -> Outcome:
        meaning, response = reread(call, recording, self._placeholders)
        if response:
            return Outcome(response, meaning)
        if isinstance(meaning, Refusal) and meaning.status == 200 and call.prompt.stream:
            return call.broken_stream(call.empty().response, meaning)
        if isinstance(meaning, Refusal):
            return call.refuse(meaning)
        return call.reply(meaning)

    def _report_drift(self, call: ModelExchange, recorded: Question, asked: Question, system: list[str]) -> None:
        then = outline(recorded, self._recordings.systems.get(recorded.system, []), self._log.secrets)
        now = outline(_as_of(recorded, asked, call), system, self._log.secrets)
        if then == now or len(self._drifts) >= MAX_DRIFTS:
            return
        changes = diff(then, now)
        if changes not in self._drifts:
            self._drifts.add(changes)
            self._log.warn(f"{call.agent}'s request {call.number} has drifted from the cassette:\n{changes}")

    def _explain_miss(self, call: ModelExchange, asked: Question) -> str:
        request = f"{call.agent}'s request {call.number} (step {asked.step})"
        message = f"the cassette has no reply to {request}; record it again"
        recorded = [recording.request for recording in self._recordings.exchanges]
        own = [question for question in recorded if question.agent == asked.agent]
        if not own:
            agents = sorted({question.agent for question in recorded})
            return f"{message}\n  it holds only {', '.join(agents) or 'nothing'}"

        def nearness(other: Question) -> tuple[float, int]:
            return likeness(other.opening, asked.opening), -abs(other.step - asked.step)

        nearest = max(own, key=nearness)
        changes = diff(outline(nearest, [], self._log.secrets), outline(asked, [], self._log.secrets))
        return f"{message}\n  the nearest recording is of step {nearest.step}:\n{changes}"


def _share_of_same(recorded: dict[str, str], asked: dict[str, str]) -> float:
    names = (recorded.keys() | asked.keys()) - {WHOLE}
    return sum(recorded.get(name) == asked.get(name) for name in names) / max(len(names), 1)


def _as_of(recorded: Question, asked: Question, call: ModelExchange) -> Question:
    """The request as the release that made the recording saw it. Older ones passed over some built-in tools."""
    if recorded.settings is not None:
        return asked
    tools = [tool.name for tool in call.prompt.tools if not tool.builtin or tool.name in recorded.tools]
    return replace(asked, tools=sorted(tools))
