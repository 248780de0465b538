"""Writes model traffic into the history, and derives the tool events from it."""

from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from scrimmage.history import Event, Log
from scrimmage.history.tool_results import is_error_report
from scrimmage.models.call import Call, Outcome
from scrimmage.models.dialects import is_offered
from scrimmage.models.results import OpenCalls
from scrimmage.text.encoding import encode
from scrimmage.wire.model import Refusal, Reply

_START = 200
_RESULT_START = 2000
_REMEMBERED_BYTES = 4 * 2**20
_ENTRY_BYTES = 500
_MAX_COMPLAINTS = 10


class Transcript:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._ids: dict[tuple[int, str | None], tuple[object, str]] = {}
        self._held = 0
        self._calls = OpenCalls()
        self._complaints: dict[str | None, set[str]] = defaultdict(set)

    def requested(self, call: Call) -> Event:
        prompt, keep = call.prompt, self._keep
        if self._calls.waiting:
            self._returned(call)
        conversation = messages = None
        for message in prompt.messages:
            messages = keep(message, messages)
            if conversation is None and message.role == "user":
                conversation = messages
        data = {
            "call": call.number,
            "protocol": call.protocol.NAME,
            "model": prompt.model,
            "stream": prompt.stream,
            "lane": call.lane,
            "conversation": conversation,
            "text": self._log.secrets.cut(prompt.text, _START),
            "system": keep(prompt.system) if prompt.system else None,
            "tools": keep(prompt.tools) if prompt.tools else None,
            "messages": messages,
        }
        return self._log.add("model.requested", data, source="gateway", agent=call.agent)

    def replied(self, call: Call, reply: Reply, fault: str | None, since: float) -> None:
        self._note_use(call)
        log, usage = self._log, reply.usage
        data = {
            "request": call.seq,
            "call": call.number,
            "model": call.prompt.model,
            "usage": {
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "cached_tokens": usage.cached_tokens,
            },
            "latency_ms": int((log.now() - since) * 1e6) / 1000,
            "text": self._log.secrets.cut(reply.text, _START),
            "reply": log.keep(reply),
        }
        if fault:
            data["fault"] = fault
        log.add("model.replied", data, source="gateway", agent=call.agent)
        for place, use in enumerate(reply.calls):
            id = use.id or f"call_{call.seq}p{place}"
            offered = is_offered(use.name, call.prompt, call.client)
            data = {"tool": use.name, "id": id, "args": use.args, "request": call.seq, "offered": offered}
            log.add("tool.called", data | {"fault": fault} if fault else data, source="gateway", agent=call.agent)
            self._calls.open(call.agent, replace(use, id=id))

    def failed(self, call: Call, outcome: Outcome, hung_up: bool) -> None:
        self._note_use(call)
        meaning = outcome.meaning
        data: dict[str, Any] = {"request": call.seq, "call": call.number}
        if hung_up:
            data |= {"status": None, "message": "the client hung up before the reply", "hung_up": True}
        elif isinstance(meaning, Refusal):
            data |= {"status": meaning.status, "message": meaning.message, "retry_after": meaning.retry_after}
        else:
            data |= {"status": outcome.response.status, "message": "the reply was cut short or could not be read"}
        if outcome.fault:
            data["fault"] = outcome.fault
        self._log.add("model.failed", data, source="gateway", agent=call.agent)

    def complain(self, check: str | None, message: str, call: Call | None = None) -> None:
        """Fails a check, or with none, warns. A client in a loop does not fill the history with it."""
        made = self._complaints[check]
        if message in made or len(made) >= _MAX_COMPLAINTS:
            return
        made.add(message)
        if check is None:
            self._log.warn(message)
        else:
            data = {"check": check, "message": message, "events": [call.seq] if call else []}
            data |= {"failure_type": "usage"} if check == "setup" else {}  # Such as a key that was never set.
            self._log.add("observed.failure", data, agent=call.agent if call else None)

    def _note_use(self, call: Call) -> None:
        if call.script_step:
            self._log.used.add(call.script_step)

    def _keep(self, value: object, after: str | None = None) -> str:
        """The wire gives the same object for the same bytes, so what a request repeats is not hashed again."""
        known = self._ids.get((id(value), after))
        if known is None:
            if self._held > _REMEMBERED_BYTES:
                self._ids, self._held = {}, 0
            self._held += _ENTRY_BYTES + len(encode(value))
            known = self._ids[id(value), after] = value, self._log.keep(value, after)  # Held, so its id is not reused.
        return known[1]

    def _returned(self, call: Call) -> None:
        for agent, use, result in self._calls.close(call.agent, call.prompt.messages):
            text = self._log.secrets.cut(result.text, _RESULT_START)
            failed = result.is_error or is_error_report(result.text)
            data = {"tool": use.name, "id": use.id, "result": text, "is_error": failed}
            self._log.add("tool.returned", data, source="gateway", agent=agent)
