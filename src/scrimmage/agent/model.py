"""A Chat Completions client that retries as it is told."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from http.client import HTTPResponse
from typing import Any

import msgspec

from scrimmage.agent.json_api import JsonApi
from scrimmage.agent.records import AgentError, Function, Message, Request, Usage
from scrimmage.agent.tools import Tool
from scrimmage.http_client.direct import FAILURES
from scrimmage.http_client.retry import is_transient, pause_after, retry_after
from scrimmage.wire.chat.assembly import Assembly
from scrimmage.wire.reading import MALFORMED

SILENCE_SECONDS = 600.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 120.0

Answer = tuple[Message, Usage]


class _Transient(Exception):
    """This attempt failed, and another may succeed."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        self.error = AgentError(message, status)
        self.retry_after = retry_after


class Model:
    def __init__(self, name: str, url: str, key: str | None, retries: int) -> None:
        self._name = name
        self._retries = retries
        self._api = JsonApi(url, key, SILENCE_SECONDS)
        self._not_before = 0.0
        """It outlasts a call of `ask`, so that the next turn waits too."""

    def ask(self, messages: list[Message], tools: Iterable[Tool], stream: bool) -> Generator[str, None, Answer]:
        """Yields the text as it comes."""
        body = _request_body(self._name, messages, tools, stream)
        for attempt in range(self._retries + 1):
            self._wait()
            reply = Assembly(asked_for_one=True)
            try:
                yield from self._attempt(body, reply)
                return _answer(reply)
            except _Transient as failure:
                error = failure.error
                self._not_before = time.monotonic() + pause_after(attempt, FIRST_PAUSE_SECONDS, failure.retry_after)
            if reply.text:  # The caller has seen this text, and would see it twice.
                break
        raise error

    def _wait(self) -> None:
        seconds = self._not_before - time.monotonic()
        if seconds > LONGEST_PAUSE_SECONDS:
            raise AgentError(f"the model takes no request for another {seconds:.0f} s", 429)
        if seconds > 0:
            time.sleep(seconds)

    def _attempt(self, body: dict[str, Any], reply: Assembly) -> Iterator[str]:
        try:
            with self._api.request("/chat/completions", body) as response:
                if response.status != 200:
                    raise _refusal(response)
                yield from _read(response, reply)
        except FAILURES as error:
            reason = str(error) or type(error).__name__
            raise _Transient(f"no whole reply came from {self._api.host}: {reason}") from None


def _request_body(model: str, messages: list[Message], tools: Iterable[Tool], stream: bool) -> dict[str, Any]:
    body: dict[str, Any] = {"model": model, "messages": msgspec.to_builtins(messages)}
    if offered := [_offer(tool) for tool in tools]:
        body["tools"] = offered
    if stream:
        body["stream"] = True
        body["stream_options"] = {"include_usage": True}
    return body


def _offer(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _refusal(response: HTTPResponse) -> Exception:
    body = response.read().decode(errors="replace")
    message = f"the model answered {response.status}: {_reason(body)}"
    if is_transient(response.status, body):
        return _Transient(message, response.status, retry_after(response.getheader))
    return AgentError(message, response.status)


def _read(response: HTTPResponse, reply: Assembly) -> Iterator[str]:
    """Adds the response to `reply`, and yields its text as it comes."""
    try:
        if "event-stream" in response.getheader("content-type", ""):
            chunks = _streamed_chunks(response, reply)
        else:
            chunks = _only_chunk(response)
        for chunk in chunks:
            if text := reply.add(chunk):
                yield text
    except FAILURES:  # Some are a ValueError too.
        raise
    except MALFORMED as error:
        raise _Transient(f"the model's reply is malformed: {error}") from None


def _only_chunk(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    chunk = _parse_chunk(response.read())
    choices = chunk.get("choices")
    if not choices or choices[0].get("message") is None:
        raise ValueError("it holds no message")
    yield chunk


def _streamed_chunks(response: HTTPResponse, reply: Assembly) -> Iterator[dict[str, Any]]:
    done = False
    for line in response:
        if not line.startswith(b"data:"):
            continue
        data = line.removeprefix(b"data:").strip()
        if data == b"[DONE]":
            done = True
        else:
            yield _parse_chunk(data)
    if not (done or reply.finished):
        raise ConnectionError("the stream ended before its last event")


def _parse_chunk(data: bytes) -> dict[str, Any]:
    chunk = msgspec.json.decode(data, type=dict[str, Any])
    if error := chunk.get("error"):  # It may come in a response that began with 200.
        raise ConnectionError(_reason(msgspec.json.encode({"error": error}).decode()))
    return chunk


def _answer(reply: Assembly) -> Answer:
    requests = [
        Request(call.id or f"call_{place}", Function(call.name, call.arguments), "function", call.extra_content)
        for place, call in enumerate(reply.calls)
    ]
    content = None if requests and not reply.text else reply.text
    return Message("assistant", content, requests), Usage(reply.usage.input_tokens, reply.usage.output_tokens)


def _reason(body: str) -> str:
    with suppress(msgspec.DecodeError, LookupError, TypeError):
        return str(msgspec.json.decode(body)["error"]["message"])
    return body[:500]
