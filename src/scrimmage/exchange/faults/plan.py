"""Which of the planned faults are due."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from scrimmage.exchange.base import Exchange
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import Event
from scrimmage.history.payloads.exchange import FaultInjected

CHANCE = "chance"
"""The kind of choice that lets a fault with a `chance` fire."""


class Plan:
    """Faults are known by their place in the list. One that is due counts against its `times` only once it is spent."""

    def __init__(self, faults: Sequence[Fault], choices: Choices) -> None:
        self._faults = faults
        self._choices = choices
        self._sightings: Counter[int] = Counter()
        """How often the event in each fault's `after` has happened."""
        self._spent: Counter[int] = Counter()
        self._fitted: Counter[int] = Counter()
        """How many exchanges each fault's aim has fitted."""

    def at_event(self, event: Event) -> Iterator[int]:
        """Arms the faults that wait for this event, and yields those that it sets off by itself."""
        for place, fault in enumerate(self._faults):
            own = event.type == FaultInjected.TYPE and FaultInjected.of(event).fault == place
            if own or not fault.after or not fault.after.matches(event):
                continue
            self._sightings[place] += 1
            if fault.follows_events and self._has_times_left(place) and self._wins(place, "", self._sightings[place]):
                yield place

    def at_exchange(self, exchange: Exchange, besides: Container[int] = ()) -> list[int]:
        return [place for place in range(len(self._faults)) if place not in besides and self._is_due(place, exchange)]

    def spend(self, place: int) -> None:
        self._spent[place] += 1

    def _is_due(self, place: int, exchange: Exchange) -> bool:
        fault = self._faults[place]
        if fault.follows_events or not fault.fits(exchange):
            return False
        self._fitted[place] += 1
        if not fault.covers(self._fitted[place] if exchange.channel.is_outside else exchange.number):
            return False
        if fault.after and place not in self._sightings:
            return False
        if not fault.call and not self._has_times_left(place):
            return False
        return self._wins(place, exchange.agent, exchange.number)

    def _has_times_left(self, place: int) -> bool:
        return self._spent[place] < self._faults[place].most_times

    def _wins(self, place: int, agent: str, number: int) -> bool:
        chance = self._faults[place].chance
        if chance is None:
            return True
        site = f"{place} {agent} {number}"
        won = self._choices.random(site).random() < chance
        if won:
            self._choices.record(CHANCE, site, True, by_seed=True)
        return won
