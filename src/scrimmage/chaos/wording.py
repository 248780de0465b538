"""Knows a request again in another run, although its paths, ids and dates differ."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

_VOLATILE = re.compile(
    r"(?<![\w.])/[^\s\"']+"  # a path, or most of a URL
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    r"|\b\d+(?:[-:]\d+){2,}(?:[T ][\d:]+)?(?:\.\d+)?"  # a date or a time
    r"|\b(?=[a-f]*\d)[0-9a-f]{8,}\b"
    r"|\d{5,}(?:\.\d+)?"
    r"|\n"
)
_PHRASE = re.compile(r"\S.{0,58}(?<!\s)(?!\S)|\S+")
_MOST_PHRASES = 2000


def fingerprint(*texts: str) -> str:
    steady = _VOLATILE.sub("", "\0".join(texts))
    return f"{crc32(steady.encode(errors='replace')):08x}"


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
