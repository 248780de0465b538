"""Things still to try. The next is always the one that is least like all that has been tried."""

from collections import Counter
from collections.abc import Hashable, Iterable
from random import Random
from typing import NamedTuple

from scrimmage.exchange.choices import Choice
from scrimmage.exchange.faults.fault import Fault
from scrimmage.search.scope import Scope

Traits = tuple[tuple[Hashable, float], ...]
"""What a lead has in common with others, each with how much it counts against the lead to have been tried."""


class Lead(NamedTuple):
    name: str
    """Leads of one name would show the same."""
    traits: Traits
    cost: float
    """Higher for one that seldom shows anything."""
    replies: list[Choice]
    fault: Fault | None = None
    sort: Hashable = None
    """What it shares with the leads that would be as endless as it is."""


class Leads:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._open: dict[str, Lead] = {}
        self._closed: set[str] = set()
        self._given_up: set[Hashable] = set()
        self._tries: Counter[Hashable] = Counter()
        self.tried = 0

    def __len__(self) -> int:
        return len(self._open)

    def add(self, leads: Iterable[Lead], shared: bool) -> None:
        """`shared` leads come from a run that every shard makes, so each falls to one of them."""
        for lead in leads:
            if shared and not self._scope.is_mine(lead.name):
                self._closed.add(lead.name)
            known = self._open.get(lead.name)
            if self._is_open(lead) and (known is None or len(lead.replies) < len(known.replies)):
                self._open[lead.name] = lead

    def close(self, lead: Lead) -> None:
        """It has been tried, on purpose or along the way."""
        if lead.name not in self._closed:
            self._closed.add(lead.name)
            self._open.pop(lead.name, None)
            self._tries.update(trait for trait, _ in lead.traits)
            self.tried += 1

    def give_up(self, lead: Lead) -> None:
        """On all leads of its sort, now or later."""
        self._given_up.add(lead.sort)
        self._open = {name: lead for name, lead in self._open.items() if self._is_open(lead)}

    def take(self, random: Random) -> Lead | None:
        if not self._open:
            return None
        scores = {name: self._score(lead) for name, lead in self._open.items()}
        best = min(scores.values())
        lead = self._open[random.choice([name for name, score in scores.items() if score == best])]
        self.close(lead)
        return lead

    def _is_open(self, lead: Lead) -> bool:
        return lead.name not in self._closed and lead.sort not in self._given_up

    def _score(self, lead: Lead) -> float:
        # The first try of a trait tells the most, and the tenth hardly more than the ninth.
        return lead.cost + sum(weight * self._tries[trait] ** 0.5 for trait, weight in lead.traits)
