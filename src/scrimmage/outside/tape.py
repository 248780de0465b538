"""Records outside calls into a cassette, or plays them from it."""

from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches
from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.atomic import write_atomically
from scrimmage.errors import UsageError
from scrimmage.exchange import cassette
from scrimmage.exchange.cassette import Placeholders, Playback
from scrimmage.history import Log
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import readable
from scrimmage.outside.keys import Keys
from scrimmage.outside.recordings import (
    ALIKE,
    Asked,
    OutsideRecordings,
    Recording,
    is_short,
    likeness,
    played_to,
    shortened,
    without_incidentals,
)
from scrimmage.text.encoding import encode
from scrimmage.web import Response

Part = Literal["http", "mcp"]

_PARTS: tuple[Part, ...] = ("http", "mcp")
_FILES = "files"
"""The folder beside the cassettes. Its files are named by their content, so tests share a download."""
_CHANGING_HEADERS = {"date", "age", "expires"}
_HOW = "make it with --record-outside, or --models record"


class Recorder:
    def __init__(self, keys: Keys, placeholders: Placeholders, test: str | None) -> None:
        """`test` is given if other tests may share the cassette."""
        self.awaited = 0
        """How many HTTP calls have gone out, and have no whole answer yet."""
        self._test = test
        self._keys = keys
        self._placeholders = placeholders
        self._heard: list[tuple[Part, Asked, Response]] = []

    @property
    def was_used(self) -> bool:
        return bool(self._heard or self.awaited)

    def add(self, part: Part, asked: Asked, response: Response, ignored: Collection[str] = ()) -> None:
        """Even an answer that the team never got is kept, since its call had its effect."""
        assert isinstance(response.body, bytes)
        body = response.body
        data = readable(body, response.headers.get("content-type", ""))
        if (masked := self._keys.received(data)) != data:
            body = _as_sent(masked, body)
        headers = {name: value for name, value in response.headers.items() if name not in _CHANGING_HEADERS}
        asked = _portable(asked, self._placeholders, ignored)
        self._heard.append((part, asked, Response(response.status, body, self._keys.headers(headers))))

    def save(self, path: Path, log: Log) -> None:
        """Raises OSError. Keys are hidden only now, since one may have been learnt after it was first seen."""
        with cassette.locked(path):
            recordings = OutsideRecordings()
            with suppress(UsageError):
                recordings = cassette.load(path, OutsideRecordings)
            for part in _PARTS:
                own = [self._recording(asked, said, path.parent) for at, asked, said in self._heard if at == part]
                others = [one for one in getattr(recordings, part) if one.by not in (None, self._test)]
                in_order = sorted([*others, *self._keys.hide(own)], key=lambda one: one.by or "")
                setattr(recordings, part, in_order)
            cassette.save(path, log.secrets, recordings)

    def _recording(self, asked: Asked, response: Response, folder: Path) -> Recording:
        assert isinstance(response.body, bytes)
        recording = Recording(asked, response.status, response.headers, by=self._test)
        body = self._keys.hide_bytes(response.body)
        with suppress(UnicodeDecodeError):
            body = self._placeholders.hide(body.decode()).encode()
            if is_short(body):
                data = readable(body, "")
                if isinstance(data, dict | list) and encode(data) == body:  # Else the team would get other bytes.
                    return replace(recording, json=data)
                return replace(recording, text=body.decode().split("\n") if body else [])
        name = f"{_FILES}/{sha256(body).hexdigest()[:32]}"
        (folder / _FILES).mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, body)
        return replace(recording, file=name)


class Player:
    def __init__(self, path: Path, log: Log, placeholders: Placeholders, test: str | None) -> None:
        self._test = test
        self._path = path
        self._log = log
        self._placeholders = placeholders
        self._recordings = OutsideRecordings()
        self._flaw = f"there is no cassette at {path}; {_HOW}"
        if path.exists():
            try:
                self._recordings = cassette.load(path, OutsideRecordings)
                self._flaw = ""
            except UsageError as error:
                self._flaw = str(error)
        kind = attrgetter("asked.kind")
        self._playbacks = {part: Playback(played_to(test, getattr(self._recordings, part)), kind) for part in _PARTS}
        self._warned: set[object] = set()

    def has_server(self, name: str) -> bool:
        return any(recording.asked.to == name for recording in self._recordings.mcp)

    def unplayed(self) -> list[Asked]:
        """Clients differ in what they ask an MCP server besides its tools, so only those calls count."""
        calls = [one for one in self._playbacks["mcp"].unplayed() if one.asked.method == "tools/call"]
        left = [*self._playbacks["http"].unplayed(), *calls]
        if any(one.by == self._test for one in [*self._recordings.http, *self._recordings.mcp]):
            left = [one for one in left if one.by == self._test]
        return [recording.asked for recording in left]

    def play(self, part: Part, asked: Asked, ignored: Collection[str] = ()) -> Response:
        """Raises `Unanswerable`."""
        if self._flaw:
            raise Unanswerable(self._flaw, "cassette")
        asked = _portable(asked, self._placeholders, ignored)

        def fit(recording: Recording) -> int | None:
            return likeness(recording.asked, asked, ignored)

        same_again = asked.kind if ignored else without_incidentals(asked)
        recording = self._playbacks[part].play(None, asked.kind, same_again, fit)
        if recording is None:
            raise Unanswerable(self._why_not(part, asked), "cassette")
        if fit(recording) == ALIKE and asked.kind not in self._warned:
            self._warned.add(asked.kind)
            self._log.warn(f"{asked!s:.200} got the recorded answer to {recording.asked!s:.200}")
        return Response(recording.status, self._body_of(recording), dict(recording.headers))

    def _why_not(self, part: Part, asked: Asked) -> str:
        recorded = [str(recording.asked)[:300] for recording in getattr(self._recordings, part)]
        nearest = get_close_matches(str(asked)[:300], recorded, n=1, cutoff=0.5)
        hint = f" (the nearest is {nearest[0]})" if nearest else ""
        return f"the cassette has no such call{hint}; {_HOW}"

    def _body_of(self, recording: Recording) -> bytes:
        if recording.json is not UNSET:
            body = encode(recording.json)
        elif recording.file:
            body = self._read(recording.file)
        else:
            body = "\n".join(recording.text).encode()
        if b"{{scrimmage:" in body:
            body = self._placeholders.show(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        return self._log.secrets.restore(body)

    def _read(self, name: str) -> bytes:
        file = self._path.parent / _FILES / Path(name).name  # A cassette must not name any other file of yours.
        try:
            return file.read_bytes()
        except OSError as error:
            raise Unanswerable(f"cannot read {file}, which the cassette names: {error.strerror}", "cassette") from None


def _portable(asked: Asked, placeholders: Placeholders, ignored: Collection[str]) -> Asked:
    asked = msgspec.json.decode(placeholders.hide(encode(asked).decode()), type=Asked)
    return replace(asked, body=shortened(asked.body, ignored))


def _as_sent(data: Any, like: bytes) -> bytes:
    """Text, JSON or a form."""
    if isinstance(data, str):
        return data.encode()
    return encode(data) if like.lstrip()[:1] in b"{[" else urlencode(data, doseq=True).encode()
