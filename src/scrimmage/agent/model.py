"""A Chat Completions client that retries as it is told."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from http.client import HTTPResponse
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.agent.link import BROKEN, Link
from scrimmage.agent.records import AgentError, Function, Message, Request, Usage
from scrimmage.agent.tools import Tool

SILENCE_SECONDS = 600.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 120.0

Answer = tuple[Message, Usage]


class _Function(Struct):
    name: str | None = None
    arguments: str | None = None


class _Call(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function = msgspec.field(default_factory=_Function)


class _Part(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Part | None = None
    delta: _Part | None = None
    finish_reason: str | None = None


class _Tokens(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Chunk(Struct):
    """A piece of a streamed reply. A whole reply reads as its only piece."""

    choices: list[_Choice] | None = None
    usage: _Tokens | None = None
    error: Any = None


class Model:
    def __init__(self, name: str, url: str, key: str | None, retries: int) -> None:
        self._name, self._retries = name, retries
        self._link = Link(url, key, SILENCE_SECONDS)
        self._not_before = 0.0

    def ask(self, messages: list[Message], tools: Iterable[Tool], stream: bool) -> Generator[str, None, Answer]:
        """Yields the text as it comes."""
        body: dict[str, Any] = {"model": self._name, "messages": msgspec.to_builtins(messages)}
        if offered := [{"type": "function", "function": _offer(tool)} for tool in tools]:
            body["tools"] = offered
        if stream:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        for attempt in range(self._retries + 1):
            if (wait := self._not_before - time.monotonic()) > LONGEST_PAUSE_SECONDS:
                raise AgentError(f"the model takes no request for another {wait:.0f} s", 429)
            time.sleep(max(wait, 0))
            said: list[str] = []
            pause = FIRST_PAUSE_SECONDS * 2 ** min(attempt, 5)
            try:
                with self._link.request("/chat/completions", body) as response:
                    if response.status == 200:
                        return (yield from _assemble(_chunks(response), said))
                    text = response.read().decode(errors="replace")
                    failure = AgentError(f"the model answered {response.status}: {_reason(text)}", response.status)
                    if not _may_pass(response.status, text):
                        raise failure
                    pause = max(pause, _retry_after(response))
            except BROKEN as error:
                failure = AgentError(f"no whole reply came from {self._link.host}: {error or type(error).__name__}")
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                failure = AgentError(f"the model's reply is malformed: {error}")
            self._not_before = time.monotonic() + pause  # It outlasts this call, so the next `send` waits too.
            if said:  # The caller has seen this text, and would see it twice.
                break
        raise failure


def _offer(tool: Tool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def _chunks(response: HTTPResponse) -> Iterator[_Chunk]:
    if "event-stream" not in response.getheader("content-type", ""):
        whole = msgspec.json.decode(response.read(), type=_Chunk)
        if not whole.error and not (whole.choices and whole.choices[0].message):
            raise msgspec.DecodeError("it holds no message")
        yield whole
        return
    finished = False
    for line in response:
        if not line.startswith(b"data:"):
            continue
        if line[5:].strip() == b"[DONE]":
            finished = True
        else:
            chunk = msgspec.json.decode(line[5:], type=_Chunk)
            finished = finished or any(choice.finish_reason for choice in chunk.choices or [])
            yield chunk
    if not finished:
        raise ConnectionError("the stream ended before its last event")


def _assemble(chunks: Iterator[_Chunk], said: list[str]) -> Generator[str, None, Answer]:
    calls: dict[int, list[str]] = {}
    usage = Usage()
    for chunk in chunks:
        if chunk.error:
            raise ConnectionError(_reason(msgspec.json.encode({"error": chunk.error}).decode()))
        if chunk.usage:
            usage = Usage(chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
        for choice in (chunk.choices or [])[:1]:
            part = choice.message or choice.delta or _Part()
            if text := part.content or part.refusal:
                said.append(text)
                yield text
            for piece in part.tool_calls or []:
                place = len(calls) - (not piece.function.name) if piece.index is None else piece.index
                id, name, args = calls.get(place, ["", "", ""])
                calls[place] = [piece.id or id, piece.function.name or name, args + (piece.function.arguments or "")]
    requests = [Request(id or f"call_{at}", Function(name, args), "function") for at, (id, name, args) in calls.items()]
    return Message("assistant", "".join(said) or (None if requests else ""), requests), usage


def _may_pass(status: int, body: str) -> bool:
    return (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in body


def _retry_after(response: HTTPResponse) -> float:
    from email.utils import parsedate_to_datetime

    told = response.getheader("retry-after", "")
    with suppress(ValueError):
        return float(response.getheader("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(told)
    with suppress(ValueError):
        return parsedate_to_datetime(told).timestamp() - time.time()
    return 0.0


def _reason(body: str) -> str:
    with suppress(msgspec.DecodeError, LookupError, TypeError):
        return str(msgspec.json.decode(body)["error"]["message"])
    return body[:500]
