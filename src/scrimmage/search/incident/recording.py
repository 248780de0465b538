"""What a run's history holds of its model calls and its tool calls."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.models import ModelFailed, ToolReturned
from scrimmage.history.tool_results import has_failed
from scrimmage.history.views import ModelCall, model_calls, refused_requests, run_info, tool_calls
from scrimmage.models.recalled import Recorded
from scrimmage.outside.keys import MASK
from scrimmage.search.retold.hiding import hidden, keys_in
from scrimmage.search.retold.turns import Turn, changed, turns_of
from scrimmage.text import volatile
from scrimmage.text.json_text import as_text, data_in
from scrimmage.traces.attributes import first, text_at
from scrimmage.wire.model import Refusal, Reply


class ToolRun(Struct, eq=False):
    tool: str
    args: Any
    result: str | None
    """All of it, in one spelling. None if no result was seen."""
    failed: bool
    outside: list[OutsideCall]
    """The calls that it made."""
    was_asked_for: bool
    """By a tool call in a reply, and not by code or a text."""


class Recording:
    def __init__(self, history: History) -> None:
        self.history = history
        turns = turns_of(history)
        told = {message.text for turn in turns for message in turn.prompt.messages if message.role == "tool"}
        used = [as_text(use.call.args) for use in tool_calls(history)]
        self.keys = keys_in([*told, *used, *(self._result(use.result) for use in tool_calls(history) if use.result)])
        self.turns = changed(turns, self._without_keys)

    @cached_property
    def is_a_trace(self) -> bool:
        """Then no gateway saw its requests."""
        is_traced = any(call.request.protocol == "trace" for call in model_calls(self.history))
        return is_traced or run_info(self.history).mode == "import"

    @cached_property
    def calls(self) -> list[Recorded]:
        """One for each of `turns`."""
        calls: dict[Turn | None, Recorded] = {}
        latest: dict[str, Recorded] = {}
        for turn, call in zip(self.turns, model_calls(self.history), strict=True):
            before = latest.get(turn.agent)
            follows = calls.get(turn.follows) if turn.prompt.messages else before
            outcome = None if self.was_refused(call) else self._outcome(turn, call)
            one = Recorded(turn.agent, turn.prompt, outcome, turn.asked_at, turn.answered_at, follows)
            one.is_lasting = isinstance(outcome, Refusal)
            for earlier in calls.values():
                if earlier.is_lasting and _asked(earlier) == _asked(one):
                    earlier.is_lasting = False
                    one.follows = earlier
            calls[turn] = latest[turn.agent] = one
        return list(calls.values())

    @cached_property
    def tools(self) -> list[ToolRun]:
        told = {message.call_id: message.text for turn in self.turns for message in turn.prompt.messages}
        made: dict[int | None, list[OutsideCall]] = defaultdict(list)
        for call in outside_calls(self.history):
            idlest = min(call.call.candidates, key=lambda seq: len(made[seq]), default=None)
            made[call.call.cause or idlest].append(call)
        runs = []
        for use in tool_calls(self.history):
            result = None
            if use.result:
                whole = told.get(use.call.id) if use.call.id and not self.is_a_trace else None
                result = plain(whole or hidden(self._result(use.result), self.keys))
            failed = use.result is not None and has_failed(use.result)
            was_asked_for = use.call.request is not None
            args = hidden(use.call.args, self.keys)
            runs.append(ToolRun(use.call.tool, args, result, failed, made[use.event.seq], was_asked_for))
        return runs

    def was_refused(self, call: ModelCall) -> bool:
        """By the gateway, as its provider would. The same request meets that again."""
        return call.event.seq in refused_requests(self.history)

    def _result(self, returned: ToolReturned) -> str:
        return self.history.content(returned.content or None) or returned.result

    def _without_keys(self, turn: Turn) -> Turn:
        return replace(turn, prompt=hidden(turn.prompt, self.keys), reply=hidden(turn.reply, self.keys))

    def _outcome(self, turn: Turn, call: ModelCall) -> Reply | Refusal | None:
        """None for what a fault, the script or the client itself brought about."""
        failure = call.failure
        if failure is None:
            return turn.reply if call.reply and call.reply.reply else None
        is_the_providers = self.is_a_trace or run_info(self.history).mode in ("live", "record", "replay")
        return _refusal(failure) if is_the_providers and not (failure.fault or failure.hung_up) else None


def plain(result: str) -> str:
    """Libraries spell data in several ways, and some wrap a text in a map."""
    data = data_in(result)
    if isinstance(data, dict) and data.keys() in ({"result"}, {"output"}, {"error"}):
        return plain(as_text(*data.values()))
    return re.sub(volatile.REDACTION, MASK, as_text(data)).strip()


def _asked(call: Recorded) -> tuple[str, str, str]:
    return call.agent, call.prompt.model, call.prompt.whole_text


def _refusal(failure: ModelFailed) -> Refusal:
    """A client's exception quotes the provider's error, as in `Error code: 429 - {...}`."""
    said = re.sub(r"^.*?Error code: \d+ - ", "", failure.message)
    fields = data_in(said)
    error = first(fields, "error") or fields
    message = text_at(error, "message") or said
    return Refusal(failure.status or 0, message, failure.retry_after or None, text_at(error, "code") or None)
