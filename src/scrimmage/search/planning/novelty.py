"""Keeps the runs that got somewhere new, so that the search can go there again and carry on differently."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import Event, History
from scrimmage.search.places import Kind, effect_of, places, unnumbered
from scrimmage.search.trail import Trail

State = tuple[object, ...]

_WRITES = "writes"
_WRITES_WEIGHT = 0.005
"""Most runs swap some two writes for the first time, and few of those swaps change anything."""
_WEIGHT_OF_NONE = 0.1
_MOST_VARIATIONS = 6
_MOST_STEPS_BACK = 4
_LONGEST_VALUE = 20


class Seed(NamedTuple):
    faults: tuple[Fault, ...]
    trail: Trail
    turns: int
    """It took so many to get there."""


class Novelty:
    def __init__(self) -> None:
        self._reached: Counter[State] = Counter()
        """By how many runs."""
        self._varied: Counter[State] = Counter()
        self._seeds: dict[State, Seed] = {}

    def add(self, faults: tuple[Fault, ...], trail: Trail, history: History) -> None:
        """What the first run reaches is the usual."""
        first_seen: dict[State, int] = {}
        for state, event in _states(history):
            first_seen.setdefault(state, event.seq)
        for state, seq in first_seen.items():
            if self._reached and state not in self._reached:
                self._seeds[state] = Seed(faults, trail, trail.turns_before(seq))
        self._reached.update(first_seen.keys())

    def pick(self, random: Random, faulted: bool) -> Seed | None:
        """The rarer a state, the likelier. None if those that are left are not worth a run."""
        states = [
            state
            for state, seed in self._seeds.items()
            if bool(seed.faults) == faulted and self._varied[state] < _MOST_VARIATIONS
        ]
        [state] = random.choices([*states, None], [*map(self._weight, states), _WEIGHT_OF_NONE])
        if state is None:
            return None
        self._varied[state] += 1
        seed = self._seeds[state]
        # What set a state off lies a few steps back, and a near miss there may be a hit in another order.
        turns = seed.trail.steps_back(seed.turns, random.uniform(0, _MOST_STEPS_BACK))
        return seed._replace(turns=turns) if seed.trail.has_choice_after(turns) else None

    def _weight(self, state: State) -> float:
        return (_WRITES_WEIGHT if state[0] == _WRITES else 1) / self._reached[state]


def _states(history: History) -> Iterator[tuple[State, Event]]:
    """Each step from one kind of call to another, each effect with its outcome, and the order of two writes."""
    latest: dict[str, Kind] = {}
    for arrival, kind in places(history):
        yield ("step", latest.get(arrival.agent), kind), arrival.event
        latest[arrival.agent] = kind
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
