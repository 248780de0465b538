"""Answers from a cassette. It has no way to reach a provider."""

from functools import cache
from typing import NamedTuple

from scrimmage.exchange.base import JSON, Outcome
from scrimmage.exchange.cassette import Placeholders, Playback
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.models.drift import diff, likeness, outline, steady
from scrimmage.models.extras import is_embedding
from scrimmage.models.recordings import ModelRecordings, Question, Recording, question_of, rewritten
from scrimmage.models.source import Source, Unanswerable
from scrimmage.web import Request, Response
from scrimmage.wire.model import Refusal, Reply
from scrimmage.wire.protocols import understand

SAME_CONVERSATION = 0.5
"""The share of words that two opening texts must have in common."""
MAX_DRIFTS = 10


class _Fit(NamedTuple):
    """How well a recording suits a request. Each criterion only settles a tie in those above it."""

    opening: float
    carried: float
    news: float
    system: float
    """Agents that no `match` names are all `main`, and only their system prompts tell them apart."""
    same_user_text: bool
    same_system: bool


class Replayed(Source):
    mode = "replay"

    def __init__(self, log: Log, recordings: ModelRecordings, placeholders: Placeholders) -> None:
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
        self._report_drift(call, recording.request, asked, system)
        return self._outcome(call, recording)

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
        @cache
        def system_likeness(key: str) -> float:
            return likeness(self._recordings.systems.get(key, []), system)

        def fit(recording: Recording) -> _Fit | None:
            recorded = recording.request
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
            )

        gist = [steady(line) for line in (*asked.opening, *asked.carried, *asked.news)]
        return self._playback.play(call, asked.key, gist, fit)

    def _outcome(self, call: ModelExchange, recording: Recording) -> Outcome:
        meaning = recording.error or recording.reply or Reply()
        wire = recording.wire
        if wire and wire.protocol == call.protocol.NAME and wire.stream == call.prompt.stream:
            body = "\n".join(wire.lines).encode()
            if _is_unedited(meaning, understand(call.protocol, wire.status, body)):
                return Outcome(Response(wire.status, body, wire.headers), meaning)
        if isinstance(meaning, Refusal):
            return call.refuse(meaning)
        return call.reply(rewritten(meaning, self._placeholders.show))

    def _report_drift(self, call: ModelExchange, recorded: Question, asked: Question, system: list[str]) -> None:
        then = outline(recorded, self._recordings.systems.get(recorded.system, []), self._log.secrets)
        now = outline(asked, system, self._log.secrets)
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


def _is_unedited(stored: Reply | Refusal, on_wire: Reply | Refusal | None) -> bool:
    if isinstance(stored, Reply) and isinstance(on_wire, Reply):
        return (stored.text, stored.calls, stored.thinking) == (on_wire.text, on_wire.calls, on_wire.thinking)
    return isinstance(stored, Refusal) and isinstance(on_wire, Refusal) and stored.status == on_wire.status
