"""Knows a request again in another run, although its paths, ids and dates differ."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

from scrimmage.history import Event, History

_VOLATILE = re.compile(
    r"(?<![\w.])/[^\s\"']+"  # a path, or most of a URL
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b\d+(?:[-:]\d+){2,}(?:[T ][\d:]+)?(?:\.\d+)?"  # a date or a time
    r"|\b(?=[a-f]*\d)[0-9a-f]{8,}\b"
    r"|\d{5,}(?:\.\d+)?"
    r"|\[redacted [\w ]+\]"
    r"|\n"
)
_PHRASE = re.compile(r"\S.{0,58}(?<!\s)(?!\S)|\S+")
_MOST_PHRASES = 2000


def texts_of(system: str, messages: Sequence[tuple[str, str]]) -> list[str]:
    """A request's texts from its (role, text) pairs: the latest user text, the system prompt, then newest first."""
    latest = next((text for role, text in reversed(messages) if role == "user"), "")
    return [latest, system, *(text for _, text in reversed(messages))]


def stored_texts(history: History, request: Event) -> list[str]:
    """`texts_of` for a `model.requested`."""
    messages = history.content_list(request.data.get("messages"))
    system = history.content(request.data.get("system")) or ""
    return texts_of(system, [(message["role"], message.get("text", "")) for message in messages])


def has(texts: Sequence[str], phrase: str | None) -> bool:
    return phrase is None or any(phrase in text for text in texts)


def fingerprint(*texts: str) -> str:
    kept = _VOLATILE.sub("", "\0".join(texts))
    return f"{crc32(kept.encode(errors='replace')):08x}"


def steady(text: str) -> str:
    """Without what differs from run to run."""
    return " ".join(_VOLATILE.sub(" ", text).split())


def telling_phrase(texts: Sequence[str], rivals: Sequence[Sequence[str]]) -> str | None:
    """The first steady phrase of `texts` that the fewest rivals have too; None if they all have every phrase."""
    best, fewest = None, len(rivals)
    others = ["\n".join(rival) for rival in rivals]
    own = [text for text in texts if not all(text in rival for rival in rivals)]
    for _, phrase in zip(range(_MOST_PHRASES), _phrases(own), strict=False):
        if (shared := sum(phrase in other for other in others)) < fewest:
            best, fewest = phrase, shared
        if not fewest:
            break
    return best


def _phrases(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        for piece in _VOLATILE.split(text):
            yield from _PHRASE.findall(piece)
