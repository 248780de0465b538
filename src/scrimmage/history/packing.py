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


def packed(batches: Iterable[list[Event]]) -> Iterator[Event]:
    """Equal events in the same order, which take less memory and are quicker to go through."""
    names = _Names()
    for batch in batches:
        events = _remade_by_type(batch, names)
        _share_texts(events)
        yield from events


def _remade_by_type(batch: list[Event], names: _Names) -> list[Event]:
    """A rule reads only a few types, and events that are made in a row lie side by side."""
    by_type = defaultdict(list)
    for place, event in enumerate(batch):
        by_type[event.type].append(place)
    remade = batch.copy()  # While the old events live, no new one can fall into a gap between them.
    for type, places in by_type.items():
        type = names[type]
        for place in places:
            old = batch[place]
            remade[place] = Event(old.seq, old.t, type, names[old.source], names[old.agent], names[old.task], old.data)
    return remade


def _share_texts(events: list[Event]) -> None:
    """The decoder gives each event its own copy of the models, ids and prompts that its neighbours have too."""
    texts: dict[str, str] = {}
    for event in events:
        data = event.data
        for field, value in data.items():
            if type(value) is str:
                data[field] = texts.setdefault(value, value)
