"""Gathers live exchanges into a cassette."""

from scrimmage.history.secrets import Secrets
from scrimmage.models.call import Call
from scrimmage.models.cassette import Cassette, Embedding, Exchange, Places, Wire, question_of, rewritten
from scrimmage.models.extras import is_embedding
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire.model import Refusal, Reply

_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-should-retry")


class Recorder:
    def __init__(self, places: Places, secrets: Secrets) -> None:
        self._places, self._secrets = places, secrets
        self._cassette = Cassette()
        self._exchanges: dict[int, Exchange] = {}
        self._undelivered: list[int] = []

    def add(self, call: Call, response: Response, meaning: Reply | Refusal | None) -> None:
        assert isinstance(response.body, bytes)
        if meaning is None:  # The client's retry is what gets recorded.
            return
        question, system = question_of(call, self._places)
        self._cassette.systems[question.system] = system
        headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        lines = response.body.decode(errors="replace").split("\n")
        wire = Wire(call.protocol.NAME, call.prompt.stream, response.status, headers, lines)
        if isinstance(meaning, Refusal):
            exchange = Exchange(question, error=meaning, wire=wire)
        else:
            reply = rewritten(meaning, self._places.hide)
            # A stream splits a path or a secret across events, where it could be neither replaced nor redacted.
            portable = reply == meaning and self._secrets.redact(encode(reply)) == encode(reply)
            exchange = Exchange(question, reply, wire=wire if portable else None)
        # The rest of the conversation follows from a retry's answer, and not from the one that was lost.
        for seq in [seq for seq in self._undelivered if self._exchanges[seq].request == question]:
            self._undelivered.remove(seq)
            del self._exchanges[seq]
        self._exchanges[call.seq] = exchange
        call.settled = lambda whole: None if whole else self._undelivered.append(call.seq)

    def add_beside(self, request: Request, response: Response) -> None:
        assert isinstance(response.body, bytes)
        if is_embedding(request) and response.status == 200:
            asked = self._places.hide(request.body.decode(errors="replace"))
            self._cassette.embeddings.append(Embedding(asked, response.body.decode(errors="replace")))

    def cassette(self) -> Cassette:
        """By agent, so that two recordings diff well however their agents interleaved."""
        by_request = [self._exchanges[seq] for seq in sorted(self._exchanges)]
        self._cassette.exchanges = sorted(by_request, key=lambda exchange: exchange.request.agent)
        return self._cassette
