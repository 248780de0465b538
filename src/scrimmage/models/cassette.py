"""The file of recorded replies: JSON, in lines short enough to read and to diff."""

import os
import re
from collections.abc import Callable, Mapping
from hashlib import sha1
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.history import check_format
from scrimmage.history.secrets import Secrets
from scrimmage.models.call import Call
from scrimmage.text.decoding import decode_text
from scrimmage.text.encoding import encode
from scrimmage.wire.model import Message, Refusal, Reply
from scrimmage.wire.writing import json_text

FORMAT = 1


class Question(Struct, frozen=True):
    """What tells one request from another, and shows how it has drifted."""

    agent: str
    lane: str
    step: int
    """From 1: one more than the model turns that the request carries."""
    model: str
    tools: list[str]
    system: str
    """A key of the cassette's `systems`."""
    opening: list[str]
    """The lines of the conversation's first user text."""
    carried: list[str]
    """The last model turn."""
    news: list[str]
    """What came after it."""


class Wire(Struct, frozen=True):
    """A response as it came, so that a replay keeps what a `Reply` has no place for."""

    protocol: str
    stream: bool
    status: int
    headers: dict[str, str]
    lines: list[str]


class Exchange(Struct, frozen=True, omit_defaults=True):
    request: Question
    reply: Reply | None = None
    error: Refusal | None = None
    wire: Wire | None = None


class Embedding(Struct, frozen=True):
    request: str
    response: str


class Cassette(Struct):
    format: int = FORMAT
    exchanges: list[Exchange] = []
    systems: dict[str, list[str]] = {}
    embeddings: list[Embedding] = []

    @classmethod
    def load(cls, path: Path) -> "Cassette":
        try:
            data = msgspec.json.decode(decode_text(path.read_bytes()), type=dict[str, Any])
            check_format(data.get("format"), FORMAT, path)
            return msgspec.convert(data, cls)
        except FileNotFoundError:
            raise UsageError(f"there is no cassette at {path}; make it with --models record") from None
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise UsageError(f"cannot read the cassette {path}: {getattr(error, 'strerror', error)}") from None

    def save(self, path: Path, secrets: Secrets) -> None:
        """All or nothing, so that a good cassette is never half replaced. Raises OSError."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            draft.write_bytes(msgspec.json.format(secrets.redact_json(encode(self)), indent=1) + b"\n")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


class Places:
    """The paths and addresses that differ in every run. A cassette holds `{{scrimmage:NAME}}` in their place."""

    def __init__(self, values: Mapping[str, str]) -> None:
        marks = {value: f"{{{{scrimmage:{name}}}}}" for name, value in values.items() if len(value) > 1}
        self._marks = sorted(marks.items(), key=lambda pair: -len(pair[0]))

    def hide(self, text: str) -> str:
        for value, mark in self._marks:
            text = re.sub(rf"{re.escape(value)}(?![\w-])", mark, text) if value in text else text
        return text

    def show(self, text: str) -> str:
        for value, mark in self._marks:
            text = text.replace(mark, value)
        return text


def question_of(call: Call, places: Places) -> tuple[Question, list[str]]:
    """The request as a cassette knows it, and the lines of its system prompt."""
    prompt = call.prompt
    turns, carried, news = 0, list[Message](), list[Message]()
    for message in prompt.messages:
        if message.role == "assistant":
            if news or not carried:
                turns, carried, news = turns + 1, [], []
            carried.append(message)
        elif message.role != "system":  # Reminders come and go with a coding agent's version and the clock.
            news.append(message)
    opening = next((message.text for message in prompt.messages if message.role == "user"), "")
    system = places.hide(prompt.system)
    question = Question(
        call.agent,
        call.lane,
        turns + 1,
        prompt.model,
        sorted(tool.name for tool in prompt.tools),
        sha1(system.encode(errors="replace"), usedforsecurity=False).hexdigest()[:8],
        places.hide(opening).split("\n"),
        _lines(carried, places),
        _lines(news[1:] if not turns and news and news[0].role == "user" else news, places),
    )
    return question, system.split("\n")


def _lines(messages: list[Message], places: Places) -> list[str]:
    said = [f"{message.role}: {message.text}" for message in messages if message.text or not message.calls]
    said += [f"call: {use.name} {json_text(use.args)}" for message in messages for use in message.calls]
    return [line for text in said for line in places.hide(text).split("\n")]


def rewritten(reply: Reply, change: Callable[[str], str]) -> Reply:
    """The reply with `change` applied to each text in it."""

    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: walk(item) for key, item in value.items()}
        return (
            [walk(item) for item in value]
            if isinstance(value, list)
            else change(value)
            if isinstance(value, str)
            else value
        )

    return msgspec.convert(walk(msgspec.to_builtins(reply)), Reply)
