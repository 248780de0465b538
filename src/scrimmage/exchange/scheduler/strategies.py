"""Releases in an order that a search picks."""

from collections.abc import Callable
from hashlib import blake2b
from random import Random

from scrimmage.exchange.scheduler.choosing import Release, Wait
from scrimmage.exchange.scheduler.order import Branches, Search
from scrimmage.exchange.scheduler.queue import Line, Waiting

Pick = Callable[[list[Waiting]], Waiting]


def extend(start: int, site: str) -> int:
    """The hash of an order, from that of its start. The empty order has 0."""
    return int.from_bytes(blake2b(f"{start} {site}".encode(errors="replace"), digest_size=8).digest())


class Searching:
    """A `Chooser`. Its strategy picks among those that are not delayed, and that lead to an order not yet tried."""

    def __init__(self, search: Search, line: Line) -> None:
        self._search, self._line = search, line
        self._pick = _STRATEGIES[search.strategy](Random(search.seed), search.steps)
        self._start = 0
        self._gone: set[str] = set()

    def patience(self) -> float:
        return self._line.patience(self._search.max_hold)

    def choose(self, timers: bool) -> Release | Wait:
        search, line = self._search, self._line
        if (frozen := self._frozen_for()) > 0:
            return Wait(frozen)
        overdue = line.overdue(search.max_hold)
        # If time is up for all, none has a better claim than another.
        if overdue and any(line.held(one) < search.max_hold for one in line.waiting):
            return self._release(overdue, forced=True)
        free = [one for one in line.waiting if not self._is_delayed(one)]
        known = search.known.get(self._start, Branches())
        if fresh := [one for one in free if one.site not in known.spent]:
            return self._release(self._pick(fresh))
        absent = known.open - {one.site for one in line.waiting}
        if timers and (absent or not free) and not overdue:
            return Wait(line.time_left(search.max_hold))
        return self._release(self._pick(free) if free else line.waiting[0])

    def hung_up(self, one: Waiting) -> None:
        self._gone.add(one.site)

    def _frozen_for(self) -> float:
        freeze = self._search.freeze
        for one in self._line.waiting:
            if freeze and (one.point.kind, one.point.agent, one.point.call) == ("model", freeze.agent, freeze.call):
                return freeze.seconds - self._line.held(one)
        return 0

    def _is_delayed(self, one: Waiting) -> bool:
        until = self._search.delays.get(one.site)
        return one.site in self._search.stalls or (until is not None and until not in self._gone)

    def _release(self, one: Waiting, forced: bool = False) -> Release:
        known = self._search.known.get(self._start, Branches())
        absent = known.open - {other.site for other in self._line.waiting}
        stalled = self._search.max_hold if self._line.held(one) >= self._search.max_hold else 0
        notes = {"forced": forced, "stalled": stalled, "missed": sorted(absent) if one.site in known.spent else []}
        self._start = extend(self._start, one.site)
        self._gone.add(one.site)
        return Release(one, {name: value for name, value in notes.items() if value})


def _arrival(random: Random, steps: int) -> Pick:
    return lambda choices: choices[0]


def _uniform(random: Random, steps: int) -> Pick:
    return random.choice


def _priorities(random: Random, steps: int) -> Pick:
    """The highest rank always goes; at up to two steps, whoever leads drops to the bottom.

    That finds races in which one agent must get far ahead of another, which uniform choice almost never does.
    """
    changes = {random.randrange(steps) for _ in range(random.randrange(3))}
    ranks: dict[str, float] = {}
    step = 0

    def pick(choices: list[Waiting]) -> Waiting:
        nonlocal step
        for one in choices:
            ranks.setdefault(one.strand, random.random())
        if step in changes:
            ranks[max(choices, key=lambda one: ranks[one.strand]).strand] = -step
        step += 1
        return max(choices, key=lambda one: ranks[one.strand])

    return pick


def _starve(random: Random, steps: int) -> Pick:
    """From some step on, one agent goes only when no other can."""
    begin = random.choice([0, random.randrange(steps)])
    victim: str | None = None
    step = 0

    def pick(choices: list[Waiting]) -> Waiting:
        nonlocal step, victim
        if victim is None and step >= begin and len(choices) > 1:
            victim = random.choice(choices).strand
        step += 1
        return random.choice([one for one in choices if one.strand != victim] or choices)

    return pick


_STRATEGIES = {"arrival": _arrival, "uniform": _uniform, "priorities": _priorities, "starve": _starve}
