"""What the lines of MONITOR say about streams."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Id = tuple[int, int]

_HEAD = re.compile(rb'[\d.]+ \[(\d+) .*?\] (?=")')
_WORD = re.compile(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"')
_OPTIONS = {"nomkstream": 1, "keepref": 1, "delref": 1, "acked": 1, "limit": 2, "maxlen": 2, "minid": 2}
"""The options of XADD, each with the number of words that it takes up."""


class Change(Struct):
    kind: Literal["add", "delete", "ack", "read up to", "drop"]
    stream: str
    """`*` for a drop of them all."""
    ids: list[Id] = []
    """An add has one only once it is known: MONITOR shows the `*` that was asked for, not the id that was given."""
    fields: dict[str, str] = {}


def parse_id(text: str) -> Id | None:
    found = re.fullmatch(r"([0-9]{1,20})(?:-([0-9]{1,20}))?", text)
    return (int(found[1]), int(found[2] or 0)) if found else None


def pairs(words: list[str]) -> dict[str, str]:
    return dict(zip(words[::2], words[1::2], strict=False))


def changes_in(line: bytes, database: str) -> Iterator[Change]:
    head = _HEAD.match(line)
    if not head:
        return
    words = (_unescape(word[1]) for word in _WORD.finditer(line, head.end()))
    command = next(words, "").lower()
    if head[1].decode() != database and command != "flushall":
        return
    if command in ("flushall", "flushdb"):
        yield Change("drop", "*")
    elif command in ("del", "unlink"):
        yield from (Change("drop", key) for key in words)
    elif command == "xadd":
        yield from _addition(*words)
    elif command == "xdel":
        stream, *ids = words
        yield Change("delete", stream, _ids(ids))
    elif command == "xack":
        stream, _group, *ids = words
        yield Change("ack", stream, _ids(ids))
    elif command == "xread":
        yield from _reads(words)


def _reads(words: Iterator[str]) -> Iterator[Change]:
    """After its options, XREAD has the word STREAMS, each stream's name, and then each one's cursor."""
    for word in words:
        if word.lower() == "streams":
            break
    rest = list(words)
    cursors = rest[len(rest) // 2 :]
    for stream, cursor in zip(rest, cursors, strict=False):
        yield Change("read up to", stream, _ids([cursor]))


def _addition(stream: str, *words: str) -> Iterator[Change]:
    at = 0
    while at < len(words) - 1 and words[at].lower() in _OPTIONS:
        option = words[at].lower()
        if words[at + 1] in ("=", "~"):  # As in MAXLEN ~ 100.
            at += 1
        at += _OPTIONS[option]
    id, *fields = words[at:] or [""]
    if fields and len(fields) % 2 == 0 and (id.endswith("*") or parse_id(id)):  # Else the server refused it.
        yield Change("add", stream, _ids([id]), pairs(fields))


def _ids(words: list[str]) -> list[Id]:
    return list(filter(None, map(parse_id, words)))


def _unescape(word: bytes) -> str:
    raw = word.decode("unicode_escape").encode("latin-1") if b"\\" in word else word
    return raw.decode(errors="surrogateescape")
