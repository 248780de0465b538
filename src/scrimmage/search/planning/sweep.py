"""Which faults there are to try, and which to try next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from scrimmage.exchange.faults.fault import Fault
from scrimmage.history import History
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.search.places import Kind, Place, places
from scrimmage.search.planning.variants import Variant, label, variants
from scrimmage.search.scope import Scope
from scrimmage.search.trail import Trail

Plan = tuple[Fault, ...]
"""The faults that are added to one run."""


class Target(NamedTuple):
    """The last fault of a plan, and where it strikes."""

    variant: Variant
    label: str
    agent: str
    kind: Kind
    unusual: bool
    """It is just after a side effect, or on a path that an earlier fault opened."""
    unrelated: bool
    """It comes after another fault, at a call that is made without that one too."""
    trail: Trail
    turns: int
    """Of that trail, which lead there. 0 if the first run got there."""


class _Rank(NamedTuple):
    """The least goes first. So each kind of call and each agent is tried once before any is tried twice."""

    can_wait: bool
    """It has been tried, or its faults have nothing to do with each other."""
    kind_was_tried: bool
    is_ordinary_news: bool
    agent_was_tried: bool
    kind_had_this_fault: bool
    later_variant: bool
    visits: int
    tries_of_this_agents_kind: int
    is_ordinary: bool
    tries_of_this_fault: int
    calls_of_this_kind: int


class Sweep:
    def __init__(self, scope: Scope, waits_matter: bool) -> None:
        self._scope = scope
        self._waits_matter = waits_matter
        self.targets: dict[Plan, Target] = {}
        self._visits: Counter[Plan] = Counter()
        self._tries: Counter[object] = Counter()
        """By kind, by agent, by fault, and by pairs of those."""
        self._sizes: Counter[Kind] = Counter()
        self._seen: set[object] = set()
        self._usual: set[tuple[str, str, str]] = set()
        """The role, callee and opening of each call in a run without a fault."""

    @property
    def kinds_tried(self) -> tuple[int, int]:
        """Of how many."""
        kinds = {target.kind for target in self.targets.values()}
        return len(kinds & self._tries.keys()), len(kinds)

    def learn(self, plan: Plan, trail: Trail, history: History) -> None:
        """Takes the calls of a run with these faults as the targets of one more."""
        if not self._scope.sweeps or len(plan) >= self._scope.max_faults:
            return
        if plan:
            self._add_after(plan, trail, history)
            return
        first = not self._usual
        for place in places(history):
            self._usual.add(_outline(place))
            turns = 0 if first else trail.turns_before(place.arrival.event.seq)
            self._add(plan, place, trail, turns, history, opened=False)

    def pick(self, plans: Iterable[Plan], random: Random) -> Plan:
        ranks = {plan: self._rank(plan) for plan in plans}
        best = min(ranks.values())
        plan = random.choice([plan for plan, rank in ranks.items() if rank == best])
        target = self.targets[plan]
        self._visits[plan] += 1
        kind = target.kind
        self._tries.update([kind, target.agent, target.label, (kind, target.label), (kind, "agent", target.agent)])
        return plan

    def is_first_visit(self, plan: Plan) -> bool:
        return self._visits[plan] == 1

    def _add_after(self, plan: Plan, trail: Trail, history: History) -> None:
        # Faults that have nothing to do with each other make too many pairs, unless the team is small.
        has_room = len(self.targets) < self._scope.runs
        for place, retried in _after_the_faults(history):
            opened = retried or _outline(place) not in self._usual
            if retried:  # Retries are alike whatever they ask.
                place = Place(place.arrival, Kind(place.kind.role, place.kind.callee, opening=f"retry {len(plan)}"))
            elif opened:
                place = Place(place.arrival, place.kind._replace(behind=self.targets[plan].kind))
            if opened or has_room:
                self._add(plan, place, trail, trail.turns_before(place.arrival.event.seq), history, opened)

    def _add(self, before: Plan, place: Place, trail: Trail, turns: int, history: History, opened: bool) -> None:
        arrival, kind = place
        is_news = kind not in self._sizes
        call = before, arrival.key, arrival.action, arrival.offers_tools
        if call in self._seen and not is_news:
            return
        self._seen.add(call)
        self._sizes[kind] += 1
        unusual = opened or bool(kind.effects)
        unrelated = bool(before) and not opened
        for variant in variants(self._scope, arrival, history, self._waits_matter):
            plan = (*before, variant.fault)
            if (is_news or plan not in self.targets) and self._scope.is_mine(str(plan[0])):
                self.targets[plan] = Target(
                    variant, label(variant.fault), arrival.agent, kind, unusual, unrelated, trail, turns
                )

    def _rank(self, plan: Plan) -> _Rank:
        target = self.targets[plan]
        tries = self._tries
        kind = target.kind
        visits = self._visits[plan]
        return _Rank(
            can_wait=target.unrelated or (visits > 0 and kind in tries),
            kind_was_tried=kind in tries,
            is_ordinary_news=kind not in tries and not target.unusual,
            agent_was_tried=target.agent in tries,
            kind_had_this_fault=(kind, target.label) in tries,
            later_variant=target.variant.later and not visits,
            visits=visits,
            tries_of_this_agents_kind=tries[kind, "agent", target.agent],
            is_ordinary=not target.unusual,
            tries_of_this_fault=tries[target.label],
            calls_of_this_kind=self._sizes[kind],
        )


def _outline(place: Place) -> tuple[str, str, str]:
    return place.kind.role, place.kind.callee, place.kind.opening


def _after_the_faults(history: History) -> Iterator[tuple[Place, bool]]:
    """The calls that no fault hit, once each fault has begun. With each, whether it repeats an earlier one."""
    hits = list(FaultInjected.each(history))
    began = {hit.fault: event.seq for event, hit in reversed(hits)}
    struck = {hit.request for _, hit in hits}
    asked = set()
    for place in places(history):
        seq = place.arrival.event.seq
        if hits and seq > max(began.values()) and seq not in struck:
            yield place, place.arrival.identity in asked
        asked.add(place.arrival.identity)
