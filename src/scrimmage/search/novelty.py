"""Keeps the runs that got somewhere new, so that the search can go there again and carry on differently."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import Event, History
from scrimmage.search.places import effect_of, places, unnumbered
from scrimmage.search.trail import Trail

State = tuple[object, ...]

_WRITES = "writes"
_WRITES_WEIGHT = 0.1
"""Most runs swap some two writes for the first time, and few of those swaps change anything."""
_ALWAYS_RARE = 3
_RARE_SHARE = 0.25
_LONGEST_VALUE = 20


class Seed(NamedTuple):
    faults: tuple[Fault, ...]
    trail: Trail
    turns: int
    """It took so many to get there."""


class Novelty:
    def __init__(self) -> None:
        self._runs = 0
        self._reached: Counter[State] = Counter()
        """By how many runs."""
        self._seeds: dict[State, Seed] = {}

    def add(self, faults: tuple[Fault, ...], trail: Trail, history: History) -> None:
        """What the first run reaches is the usual."""
        first_seen: dict[State, int] = {}
        for state, event in _states(history):
            first_seen.setdefault(state, event.seq)
        for state, seq in first_seen.items():
            if self._runs and state not in self._reached:
                self._seeds[state] = Seed(faults, trail, trail.turns_before(seq))
        self._reached.update(first_seen.keys())
        self._runs += 1

    def pick(self, random: Random, faulted: bool) -> Seed | None:
        """The rarer a state, the likelier. Varying a run reaches its state again, so each has only a few turns."""
        most = max(_ALWAYS_RARE, self._runs * _RARE_SHARE)
        rare = [
            state
            for state, seed in self._seeds.items()
            if self._reached[state] <= most and bool(seed.faults) == faulted and seed.trail.has_choice_after(seed.turns)
        ]
        if not rare:
            return None
        [state] = random.choices(rare, [self._weight(state) for state in rare])
        return self._seeds[state]

    def _weight(self, state: State) -> float:
        return (_WRITES_WEIGHT if state[0] == _WRITES else 1) / self._reached[state] ** 2


def _states(history: History) -> Iterator[tuple[State, Event]]:
    """Each kind of call, each effect with its outcome, and who followed whom in writing to one thing."""
    for place in places(history):
        yield ("call", *place.kind), place.arrival.event
    writers: dict[str, str | None] = {}
    for event in history:
        effect = effect_of(event)
        if effect:
            yield ("effect", unnumbered(event.agent or ""), effect, *_outcome(event)), event
        if subject := _subject(event, effect):
            before = writers.setdefault(subject, event.agent)
            writers[subject] = event.agent
            if before != event.agent:
                yield (_WRITES, subject, before, event.agent), event


def _outcome(event: Event) -> Iterator[tuple[str, object]]:
    """Flags, statuses and short words, which take few values. Counts, ids and prose would make every run new."""
    for field, value in event.data.items():
        if isinstance(value, bool) or field == "status":
            yield field, str(value)
        elif isinstance(value, str) and value.isalpha() and len(value) <= _LONGEST_VALUE:
            yield field, value


def _subject(event: Event, effect: str | None) -> str | None:
    """The task, the file, the address or the tool that an event acts on."""
    subject = event.get("args.path") or event.get("args.file_path")
    if effect:
        subject = event.task or event.get("path") or event.get("name") or event.get("tool")
    return str(subject) if subject else None
