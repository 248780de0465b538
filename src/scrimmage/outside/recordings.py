"""The outside calls in a cassette, and which of them answers a call."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from typing import Any

from msgspec import UNSET, Struct

from scrimmage.outside.keys import MASK
from scrimmage.text import volatile
from scrimmage.text.encoding import encode

_LONGEST_KEPT = 16 * 1024
"""Bytes of a body that the cassette itself holds."""
_INCIDENTAL = volatile.any_of(
    volatile.UUID, volatile.ISO_DATE, volatile.TIME_OF_DAY, volatile.UNIX_MOMENT, volatile.hex_id(16), ignore_case=True
)
_REDACTION = volatile.any_of(volatile.REDACTION)


class Asked(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What tells a call from others. Its other headers do not."""

    method: str
    to: str
    """A URL without its query, or the name of an MCP server."""
    query: dict[str, Any] = {}
    body: Any = None
    """For MCP, the parameters."""
    range: str | None = None

    @property
    def kind(self) -> tuple[str, str]:
        """Only a recording of the same kind can answer it."""
        return self.method, _INCIDENTAL.sub("", _REDACTION.sub("", self.to))

    def __str__(self) -> str:
        parts = [encode(part).decode() for part in (self.query, self.body, self.range) if part]
        return " ".join([self.method, self.to, *parts])


class Recording(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Its body is `json`, or the lines of `text`, or in a `file` beside the cassette."""

    asked: Asked
    status: int = 200
    headers: dict[str, str] = {}
    json: Any = UNSET
    text: list[str] = []
    file: str | None = None
    by: str | None = None
    """The test that recorded it, in a cassette that tests may share."""


class OutsideRecordings(Struct):
    http: list[Recording] = []
    mcp: list[Recording] = []


def played_to(test: str | None, recordings: list[Recording]) -> list[Recording]:
    """A call that several tests have recorded gets the answers of one: this test's, or else the first's."""
    own_first = sorted(recordings, key=lambda recording: recording.by != test)
    owners: dict[str, str | None] = {}
    return [one for one in own_first if owners.setdefault(str(one.asked), one.by) == one.by]


def is_short(raw: bytes) -> bool:
    return len(raw) <= _LONGEST_KEPT


def shortened(body: Any, ignored: Collection[str]) -> Any:
    """A long request is known by its digest."""
    if is_short(encode(body)):
        return body
    steady = _INCIDENTAL.sub("", _REDACTION.sub("", _spelt(_without(body, ignored))))
    digest = sha256(steady.encode()).digest()[:8]
    return f"(a long body, with digest {digest.hex('.')})"


SAME = 2
ALIKE = 1
"""The same but for times and ids."""


def likeness(recorded: Asked, asked: Asked, ignored: Collection[str]) -> int | None:
    """A key may be another one, or a dummy, or missing, so a field that held one in either call is passed over."""
    parts = [[one.to, one.query, one.body, one.range] for one in (recorded, asked)]
    passed_over = {*ignored, *_masked_names(parts)}
    then, now = (_REDACTION.sub("", _spelt(_without(part, passed_over))) for part in parts)
    if then == now:
        return SAME
    return ALIKE if _INCIDENTAL.sub("", then) == _INCIDENTAL.sub("", now) else None


def without_incidentals(asked: Asked) -> str:
    return _INCIDENTAL.sub("", str(asked))


def _spelt(data: Any) -> str:
    return encode(data).decode()


def _masked_names(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from (name for name, value in data.items() if value == MASK)
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _masked_names(item)


def _without(data: Any, names: Collection[str]) -> Any:
    """Its fields are also put in order."""
    if isinstance(data, dict):
        return {name: _without(data[name], names) for name in sorted(data) if name not in names}
    if isinstance(data, list):
        return [_without(item, names) for item in data]
    return data
