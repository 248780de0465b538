"""Puts a Chat Completions reply together from a stream's chunks. A whole reply reads as its only chunk."""

from typing import Any

from msgspec import Struct

from scrimmage.wire.model import Reply, ToolCall, Usage
from scrimmage.wire.reading import arguments, count, string, text_of
from scrimmage.wire.writing import json_text


class PartialCall(Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""
    """As the model wrote them, JSON or not."""


class Assembly:
    """Only the first choice is read. A chunk of the wrong shape raises one of `MALFORMED`."""

    def __init__(self, asked_for_one: bool = False) -> None:
        """If one choice was asked for, its `index` is not looked at, since some servers count their chunks there."""
        self._asked_for_one = asked_for_one
        self.text = ""
        self.thinking = ""
        self.calls: list[PartialCall] = []
        self.usage = Usage()
        self.finished = False
        """A chunk has said why the reply ends."""
        self._by_key: dict[int | str, PartialCall] = {}

    def add(self, chunk: Any) -> str:
        """Returns the text that the chunk adds."""
        if usage := chunk.get("usage"):
            self.usage = _read_usage(usage)
        added = ""
        for choice in chunk.get("choices") or ():
            if self._asked_for_one or not choice.get("index"):
                added = self._add_choice(choice)
                break
        self.text += added
        return added

    def reply(self) -> Reply:
        calls = [ToolCall(call.id, call.name, arguments(call.arguments)) for call in self.calls]
        return Reply(self.text, calls, self.thinking, self.usage)

    def _add_choice(self, choice: Any) -> str:
        if choice.get("finish_reason"):
            self.finished = True
        whole = choice.get("message")
        part = whole or choice.get("delta") or {}
        self.thinking += string(part.get("reasoning_content") or part.get("reasoning"))
        for piece in part.get("tool_calls") or ():
            function = piece.get("function") or piece.get("custom") or {}
            call = self._new_call() if whole else self._call_for(piece, function)
            call.id = call.id or string(piece.get("id"))
            call.name = call.name or string(function.get("name"))
            call.arguments += json_text(function.get("arguments") or function.get("input") or "")
        return text_of(part.get("content") or part.get("refusal"))

    def _call_for(self, piece: Any, function: Any) -> PartialCall:
        """The call that a streamed piece belongs to. Some servers send no index, and some no id either."""
        key = piece.get("index")
        if key is None and (function.get("name") or piece.get("id") in self._by_key):
            key = piece.get("id") or None
        if key is not None:
            if key not in self._by_key:
                self._by_key[key] = self._new_call()
            return self._by_key[key]
        if function.get("name") or not self.calls:
            return self._new_call()
        return self.calls[-1]

    def _new_call(self) -> PartialCall:
        self.calls.append(PartialCall())
        return self.calls[-1]


def _read_usage(usage: Any) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=count(usage.get("prompt_tokens")),
        output_tokens=count(usage.get("completion_tokens")),
        cached_tokens=count(details.get("cached_tokens")),
    )
