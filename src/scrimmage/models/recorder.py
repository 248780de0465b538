"""Gathers what real models say, for a cassette."""

from msgspec.structs import replace

from scrimmage.exchange.cassette import Placeholders, Recordings
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.secrets import Secrets
from scrimmage.models.extras import is_embedding
from scrimmage.models.portable import portable
from scrimmage.models.recordings import Embedding, ModelRecordings, Recording, Wire, question_of, rewritten
from scrimmage.models.rereading import says_the_same
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire.framing import SSE
from scrimmage.wire.model import Refusal, Reply
from scrimmage.wire.protocols import framing_of, understand

_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry", "x-amzn-errortype")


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
        if isinstance(meaning, Refusal):
            wire = None if call.is_binary else _wire(call, response, response.body)
            recording = Recording(question, error=meaning, wire=wire)
        else:
            reply = rewritten(meaning, self._placeholders.hide)
            recording = Recording(question, reply, wire=self._portable_wire(call, response, meaning, reply))
        # A retry may differ in a setting that names the attempt.
        self._calls.add(call, replace(question, settings=None), recording)

    def add_beside(self, request: Request, response: Response) -> None:
        assert isinstance(response.body, bytes)
        if is_embedding(request) and response.status == 200:
            asked = self._placeholders.hide(request.body.decode(errors="replace"))
            self._embeddings.append(Embedding(asked, response.body.decode(errors="replace")))

    def recordings(self) -> ModelRecordings:
        return ModelRecordings(self._calls.in_order(), self._systems, self._embeddings)

    def _portable_wire(self, call: ModelExchange, response: Response, said: Reply, hidden: Reply) -> Wire | None:
        """`hidden` is what was said, with placeholders."""
        assert isinstance(response.body, bytes)
        if self._secrets.redact(encode(hidden)) != encode(hidden):  # Split across events, it could not be redacted.
            return None
        framing = call.protocol.FRAMING if framing_of(response.headers) else SSE
        text = framing.to_text(response.body)
        if hidden != said:
            text = portable(text, self._placeholders)
            if not says_the_same(hidden, understand(call.protocol, response.status, framing.from_text(text))):
                return None
        return _wire(call, response, text)


def _wire(call: ModelExchange, response: Response, text: bytes) -> Wire:
    headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
    lines = text.decode(errors="replace").split("\n")
    return Wire(call.protocol.NAME, call.prompt.stream, response.status, headers, lines)
