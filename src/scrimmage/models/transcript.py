"""Writes model traffic into the history, and derives the tool events from it."""

from functools import partial

from msgspec.structs import replace

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.history.complaints import Complaints
from scrimmage.history.payloads.models import (
    ModelFailed,
    ModelReplied,
    ModelRequested,
    ToolCalled,
    ToolReturned,
)
from scrimmage.history.payloads.run import ObservedFailure, ObservedWarning
from scrimmage.history.tool_results import is_error_report
from scrimmage.models.dialects import is_offered
from scrimmage.models.results import OpenCalls
from scrimmage.text.encoding import encode
from scrimmage.wire.model import HostedCall, Refusal, Reply, ToolCall

_START = 200
_RESULT_START = 2000
_REMEMBERED_BYTES = 4 * 2**20
_ENTRY_BYTES = 500


class Transcript:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._ids: dict[tuple[int, str | None], tuple[object, str]] = {}
        self._held = 0
        self._calls = OpenCalls()
        self._complaints = Complaints()

    def requested(self, call: ModelExchange) -> None:
        prompt = call.prompt
        if self._calls.waiting:
            self._returned(call)
        conversation = messages = None
        for message in prompt.messages:
            messages = self._keep(message, messages)
            if conversation is None and message.role == "user":
                conversation = messages
        text = prompt.text
        requested = ModelRequested(
            call=call.number,
            protocol=call.protocol.NAME,
            model=prompt.model,
            stream=prompt.stream,
            lane=call.lane,
            conversation=conversation,
            text=self._log.secrets.cut(text, _START),
            system=self._keep(prompt.system) if prompt.system else None,
            tools=self._keep(prompt.tools) if prompt.tools else None,
            messages=messages,
        )
        call.requested_at = self._log.now()
        call.seq = self._log.write(requested, source="gateway", agent=call.agent, t=call.requested_at, whole_text=text)

    def replied(self, call: ModelExchange, reply: Reply, fault: str | None) -> None:
        self._log.used.update(call.script_steps)
        log = self._log
        now = log.now()
        replied = ModelReplied(
            request=call.seq,
            call=call.number,
            model=call.prompt.model,
            usage=reply.usage,
            latency_ms=int((now - call.requested_at) * 1e6) / 1000,
            text=log.secrets.cut(reply.text, _START),
            reply=log.keep(reply),
            fault=fault,
            stop=reply.stop,
        )
        log.write(replied, source="gateway", agent=call.agent, t=now, whole_text=reply.text)
        if reply.hosted or reply.calls:
            self._called(call, reply, fault)

    def _called(self, call: ModelExchange, reply: Reply, fault: str | None) -> None:
        for place, hosted in enumerate(reply.hosted):
            self._hosted(call, hosted, hosted.id or f"call_{call.seq}h{place}")
        for place, use in enumerate(_sent_calls(call, reply)):
            id = use.id or f"call_{call.seq}p{place}"
            offered = _was_offered(call, use.name)
            cut = reply.stop == "length" and use is reply.calls[-1]
            called = ToolCalled(use.name, id, use.args, call.seq, offered, fault, cut=cut)
            self._log.write(called, source="gateway", agent=call.agent)
            self._calls.open(call.agent, replace(use, id=id))

    def failed(self, call: ModelExchange, outcome: Outcome) -> None:
        self._log.used.update(call.script_steps)
        failure = partial(ModelFailed, call.seq, call.number, fault=outcome.fault)
        meaning = outcome.meaning
        if call.hung_up:
            failed = failure(None, "the client hung up before the reply", hung_up=True)
        elif isinstance(meaning, Refusal):
            failed = failure(meaning.status, meaning.message, meaning.retry_after)
        else:
            failed = failure(outcome.response.status, "the reply was cut short or could not be read")
        self._log.write(failed, source="gateway", agent=call.agent)

    def fail(self, check: str, message: str, call: ModelExchange | None = None) -> None:
        if not self._complaints.is_news(check, message):
            return
        failure = ObservedFailure(check, message, events=[call.seq] if call else [])
        if check == "setup":  # Such as a key that was never set.
            failure = replace(failure, failure_type="usage")
        self._log.write(failure, agent=call.agent if call else None)

    def turned_away(self, message: str) -> None:
        if self._complaints.is_news(None, message):
            self._log.write(ObservedWarning(message, turned_away=True))

    def _keep(self, value: object, after: str | None = None) -> str:
        """The wire gives the same object for the same bytes, so what a request repeats is not hashed again."""
        known = self._ids.get((id(value), after))
        if known is None:
            if self._held > _REMEMBERED_BYTES:
                self._ids = {}
                self._held = 0
            raw = encode(value)
            self._held += _ENTRY_BYTES + len(raw)
            known = value, self._log.content.keep(raw, after)  # The value is held, so that its id is not reused.
            self._ids[id(value), after] = known
        return known[1]

    def _hosted(self, call: ModelExchange, hosted: HostedCall, id: str) -> None:
        """Its result came in the same reply."""
        log = self._log
        pages = [f"{page.title} {page.url}".strip() for page in hosted.pages]
        result = "\n".join([*pages, hosted.output]).strip()
        called = ToolCalled(hosted.name, id, hosted.args, call.seq, offered=True, hosted=True)
        log.write(called, source="gateway", agent=call.agent)
        returned = ToolReturned(hosted.name, id, log.secrets.cut(result, _RESULT_START), hosted.is_error)
        if len(result) > _RESULT_START:  # No later request holds it.
            returned = replace(returned, content=log.keep(result))
        log.write(returned, source="gateway", agent=call.agent, whole_text=result)

    def _returned(self, call: ModelExchange) -> None:
        for agent, use, result in self._calls.close(call.agent, call.prompt.messages):
            text = self._log.secrets.cut(result.text, _RESULT_START)
            failed = result.is_error or is_error_report(result.text)
            returned = ToolReturned(use.name, use.id, text, failed)
            self._log.write(returned, source="gateway", agent=agent, whole_text=result.text)


def _was_offered(call: ModelExchange, name: str) -> bool | None:
    """None where the request has a set of built-in tools, whose members it does not list."""
    if is_offered(name, call.prompt, call.client):
        return True
    kinds = [tool.builtin for tool in call.prompt.tools if tool.builtin and not tool.hosted]
    if any(kind == "computer_use" or "_toolset" in kind for kind in kinds):
        return None
    return False


def _sent_calls(call: ModelExchange, reply: Reply) -> list[ToolCall]:
    if reply.stop and call.protocol.NAME == "gemini":
        from scrimmage.wire.gemini.writing import sent_calls

        return sent_calls(reply)
    if reply.stop and call.protocol.PROVIDER == "ollama":
        return reply.whole_calls
    return reply.calls
