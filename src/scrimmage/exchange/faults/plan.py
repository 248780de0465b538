"""Which of the planned faults are due."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from scrimmage.exchange.faults.fault import ON_MACHINE, ON_MESSAGES, Fault
from scrimmage.exchange.wording import has
from scrimmage.history import Event
from scrimmage.history.matching import named


class Plan:
    """Faults are known by their place in the list. One that is due counts against its `times` only once it is spent."""

    def __init__(self, faults: Sequence[Fault], seed: int) -> None:
        self.faults, self._seed = faults, seed
        self._sightings: Counter[int] = Counter()
        self._spent: Counter[int] = Counter()
        self._messages: Counter[str] = Counter()

    def at_event(self, event: Event) -> Iterator[int]:
        """Arms the faults that wait for this event, and yields those that it sets off by itself."""
        for place, fault in enumerate(self.faults):
            own = event.type == "fault.injected" and event.data["fault"] == place
            if fault.after and not own and fault.after.matches(event):
                self._sightings[place] += 1
                if fault.follows_events and self._left(place) and self._lucky(place, "", self._sightings[place]):
                    yield place

    def at_request(self, agent: str, call: int, texts: Sequence[str]) -> list[int]:
        return [
            place
            for place, fault in enumerate(self.faults)
            if fault.do not in ON_MESSAGES
            and not fault.follows_events
            and has(texts, fault.when)
            and self._due(place, agent, call)
        ]

    def at_message(self, sender: str, recipients: Sequence[str]) -> tuple[int, int] | None:
        """The first fault that is due, and the message's number among its sender's."""
        self._messages[sender] += 1
        for place, fault in enumerate(self.faults):
            addressed = fault.to is None or any(is_named(name, fault.to) for name in recipients)
            if fault.do in ON_MESSAGES and addressed and self._due(place, sender, self._messages[sender]):
                return place, self._messages[sender]
        return None

    def spend(self, place: int) -> None:
        self._spent[place] += 1

    def _due(self, place: int, agent: str, call: int) -> bool:
        fault = self.faults[place]
        return (
            is_named(agent, fault.agent)
            and (fault.after is None or place in self._sightings)
            and (fault.call <= call < fault.call + (fault.times or 1) if fault.call else self._left(place))
            and self._lucky(place, agent, call)
        )

    def _left(self, place: int) -> bool:
        fault = self.faults[place]
        once = fault.chance is None and (fault.after is not None or fault.do in ON_MACHINE)
        return self._spent[place] < (fault.times or (1 if once else math.inf))

    def _lucky(self, place: int, agent: str, count: int) -> bool:
        # Each draw has a seed of its own, so that it does not depend on which agent asks first.
        chance = self.faults[place].chance
        return chance is None or Random(f"{self._seed} {place} {agent} {count}").random() < chance


def is_named(name: str, pattern: str | None) -> bool:
    return pattern is None or named(pattern, name)
