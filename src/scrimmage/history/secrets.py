"""Keeps secrets out of everything that is written."""

import json
import re
from collections.abc import Callable, Mapping
from urllib.parse import quote

MIN_LENGTH = 8
"""A shorter value turns up in innocent text, where hiding it would garble the record and blame the team."""


class Secrets:
    def __init__(self, values: Mapping[str, str], seen: Callable[[str], None]) -> None:
        """`values` maps each secret's name to its value. `seen` is told the name of each one that is redacted."""
        self._seen = seen
        self._names = {
            spelling.encode(errors="surrogateescape"): name
            for name, value in values.items()
            if len(value) >= MIN_LENGTH
            for spelling in _spellings(value)
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first))) if self._names else None

    def redact(self, raw: bytes) -> bytes:
        return self._pattern.sub(self._replace, raw) if self._pattern else raw

    def redact_text(self, text: str) -> str:
        """Call this before text is cut or quoted, since a part of a secret can no longer be recognised."""
        return self.redact(text.encode(errors="replace")).decode(errors="replace")

    def unfinished(self, raw: bytes) -> int:
        """How many bytes at the end of a chunk may be the start of a secret that the next chunk completes."""
        starts = (size for secret in self._names for size in range(1, len(secret)) if raw.endswith(secret[:size]))
        return max(starts, default=0)

    def _replace(self, found: re.Match[bytes]) -> bytes:
        name = self._names[found[0]]
        self._seen(name)
        return b"[redacted %s]" % re.sub(rb"\W", b"_", name.encode())


def _spellings(value: str) -> set[str]:
    """The value as it is, in a URL, in JSON, and in JSON inside JSON (a tool call's arguments)."""
    escaped = {json.dumps(value, ensure_ascii=ascii)[1:-1] for ascii in (True, False)}
    twice = {json.dumps(text, ensure_ascii=False)[1:-1] for text in escaped}
    return {value, quote(value, safe="", errors="surrogateescape"), *escaped, *twice}
