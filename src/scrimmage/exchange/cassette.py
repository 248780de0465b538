"""The file of recorded answers: JSON, in lines short enough to read and to diff. Each channel has keys in it."""

import fcntl
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from scrimmage.atomic import write_atomically
from scrimmage.errors import UsageError
from scrimmage.exchange.base import Exchange
from scrimmage.history import check_format
from scrimmage.history.secrets import Secrets
from scrimmage.text.decoding import decode_text
from scrimmage.text.encoding import encode

FORMAT = 1

Part = TypeVar("Part")
R = TypeVar("R")


def load(path: Path, part: type[Part]) -> Part:
    """One channel's part of a cassette."""
    try:
        data = msgspec.json.decode(decode_text(path.read_bytes()), type=dict[str, Any])
        check_format(data.get("format"), FORMAT, path)
        return msgspec.convert(data, part)
    except FileNotFoundError:
        raise UsageError(f"there is no cassette at {path}; make it with --models record") from None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(f"cannot read the cassette {path}: {getattr(error, 'strerror', error)}") from None


def save(path: Path, secrets: Secrets, part: Struct) -> None:
    """The other channels' parts stay as they are. Raises OSError."""
    data: dict[str, Any] = {}
    with suppress(UsageError):
        data = load(path, dict)
    data |= {"format": FORMAT} | msgspec.structs.asdict(part)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, msgspec.json.format(secrets.redact_json(encode(data)), indent=1) + b"\n")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """For whoever saves a cassette that another test may be saving too. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)  # The file itself is replaced.
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


class Placeholders:
    """The paths and addresses that differ in every run. A cassette holds `{{scrimmage:NAME}}` in their place."""

    def __init__(self, values: Mapping[str, str]) -> None:
        marks = {value: f"{{{{scrimmage:{name}}}}}" for name, value in values.items() if len(value) > 1}
        self._marks = sorted(marks.items(), key=lambda pair: -len(pair[0]))

    def hide(self, text: str) -> str:
        for value, mark in self._marks:
            if value in text:
                text = re.sub(_whole(value), mark, text)
        return text

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the text has what `hide` replaces."""
        return [found.span() for value, _ in self._marks for found in re.finditer(_whole(value), text)]

    def show(self, text: str) -> str:
        for value, mark in self._marks:
            text = text.replace(mark, value)
        return text


def _whole(value: str) -> str:
    return rf"{re.escape(value)}(?![\w-])"


class Recordings(Generic[R]):
    """Gathers one channel's recordings as a run goes on."""

    def __init__(self) -> None:
        self._by_exchange: dict[tuple[str, int], R] = {}
        self._lost: list[tuple[object, tuple[str, int]]] = []
        """What was asked, for each recording whose answer the client never got."""

    def add(self, exchange: Exchange, asked: object, recording: R) -> None:
        # The rest of the conversation follows from a retry's answer, and not from the one that was lost.
        for lost in [lost for lost in self._lost if lost[0] == asked]:
            self._lost.remove(lost)
            del self._by_exchange[lost[1]]
        key = exchange.agent, exchange.number
        self._by_exchange[key] = recording

        def on_delivery(whole: bool) -> None:
            if not whole:
                self._lost.append((asked, key))

        exchange.on_delivery = on_delivery

    def in_order(self) -> list[R]:
        """By agent, so that two recordings diff well however their agents interleaved."""
        return [self._by_exchange[key] for key in sorted(self._by_exchange)]


class _Candidate(NamedTuple):
    """The greatest is played."""

    fit: Any
    unplayed: bool
    precedence: int
    """Of those that fit alike: the first that is unplayed, or else the last, as when a client polls."""
    place: int


class Playback(Generic[R]):
    """Plays one channel's recordings. One that was played answers again only the same request."""

    def __init__(self, recordings: Sequence[R], key: Callable[[R], Hashable]) -> None:
        """Only recordings with a request's `key` can answer it."""
        self._recordings = recordings
        self._places: dict[Hashable, list[int]] = defaultdict(list)
        for place, recording in enumerate(recordings):
            self._places[key(recording)].append(place)
        self._played: dict[int, object] = {}
        """What was asked when each was played."""

    def play(self, exchange: Exchange | None, key: Hashable, asked: object, fit: Callable[[R], Any]) -> R | None:
        """`fit` says how well a recording suits the request, in values that compare; None if it does not.

        If the `exchange` does not get its answer, that counts as unplayed.
        """
        candidates = []
        for place in self._places.get(key, ()):
            unplayed = place not in self._played
            if unplayed or self._played[place] == asked:
                how_well = fit(self._recordings[place])
                if how_well is not None:
                    candidates.append(_Candidate(how_well, unplayed, -place if unplayed else place, place))
        if not candidates:
            return None
        best = max(candidates)
        if best.unplayed:
            self._mark_played(best.place, exchange, asked)
        return self._recordings[best.place]

    def unplayed(self) -> list[R]:
        return [recording for place, recording in enumerate(self._recordings) if place not in self._played]

    def _mark_played(self, place: int, exchange: Exchange | None, asked: object) -> None:
        def on_delivery(whole: bool) -> None:
            if not whole:
                del self._played[place]

        self._played[place] = asked
        if exchange:
            exchange.on_delivery = on_delivery
