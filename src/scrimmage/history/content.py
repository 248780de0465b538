"""Writes the large values that events refer to by id, each once."""

from hashlib import sha1

from msgspec import Raw

from scrimmage.history.append_file import AppendFile
from scrimmage.history.secrets import Secrets
from scrimmage.text.encoding import encode

_REMEMBERED = 100_000


class ContentWriter:
    def __init__(self, file: AppendFile, secrets: Secrets) -> None:
        self._file = file
        self._secrets = secrets
        self._kept: set[str] = set()

    def keep(self, raw: bytes, after: str | None) -> str:
        """`raw` is JSON. `after` is the id of the value before it in a list."""
        id = sha1(raw + after.encode() if after else raw, usedforsecurity=False).hexdigest()[:20]
        if id not in self._kept:
            if len(self._kept) == _REMEMBERED:
                self._kept.clear()  # At worst a value is stored once more, and memory stays flat.
            self._kept.add(id)
            entry = {"id": id, "after": after, "value": Raw(self._secrets.redact_json(raw))}
            self._file.write(encode(entry) + b"\n")
        return id
