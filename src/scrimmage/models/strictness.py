"""Refuses a request that its provider would refuse, and records what was wrong with it."""

from scrimmage.exchange.base import JSON, Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.refusals.inspector import Inspector
from scrimmage.refusals.request import ModelRequest
from scrimmage.refusals.rulebook import Finding
from scrimmage.scenario.models import Models
from scrimmage.text.encoding import encode
from scrimmage.web import Response
from scrimmage.wire.model import Refusal
from scrimmage.wire.names import Model, known
from scrimmage.wire.protocols import named

_ROUTERS = ("openrouter", "ollama")
"""They mend some requests and word refusals in their own way, whatever the model is called."""


class Strictness:
    def __init__(self, log: Log, mode: str, models: Models) -> None:
        self._log = log
        self._inspector = Inspector(models.context_window)
        self._is_live = mode == "live"
        self._refuses = mode == "script" and not models.lenient
        self._warned: set[tuple[str, str]] = set()

    def refusal(self, call: ModelExchange, knows_previous: bool) -> Outcome | None:
        if self._is_live:  # The provider speaks for itself.
            return None
        prompt = call.prompt
        provider = "vertex" if "/publishers/" in call.request.path else "x"
        model = None if provider in _ROUTERS else known(prompt.model)
        request = ModelRequest(
            prompt, model, provider, call.request.headers, call.request.body, prompt.sent.settings, prompt.sent.turns
        )
        request.knows_previous = knows_previous
        findings = self._inspector.findings(request, call.protocol)
        for finding in findings:
            if finding.certain and self._refuses:
                self._record(call, finding, refused=True)
                return _refuse(call, finding, model)
        for finding in findings:
            if (call.agent, finding.rule.name) not in self._warned:
                self._warned.add((call.agent, finding.rule.name))
                self._record(call, finding, refused=False)
        return None

    def _record(self, call: ModelExchange, finding: Finding, refused: bool) -> None:
        from scrimmage.models.excerpts import observed

        self._log.write(observed(call, finding, refused), source="gateway", agent=call.agent)


def _refuse(call: ModelExchange, finding: Finding, model: Model | None) -> Outcome:
    objection = finding.objection
    refusal = Refusal(objection.status, objection.message, code=objection.code, param=objection.param)
    if call.protocol.NAME == "chat" and model and model.maker == "google":  # Google keeps to its own shape, in a list.
        return Outcome(Response(refusal.status, encode([named("gemini").write_error(refusal)]), JSON), refusal)
    return call.refuse(refusal)
