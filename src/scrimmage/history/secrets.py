"""Keeps secrets out of everything that is written.

There are two kinds. The sighting of a key fails a run, and its mark is final. The sighting of a private value only
warns, and must change no verdict, so each has a mark of its own from which the value can be restored in memory.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import TypeVar
from urllib.parse import quote, quote_plus

import msgspec

from scrimmage.text.encoding import encode

T = TypeVar("T")

MIN_LENGTH = 8
"""A shorter value turns up in innocent text, where hiding it would garble the record and blame the team."""

_MARK = re.compile(rb"\[redacted \w+(?: \d+)?\]")
_JSON_SCALAR = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[-\d][-+.\deE]*'


class Secret(msgspec.Struct, frozen=True):
    name: str
    mark: bytes
    is_key: bool


class Secrets:
    def __init__(self, keys: Mapping[str, str] = {}, seen: Callable[[Secret], None] = lambda secret: None) -> None:
        """`keys` maps each key's name to its value. `seen` is told of each secret that is redacted."""
        self._seen = seen
        self._secrets: dict[bytes, Secret] = {}
        self._restorable: dict[bytes, bytes] = {}
        for name, value in keys.items():
            self._secrets |= dict.fromkeys(_spellings(value), Secret(name, _mark(name, 1), is_key=True))
        self._keys = dict(self._secrets)
        self.add_private((name, line) for name, value in keys.items() for line in value.splitlines())

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def add_private(self, values: Iterable[tuple[str, str]]) -> None:
        """Each is a name and a value. The lines of a value count too, since text is often handled line by line."""
        for name, value in values:
            for part in [value, *value.splitlines()]:
                for spelling in _spellings(part.strip()):
                    self._add_spelling(name, spelling)
        longest_first = sorted(self._secrets, key=len, reverse=True)
        self._longest = max(map(len, self._secrets), default=0)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")

    @contextmanager
    def unreported(self) -> Iterator[None]:
        """What is redacted within this does not count as seen."""
        seen = self._seen
        self._seen = lambda secret: None
        try:
            yield
        finally:
            self._seen = seen

    def redact(self, raw: bytes) -> bytes:
        return self._pattern.sub(self._report, raw) if self._secrets else raw

    def redact_json(self, raw: bytes) -> bytes:
        """The result is still JSON, even where a secret was a number."""
        if self._secrets and self._pattern.search(raw):
            return _rewrite_json(raw, self.redact, self._secrets.__contains__)
        return raw

    def redact_text(self, text: str) -> str:
        """Call this before text is wrapped or split, since a part of a secret can no longer be recognised."""
        if not self._secrets:
            return text
        return self.redact(text.encode(errors="replace")).decode(errors="replace")

    def redact_chunk(self, raw: bytes) -> tuple[bytes, bytes]:
        """What can be written of a stream, and the rest: it may start a secret that the next chunk completes."""
        if not self._secrets:
            return raw, b""
        end = self.settled(raw)
        return self.redact(raw[:end]), raw[end:]

    def settled(self, raw: bytes) -> int:
        """How much of a stream's start is no part of a secret that more bytes could complete."""
        starts = (_start_of_unfinished(spelling, raw) for spelling in self._secrets)
        return self._past_secret(raw, min(starts, default=len(raw)))

    def spans(self, raw: bytes) -> list[tuple[int, int]]:
        """Where each secret starts and ends."""
        return [found.span() for found in self._pattern.finditer(raw)]

    def cut(self, text: str, size: int) -> str:
        """`text[:size]`, and the rest of a secret that this would halve, so that it is redacted when it is stored."""
        if not self._secrets or len(text) <= size:
            return text[:size]
        raw = text[: size + self._longest].encode(errors="replace")
        end = self._past_secret(raw, len(text[:size].encode(errors="replace")))
        return raw[:end].decode(errors="replace")

    def groups(self, found: re.Match[str]) -> dict[str, str | None]:
        """What the named groups captured. A part of a secret among it is a private value from now on."""
        groups = found.groupdict()
        if self._secrets and groups:
            parts = [part for group in groups for part in self._parts_within(found.string, *found.span(group))]
            if parts:
                self.add_private(parts)
        return groups

    def are_in(self, text: str) -> bool:
        return bool(self._pattern.search(text.encode(errors="replace")))

    def restore(self, raw: bytes) -> bytes:
        """With the private values back in place of their marks. Never store it without redacting it again."""
        if not self._restorable:
            return raw
        return _MARK.sub(lambda found: self._restorable.get(found[0], found[0]), raw)

    def restored(self, value: T) -> T:
        """`restore` for each text in a value."""
        if not self._restorable:
            return value
        raw = encode(value)
        if not _MARK.search(raw):
            return value
        return msgspec.json.decode(_rewrite_json(raw, self.restore), type=type(value))

    def redacted(self, value: T) -> T:
        """`redact` for each text in a value."""
        if not self._secrets:
            return value
        raw = encode(value)
        clean = self.redact_json(raw)
        return value if clean == raw else msgspec.json.decode(clean, type=type(value))

    def _add_spelling(self, name: str, spelling: bytes) -> None:
        if spelling in self._secrets:
            return
        for known, key in self._keys.items():
            if known in spelling:  # Else it would hide the sighting of that key.
                self._secrets[spelling] = key
                return
        taken = {secret.mark for secret in self._secrets.values()}
        marks = (_mark(name, number) for number in count(1))
        mark = next(mark for mark in marks if mark not in taken)
        self._secrets[spelling] = Secret(name, mark, is_key=False)
        self._restorable[mark] = spelling

    def _parts_within(self, text: str, start: int, end: int) -> Iterator[tuple[str, str]]:
        """The name and the piece of each secret that `text[start:end]` cuts through."""
        before = text[:start][-self._longest :].encode(errors="replace")
        inside = text[start:end].encode(errors="replace")
        after = text[end : end + self._longest].encode(errors="replace")
        for found in self._pattern.finditer(before + inside + after):
            first, last = (max(0, place - len(before)) for place in found.span())
            piece = inside[first:last]
            if len(piece) >= MIN_LENGTH and piece not in self._secrets:
                yield self._secrets[found[0]].name, piece.decode(errors="replace")

    def _past_secret(self, raw: bytes, place: int) -> int:
        """The place, or the end of the secret that lies across it."""
        for found in self._pattern.finditer(raw):
            if found.start() < place < found.end():
                return found.end()
        return place

    def _report(self, found: re.Match[bytes]) -> bytes:
        secret = self._secrets[found[0]]
        self._seen(secret)
        return secret.mark


def _mark(name: str, number: int) -> bytes:
    word = re.sub(rb"\W", b"_", name.encode(errors="replace"))
    return b"[redacted %s]" % word if number == 1 else b"[redacted %s %d]" % (word, number)


def _spellings(value: str) -> list[bytes]:
    """The value as it is, in a URL, as Python's text or bytes and in JSON; and each of these in JSON once more."""
    if len(value) < MIN_LENGTH:
        return []
    raw = value.encode(errors="surrogateescape")
    forms = [value, quote(raw, safe=""), quote(raw), quote_plus(raw), repr(value)[1:-1], repr(raw)[2:-1]]
    forms += [json.dumps(value, ensure_ascii=ascii)[1:-1] for ascii in (True, False)]
    forms += [json.dumps(form, ensure_ascii=False)[1:-1] for form in forms]
    return [form.encode(errors="surrogateescape") for form in dict.fromkeys(forms)]


def _start_of_unfinished(spelling: bytes, raw: bytes) -> int:
    start = raw.find(spelling[:1], max(0, len(raw) - len(spelling) + 1))
    while start >= 0 and not spelling.startswith(raw[start:]):
        start = raw.find(spelling[:1], start + 1)
    return start if start >= 0 else len(raw)


def _rewrite_json(
    raw: bytes, change: Callable[[bytes], bytes], is_secret: Callable[[bytes], bool] = lambda number: False
) -> bytes:
    """Applies `change` to the text of each string, and to each number that `is_secret`."""

    def rewrite(found: re.Match[bytes]) -> bytes:
        if found[0].startswith(b'"'):
            text = msgspec.json.decode(found[0], type=str).encode()
        elif is_secret(found[0]):
            text = found[0]
        else:
            return found[0]
        return encode(change(text).decode(errors="replace"))

    return re.sub(_JSON_SCALAR, rewrite, raw)
