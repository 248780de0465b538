"""Knows a request again in another run, although its paths, ids and dates differ."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from zlib import crc32

from scrimmage.text import volatile

_VOLATILE = volatile.any_of(
    volatile.PATH,
    rf"\b{volatile.UUID}\b",
    volatile.NUMBER_GROUPS,
    volatile.hex_id(8),
    volatile.LONG_NUMBER,
    volatile.REDACTION,
    volatile.LINE_END,
)
_PHRASE = re.compile(r"\S.{0,58}(?<!\s)(?!\S)|\S+")
_MOST_PHRASES = 2000
FREE_RIVALS = 16
"""Where no reply was held, it is not known which requests could have been out together. The next so many count."""


def texts_of(system: str, messages: Sequence[tuple[str, str]]) -> list[str]:
    """A request's texts from its (role, text) pairs: the latest user text, the system prompt, then newest first."""
    latest = next((text for role, text in reversed(messages) if role == "user"), "")
    return [latest, system, *(text for _, text in reversed(messages))]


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
    best = None
    fewest = len(rivals)
    others = ["\n".join(rival) for rival in rivals]
    own = [text for text in texts if not all(text in rival for rival in rivals)]
    for phrase in islice(_phrases(own), _MOST_PHRASES):
        shared = sum(phrase in other for other in others)
        if shared < fewest:
            best = phrase
            fewest = shared
        if not fewest:
            break
    return best


def _phrases(texts: Sequence[str]) -> Iterator[str]:
    for text in texts:
        for piece in _VOLATILE.split(text):
            yield from _PHRASE.findall(piece)
