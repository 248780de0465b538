"""Gathers what real models say, for a cassette."""

from scrimmage.exchange.cassette import Placeholders, Recordings
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.secrets import Secrets
from scrimmage.models.extras import is_embedding
from scrimmage.models.recordings import Embedding, ModelRecordings, Recording, Wire, question_of, rewritten
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire.model import Refusal, Reply

_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")


class Recorder:
    def __init__(self, placeholders: Placeholders, secrets: Secrets) -> None:
        self._placeholders = placeholders
        self._secrets = secrets
        self._calls: Recordings[Recording] = Recordings()
        self._systems: dict[str, list[str]] = {}
        self._embeddings: list[Embedding] = []

    def add(self, call: ModelExchange, response: Response, meaning: Reply | Refusal | None) -> None:
        assert isinstance(response.body, bytes)
        if meaning is None:  # The client's retry is what gets recorded.
            return
        question, system = question_of(call, self._placeholders)
        self._systems[question.system] = system
        headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        lines = response.body.decode(errors="replace").split("\n")
        wire = Wire(call.protocol.NAME, call.prompt.stream, response.status, headers, lines)
        if isinstance(meaning, Refusal):
            recording = Recording(question, error=meaning, wire=wire)
        else:
            reply = rewritten(meaning, self._placeholders.hide)
            # A stream splits a path or a secret across events, where it could be neither replaced nor redacted.
            portable = reply == meaning and self._secrets.redact(encode(reply)) == encode(reply)
            recording = Recording(question, reply, wire=wire if portable else None)
        self._calls.add(call, question, recording)

    def add_beside(self, request: Request, response: Response) -> None:
        assert isinstance(response.body, bytes)
        if is_embedding(request) and response.status == 200:
            asked = self._placeholders.hide(request.body.decode(errors="replace"))
            self._embeddings.append(Embedding(asked, response.body.decode(errors="replace")))

    def recordings(self) -> ModelRecordings:
        return ModelRecordings(self._calls.in_order(), self._systems, self._embeddings)
