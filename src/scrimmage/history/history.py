"""A run's events, as rules and reports read them."""

import gc
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import msgspec

from scrimmage.errors import UsageError
from scrimmage.history.events import FORMAT, Event
from scrimmage.history.folder import RunFolder, check_format

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_seq = attrgetter("seq")
_NEWLINE = ord("\n")


class _Content(msgspec.Struct):
    id: str
    value: msgspec.Raw
    after: str | None = None


class History:
    """Iterates over its events in order."""

    def __init__(self, events: Iterable[Event], folder: RunFolder | None = None) -> None:
        self.events = list(events)
        self._folder = folder
        self._by_type: dict[str, list[Event]] = defaultdict(list)
        for event in self.events:
            self._by_type[event.type].append(event)
        self._merged: dict[frozenset[str], list[Event]] = {}
        self._indexes: dict[tuple[str, bool, bool], dict[tuple[str | None, str | None], list[Event]]] = {}
        self._views: dict[tuple[object, ...], Any] = {}

    @classmethod
    def load(cls, path: str | Path) -> "History":
        """The history in a run's folder. A last line that a crash cut short is left out."""
        folder = RunFolder(path)
        with _lines(folder.history) as file:
            _check_version(file.readline(), folder.history)
        return cls(_read(folder.history, _events), folder)

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)

    def of(self, *types: str) -> list[Event]:
        """The events of these types, in order."""
        present = frozenset(self._by_type.keys() & types)
        if present not in self._merged:  # Several rules ask for the same types.
            lists = [self._by_type[type] for type in present]
            self._merged[present] = lists[0] if len(lists) == 1 else sorted(chain.from_iterable(lists), key=_seq)
        return list(self._merged[present])

    def latest(
        self, type: str, *, agent: str | None = None, task: str | None = None, before: Event | None = None
    ) -> Event | None:
        """The last event of this type, agent and task. It uses an index, so a rule may call it for every event."""
        shape = (type, agent is not None, task is not None)
        if shape not in self._indexes:
            index = self._indexes[shape] = defaultdict(list)
            for event in self._by_type.get(type, ()):
                index[event.agent if shape[1] else None, event.task if shape[2] else None].append(event)
        events = self._indexes[shape].get((agent, task), [])
        end = bisect_left(events, before.seq, key=_seq) if before else len(events)
        return events[end - 1] if end else None

    def at(self, seq: int) -> Event | None:
        """The event with this `seq`."""
        place = seq - 1  # Its place in a history that is whole.
        if not (isinstance(place, int) and 0 <= place < len(self.events) and self.events[place].seq == seq):
            place = bisect_left(self.events, seq, key=_seq)
        return self.events[place] if place < len(self.events) and self.events[place].seq == seq else None

    @property
    def types(self) -> list[str]:
        """The types that occur."""
        return list(self._by_type)

    @property
    def info(self) -> dict[str, Any]:
        """The data of `run.started`."""
        return self.events[0].data if self.events and self.events[0].type == "run.started" else {}

    def content(self, id: str | None) -> Any:
        """The stored value that an event refers to; None if there is none."""
        entry = self._contents.get(id) if id else None
        return msgspec.json.decode(entry.value) if entry else None

    def content_list(self, id: str | None) -> list[Any]:
        """The stored list that an event refers to, such as the `messages` of a `model.requested`."""
        values: list[Any] = []
        while id and (entry := self._contents.get(id)) and len(values) < len(self._contents):
            values.append(msgspec.json.decode(entry.value))
            id = entry.after
        return values[::-1]

    def output(self, process: str = "main", stream: str = "stdout") -> str:
        """What a process printed, as far as it was captured."""
        try:
            return self._folder.log(process, stream).read_bytes().decode(errors="replace") if self._folder else ""
        except FileNotFoundError:
            return ""

    @cached_property
    def _contents(self) -> dict[str, _Content]:
        if self._folder is None or not self._folder.content.exists():
            return {}
        return {entry.id: entry for entry in _read(self._folder.content, msgspec.json.Decoder(_Content))}


def view(function: Callable[[History, *Arguments], T]) -> Callable[[History, *Arguments], T]:
    """Makes a function of a history keep its result with that history, so that all who ask share the work."""

    @wraps(function)
    def cached(history: History, *arguments: *Arguments) -> T:
        key = (function, *arguments)
        if key not in history._views:
            history._views[key] = function(history, *arguments)
        found: T = history._views[key]
        return found

    return cached


_events = msgspec.json.Decoder(Event)


def _lines(path: Path) -> Any:
    try:
        return path.open("rb")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _check_version(first_line: bytes, path: Path) -> None:
    # Read apart from the events, whose shape a later format may change.
    if first_line.endswith(b"\n"):
        try:
            version = msgspec.json.decode(first_line)["data"]["format"]
        except (msgspec.DecodeError, UnicodeDecodeError, KeyError, TypeError):
            version = None
        check_format(version, FORMAT, path)


@contextmanager
def uncollected() -> Iterator[None]:
    """Pauses the cycle collector, which would walk a large history again and again and find no garbage in it."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _read(path: Path, decoder: msgspec.json.Decoder[T]) -> list[T]:
    items: list[T] = []
    with uncollected(), _lines(path) as file:
        decode, append = decoder.decode, items.append
        for number, line in enumerate(file, 1):
            if line[-1] == _NEWLINE:
                try:
                    append(decode(line))
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    if not line.isspace():
                        raise UsageError(f"{path}:{number}: this line is damaged: {error}") from None
    return items
