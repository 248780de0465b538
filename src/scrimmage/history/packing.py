"""Lays freshly decoded events out in memory, for which the rules would otherwise wait half of their time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from scrimmage.history.events import Event


class _Names(dict[str | None, Any]):
    """The one copy that is kept of each type, source, agent and task."""

    def __missing__(self, name: str | None) -> str | None:
        # The decoder's copy lies among the data. New ones lie side by side, where a rule finds them sooner.
        copy = name and name.encode().decode()
        self[copy] = copy
        return copy


def packed(batches: Iterable[list[Event]]) -> Iterator[list[Event]]:
    """The same events in the same order, made to take less memory and be quicker to go through."""
    names = _Names()
    for batch in batches:
        _remake_by_type(batch, names)
        _share_texts(batch)
        yield batch


def _remake_by_type(events: list[Event], names: _Names) -> None:
    """A rule reads only a few types, and events that are made in a row lie side by side."""
    decoded = events.copy()  # While these live, nothing new can fall into a gap between them.
    by_type = defaultdict(list)
    for place, event in enumerate(decoded):
        by_type[event.type].append(place)
    for type, places in by_type.items():
        type = names[type]
        for place in places:
            old = decoded[place]
            events[place] = Event(old.seq, old.t, type, names[old.source], names[old.agent], names[old.task], old.data)


def _share_texts(events: list[Event]) -> None:
    """The decoder gives each event its own copy of the models, ids and prompts that its neighbours have too."""
    texts: dict[str, str] = {}
    for event in events:
        data = event.data
        for field, value in data.items():
            if type(value) is str:
                data[field] = texts.setdefault(value, value)
