"""Writes model traffic into the history, and derives the tool events from it."""

from typing import Any

from scrimmage.gateway.call import Call, Outcome
from scrimmage.gateway.dialects import is_offered
from scrimmage.history import Event, Log
from scrimmage.wire.model import Message, Refusal, Reply, ToolCall

_START = 200
_RESULT_START = 2000
_REMEMBERED = 4096


class Transcript:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._ids: dict[tuple[int, str | None], tuple[object, str]] = {}
        self._awaited: dict[str, tuple[str, ToolCall]] = {}
        """The calls whose results have not been seen, with who made each."""

    def requested(self, call: Call) -> Event:
        prompt, keep = call.prompt, self._keep
        if self._awaited:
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
            "text": self._start(prompt.text, _START),
            "system": keep(prompt.system) if prompt.system else None,
            "tools": keep(prompt.tools) if prompt.tools else None,
            "messages": messages,
        }
        return self._log.add("model.requested", data, source="gateway", agent=call.agent)

    def replied(self, call: Call, reply: Reply, fault: str | None, since: float) -> None:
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
            "text": self._start(reply.text, _START),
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
            self._awaited[id] = call.agent, use
            if len(self._awaited) > _REMEMBERED:
                del self._awaited[next(iter(self._awaited))]

    def failed(self, call: Call, outcome: Outcome, hung_up: bool) -> None:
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

    def _keep(self, value: object, after: str | None = None) -> str:
        """The wire gives the same object for the same bytes, so what a request repeats is not hashed again."""
        known = self._ids.get((id(value), after))
        if known is None:
            if len(self._ids) > _REMEMBERED:
                self._ids.clear()
            known = self._ids[id(value), after] = value, self._log.keep(value, after)  # Held, so its id is not reused.
        return known[1]

    def _start(self, text: str, size: int) -> str:
        if len(text) <= size:
            return text
        # A secret that the cut would halve could no longer be found and redacted.
        whole = text[: size + 1000].encode(errors="replace")
        return self._log.secrets.redact(whole).decode(errors="replace")[:size]

    def _returned(self, call: Call) -> None:
        messages = call.prompt.messages
        made: list[ToolCall] = []
        latest: list[tuple[Message, ToolCall]] = []
        for message in messages:
            if message.role == "assistant":
                made += message.calls
                latest = []
            elif message.role == "tool":
                use = next((use for use in made if use.id == message.call_id), made[0] if made else None)
                made = [other for other in made if other is not use]
                if message.call_id in self._awaited:
                    self._log_result(message.call_id, message)
                elif use:
                    latest.append((message, use))
        for message, use in latest:  # Some frameworks drop the ids, or make up their own.
            if not use.id.startswith("call_"):
                alike = (
                    id for id, (_, other) in self._awaited.items() if (other.name, other.args) == (use.name, use.args)
                )
                ids = sorted(alike, key=lambda id: self._awaited[id][0] != call.agent)
                if ids:
                    self._log_result(ids[0], message)

    def _log_result(self, id: str, result: Message) -> None:
        agent, use = self._awaited.pop(id)
        text = self._start(result.text, _RESULT_START)
        data = {"tool": use.name, "id": id, "result": text, "is_error": result.is_error}
        self._log.add("tool.returned", data, source="gateway", agent=agent)
