"""Puts a Chat Completions reply together from a stream's chunks. A whole reply reads as its only chunk."""

from typing import Any

from msgspec import Struct

from scrimmage.wire.model import HostedCall, Page, Reply, Stop, ToolCall, Usage
from scrimmage.wire.reading import arguments, count, string, text_of
from scrimmage.wire.writing import json_text

_STOPS: dict[str, Stop] = {"length": "length", "content_filter": "safety"}


class PartialCall(Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""
    """As the model wrote them, JSON or not."""
    freeform: bool = False
    extra_content: Any = None

    def whole(self) -> ToolCall:
        return ToolCall(self.id, self.name, self.arguments if self.freeform else arguments(self.arguments))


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
        self._stop: Stop | None = None
        self._cited: dict[str, Page] = {}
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
        calls = [call.whole() for call in self.calls]
        hosted = []
        if self._cited:  # They are all that this protocol shows of a search.
            hosted.append(HostedCall("", "web_search", {}, list(self._cited.values())))
        return Reply(self.text, calls, self.thinking, self.usage, stop=self._stop, hosted=hosted)

    def _add_choice(self, choice: Any) -> str:
        if choice.get("finish_reason"):
            self.finished = True
            self._stop = _STOPS.get(choice["finish_reason"], self._stop)
        whole = choice.get("message")
        part = whole or choice.get("delta") or {}
        self.thinking += string(part.get("reasoning_content") or part.get("reasoning"))
        for piece in part.get("tool_calls") or ():
            function = piece.get("function") or piece.get("custom") or {}
            call = self._new_call() if whole else self._call_for(piece, function)
            call.id = call.id or string(piece.get("id"))
            call.name = call.name or string(function.get("name"))
            call.arguments += json_text(function.get("arguments") or function.get("input") or "")
            call.extra_content = call.extra_content or piece.get("extra_content")
            if piece.get("custom"):
                call.freeform = True
        for annotation in part.get("annotations") or ():
            self._add_citation(annotation.get("url_citation") or {})
        if part.get("refusal"):
            self._stop = self._stop or "refusal"
        return text_of(part.get("content") or part.get("refusal"))

    def _add_citation(self, citation: Any) -> None:
        url = string(citation.get("url"))
        if url:
            self._cited.setdefault(url, Page(url, string(citation.get("title"))))

    def _call_for(self, piece: Any, function: Any) -> PartialCall:
        """The call that a streamed piece belongs to. Some servers send no index, and some no id either."""
        key = piece.get("index")
        if key is None and (function.get("name") or piece.get("id") in self._by_key):
            key = piece.get("id") or None
        if key is not None:
            if key not in self._by_key or _begins_another(self._by_key[key], piece, function):
                self._by_key[key] = self._new_call()
            return self._by_key[key]
        if function.get("name") or not self.calls:
            return self._new_call()
        return self.calls[-1]

    def _new_call(self) -> PartialCall:
        self.calls.append(PartialCall())
        return self.calls[-1]


def _begins_another(call: PartialCall, piece: Any, function: Any) -> bool:
    """Gemini has given all of its parallel calls the index 0."""
    return bool(call.id and call.name and function.get("name") and piece.get("id") not in (None, "", call.id))


def _read_usage(usage: Any) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    given = count(usage.get("prompt_tokens"))
    written = count(usage.get("completion_tokens"))
    if given:  # Gemini bills its thinking as output, and counts it only in the total.
        written = max(written, count(usage.get("total_tokens")) - given)
    return Usage(given, written, count(details.get("cached_tokens")), count(details.get("cache_write_tokens")))
