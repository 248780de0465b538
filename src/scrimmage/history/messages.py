"""The stored messages and replies of model calls. Every request repeats those before it, so each is read once."""

from collections.abc import Iterator
from typing import Any

from scrimmage.history.history import History, view
from scrimmage.history.views import ModelCall


def messages_of(history: History, call: ModelCall) -> list[Any]:
    return [_content(history, id) for id in history.content_ids(call.request.messages)]


def texts_of(history: History, call: ModelCall) -> list[str]:
    """Its system prompt, and the words of each message."""
    words = [_words(history, id) for id in history.content_ids(call.request.messages)]
    return [system_of(history, call), *words]


def system_of(history: History, call: ModelCall) -> str:
    return _content(history, call.request.system) or ""


def opening_of(history: History, call: ModelCall) -> str:
    """Its first user text."""
    return _words(history, call.request.conversation)


def reply_of(history: History, call: ModelCall) -> Any:
    """Empty if there was none."""
    return _content(history, call.reply.reply if call.reply else None) or {}


def words_of(message: Any) -> str:
    """Of a message or a reply: its text, and that in the arguments of its calls."""
    arguments = strings_in([call.get("args") for call in message.get("calls", ())])
    return "\n".join([message.get("text", ""), *arguments])


@view
def _content(history: History, id: str | None) -> Any:
    return history.content(id)


@view
def _words(history: History, id: str | None) -> str:
    return words_of(_content(history, id) or {})


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from strings_in(item)
    elif isinstance(value, str):
        yield value
