"""The models' part of a cassette."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.exchange.cassette import Placeholders
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.digests import digest, settings_of
from scrimmage.wire.model import Message, Refusal, Reply
from scrimmage.wire.writing import json_text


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
    settings: dict[str, str] | None = None
    """A digest of each field of the request, and under `*` of all of it. Older cassettes have none."""

    @property
    def key(self) -> tuple[str, str, int]:
        return self.agent, self.lane, self.step


class Wire(Struct, frozen=True):
    """A response as it came, so that a replay keeps what a `Reply` has no place for."""

    protocol: str
    stream: bool
    status: int
    headers: dict[str, str]
    lines: list[str]


class Recording(Struct, frozen=True, omit_defaults=True):
    request: Question
    reply: Reply | None = None
    error: Refusal | None = None
    wire: Wire | None = None


class Embedding(Struct, frozen=True):
    request: str
    response: str


class ModelRecordings(Struct):
    exchanges: list[Recording] = []
    systems: dict[str, list[str]] = {}
    embeddings: list[Embedding] = []


def question_of(call: ModelExchange, placeholders: Placeholders) -> tuple[Question, list[str]]:
    """The request as a cassette knows it, and the lines of its system prompt."""
    prompt = call.prompt
    turns, carried, news = _last_turn(prompt.messages)
    if not turns and news and news[0].role == "user":
        del news[0]  # That is the opening.
    opening = next((message.text for message in prompt.messages if message.role == "user"), "")
    system = placeholders.hide(prompt.system)
    question = Question(
        agent=call.agent,
        lane=call.lane,
        step=turns + 1,
        model=prompt.model,
        tools=sorted(tool.name for tool in prompt.tools),
        system=digest(system),
        opening=placeholders.hide(opening).split("\n"),
        carried=_lines(carried, placeholders),
        news=_lines(news, placeholders),
        settings=settings_of(call.request.body, placeholders),
    )
    return question, system.split("\n")


def _last_turn(messages: list[Message]) -> tuple[int, list[Message], list[Message]]:
    """How many turns the model has had, the messages of the last, and those that came after it."""
    turns = 0
    carried: list[Message] = []
    news: list[Message] = []
    for message in messages:
        if message.role == "assistant":
            if news or not carried:
                turns += 1
                carried = []
                news = []
            carried.append(message)
        elif message.role != "system":  # Reminders come and go with a coding agent's version and the clock.
            news.append(message)
    return turns, carried, news


def _lines(messages: list[Message], placeholders: Placeholders) -> list[str]:
    said = [f"{message.role}: {message.text}" for message in messages if message.text or not message.calls]
    said += [f"call: {use.name} {json_text(use.args)}" for message in messages for use in message.calls]
    return [line for text in said for line in placeholders.hide(text).split("\n")]


def rewritten(reply: Reply, change: Callable[[str], str]) -> Reply:
    """The reply with `change` applied to each text in it."""

    def walk(value: Any) -> Any:
        match value:
            case dict():
                return {key: walk(item) for key, item in value.items()}
            case list():
                return [walk(item) for item in value]
            case str():
                return change(value)
        return value

    return msgspec.convert(walk(msgspec.to_builtins(reply)), Reply)
