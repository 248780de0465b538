"""Refuses a scripted request that its provider would refuse, and records what was wrong with it."""

from functools import lru_cache

from msgspec.structs import replace

from scrimmage.exchange.base import JSON, Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.models.threads import Threads
from scrimmage.refusals.inspector import Inspector
from scrimmage.refusals.request import ModelRequest
from scrimmage.refusals.rulebook import Finding
from scrimmage.scenario.models import Models
from scrimmage.text.encoding import encode
from scrimmage.web import Response
from scrimmage.wire.model import Refusal
from scrimmage.wire.names import Model, known
from scrimmage.wire.protocols import named

_LAX = ("openrouter", "ollama")
"""They mend some requests, and word refusals in their own way, whatever the model is called."""
_ABOUT_THE_REQUEST = (400, 404)


class Strictness:
    def __init__(self, log: Log, mode: str, models: Models, threads: Threads) -> None:
        self._log = log
        self._mode = mode
        self._lenient = models.lenient
        self._threads = threads
        self._inspector = Inspector(models.context_window)
        self._warned: set[tuple[str, str]] = set()

    def refusal(self, call: ModelExchange) -> Outcome | None:
        """A provider or its recording speaks for itself."""
        if self._mode != "script":
            return None
        findings = self._findings(call)
        if not findings:
            return None
        for finding in findings:
            if finding.certain and not self._lenient:
                self._record(call, finding, refused=True)
                return _refuse(call, finding)
        self._warn(call, findings)
        return None

    def heard(self, call: ModelExchange, answer: object) -> None:
        """Explains a provider's own refusal. A replayed request may also have drifted into one that it would refuse."""
        if isinstance(answer, Refusal) and answer.status in _ABOUT_THE_REQUEST:
            for finding in self._findings(call):
                if finding.certain:
                    objection = replace(finding.objection, status=answer.status, message=answer.message)
                    return self._record(call, finding._replace(objection=objection), refused=not self._lenient)
        elif self._mode == "replay":
            self._warn(call, [finding for finding in self._findings(call) if finding.certain])

    def _findings(self, call: ModelExchange) -> list[Finding]:
        prompt = call.prompt
        request = ModelRequest(
            prompt,
            _model(call.provider, prompt.model),
            call.provider,
            call.request.headers,
            call.request.body,
            prompt.sent.settings,
            prompt.sent.turns,
            knows_previous=prompt.previous is None or self._threads.has(prompt.previous),
        )
        return self._inspector.findings(request, call.protocol)

    def _warn(self, call: ModelExchange, findings: list[Finding]) -> None:
        for finding in findings:
            if (call.agent, finding.rule.name) not in self._warned:
                self._warned.add((call.agent, finding.rule.name))
                self._record(call, finding, refused=False)

    def _record(self, call: ModelExchange, finding: Finding, refused: bool) -> None:
        from scrimmage.models.excerpts import observed

        self._log.write(observed(call, finding, refused), source="gateway", agent=call.agent)


@lru_cache(maxsize=256)
def _model(provider: str, name: str) -> Model | None:
    if provider in _LAX:
        return None
    if provider == "vertex":  # Over Chat Completions it wants the publisher first.
        return known(name.removeprefix("google/"))
    return known(name)


def _refuse(call: ModelExchange, finding: Finding) -> Outcome:
    objection = finding.objection
    refusal = Refusal(objection.status, objection.message, code=objection.code, param=objection.param)
    model = _model(call.provider, call.prompt.model)
    if call.protocol.NAME == "chat" and model and model.maker == "google":  # Google keeps to its own shape, in a list.
        error = named("gemini").write_error(replace(refusal, code=None))
        return Outcome(Response(refusal.status, encode([error]), JSON), refusal)
    return call.refuse(refusal)
