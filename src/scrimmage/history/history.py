"""A run's events, as rules and reports read them."""

import gc
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial, wraps
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import msgspec

from scrimmage.errors import UsageError
from scrimmage.history.events import FORMAT, Event
from scrimmage.history.folder import RunFolder, check_format
from scrimmage.history.packing import packed

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_Index = dict[tuple[str | None, str | None], list[Event]]
"""Events of one type by agent and task, with None for the one that is not asked about."""

_seq = attrgetter("seq")
_BATCH_BYTES = 2**16


class _Content(msgspec.Struct):
    id: str
    value: msgspec.Raw
    after: str | None = None


class History:
    """Iterates over its events in order."""

    def __init__(self, events: Iterable[Event], folder: RunFolder | None = None) -> None:
        self._folder = folder
        self._indexes: dict[tuple[str, bool, bool], _Index] = {}
        self._views: dict[tuple[object, ...], Any] = {}
        self._places: dict[str, array[int]] = defaultdict(partial(array, "I"))
        """Where each type is in `events`. Types are merged by these, with no need to fetch an event from memory."""
        self._merged: dict[frozenset[str], array[int]] = {}
        self.events: list[Event] = []  # Last, so that it is freed last: in their order, events go twice as fast.
        for place, event in enumerate(events):
            self.events.append(event)
            self._places[event.type].append(place)

    @classmethod
    def load(cls, path: str | Path | RunFolder) -> "History":
        """The history in a run's folder. A last line that a crash cut short is left out."""
        folder = path if isinstance(path, RunFolder) else RunFolder(path)
        with _lines(folder.history) as file:
            _check_version(file.readline(), folder.history)
        with uncollected():
            batches = packed(_read(folder.history, _events))
            return cls(chain.from_iterable(batches), folder)

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)

    def of(self, *types: str) -> list[Event]:
        """The events of these types, in order."""
        places = self._places.get(types[0], ()) if len(types) == 1 else self._places_of(types)
        events = self.events
        return [events[place] for place in places]

    def _places_of(self, types: tuple[str, ...]) -> Iterable[int]:
        present = frozenset(self._places.keys() & types)
        if present not in self._merged:  # Several rules ask for the same types.
            places = chain.from_iterable(self._places[type] for type in present)
            self._merged[present] = array("I", sorted(places))
        return self._merged[present]

    def latest(
        self, type: str, *, agent: str | None = None, task: str | None = None, before: Event | None = None
    ) -> Event | None:
        """The last event of this type, agent and task. It uses an index, so a rule may call it for every event."""
        events = self._index(type, agent is not None, task is not None).get((agent, task), [])
        end = bisect_left(events, before.seq, key=_seq) if before else len(events)
        return events[end - 1] if end else None

    def _index(self, type: str, by_agent: bool, by_task: bool) -> _Index:
        shape = (type, by_agent, by_task)
        if shape not in self._indexes:
            index = self._indexes[shape] = defaultdict(list)
            for event in self.of(type):
                agent = event.agent if by_agent else None
                task = event.task if by_task else None
                index[agent, task].append(event)
        return self._indexes[shape]

    def at(self, seq: int) -> Event | None:
        """The event with this `seq`."""
        events = self.events
        if isinstance(seq, int) and 0 < seq <= len(events) and events[seq - 1].seq == seq:
            return events[seq - 1]  # Its place in a history that is whole.
        place = bisect_left(events, seq, key=_seq)
        if place < len(events) and events[place].seq == seq:
            return events[place]
        return None

    @property
    def types(self) -> list[str]:
        """The types that occur."""
        return list(self._places)

    @property
    def info(self) -> dict[str, Any]:
        """The data of `run.started`."""
        if self.events and self.events[0].type == "run.started":
            return self.events[0].data
        return {}

    def content(self, id: str | None) -> Any:
        """The stored value that an event refers to; None if there is none."""
        if id and id in self._contents:
            return msgspec.json.decode(self._contents[id].value)
        return None

    def content_list(self, id: str | None) -> list[Any]:
        """The stored list that an event refers to, such as the `messages` of a `model.requested`."""
        return [msgspec.json.decode(self._contents[one].value) for one in self.content_ids(id)]

    def content_ids(self, id: str | None) -> list[str]:
        """The id of each value in a stored list. Lists that start alike share those of their start."""
        ids: list[str] = []
        contents = self._contents
        while id and id in contents and len(ids) < len(contents):  # A damaged file may hold a circle.
            ids.append(id)
            id = contents[id].after
        return ids[::-1]

    def output(self, process: str = "main", stream: str = "stdout") -> str:
        """What a process printed, as far as it was captured."""
        if self._folder is None:
            return ""
        try:
            return self._folder.log(process, stream).read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return ""

    @cached_property
    def _contents(self) -> dict[str, _Content]:
        if self._folder is None or not self._folder.content.exists():
            return {}
        with uncollected():
            batches = _read(self._folder.content, msgspec.json.Decoder(_Content))
            return {entry.id: entry for batch in batches for entry in batch}


def type_counts(history: History) -> dict[str, int]:
    return {type: len(places) for type, places in history._places.items()}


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


def _read(path: Path, decoder: msgspec.json.Decoder[T]) -> Iterator[list[T]]:
    """The file's lines in batches, which are quicker to decode. A last line with no end is left out."""
    with _lines(path) as file:
        while batch := file.read(_BATCH_BYTES) + file.readline():
            try:
                yield decoder.decode_lines(batch[: batch.rfind(b"\n") + 1])
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise _first_damage(path, decoder) or UsageError(f"{path} is damaged: {error}") from None


def _first_damage(path: Path, decoder: msgspec.json.Decoder[Any]) -> UsageError | None:
    with _lines(path) as file:
        for number, line in enumerate(file, 1):
            try:
                decoder.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                if not line.isspace():
                    return UsageError(f"{path}:{number}: this line is damaged: {error}")
    return None
