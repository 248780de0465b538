"""Releases in an order that a search picks."""

from collections.abc import Set
from functools import partial
from hashlib import blake2b

from scrimmage.exchange.choices import Choices
from scrimmage.exchange.scheduler.choosing import Release, Wait
from scrimmage.exchange.scheduler.guided import Guided
from scrimmage.exchange.scheduler.order import STALL, Branches, Search
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.exchange.scheduler.strategies import STRATEGIES


def extend(start: int, site: str) -> int:
    """The hash of an order, from that of its start. The empty order has 0."""
    return int.from_bytes(blake2b(f"{start} {site}".encode(errors="replace"), digest_size=8).digest())


class Searching:
    """A `Chooser`. It follows its guide first. Then its strategy picks among those that lead to an untried order."""

    def __init__(self, search: Search, queue: Queue, choices: Choices) -> None:
        self._search = search
        self._queue = queue
        self._stalled = set(choices.given(STALL))
        self._guided = Guided(search.guide, queue)
        self._strategy = STRATEGIES[search.strategy](partial(choices.random, "order", search.seed), self._guided)
        self._picks = 0
        self._so_far = 0
        """The hash of the order up to now."""

    def patience(self) -> float:
        return self._queue.patience(self._search.max_hold)

    def choose(self, timers: bool) -> Release | Wait:
        queue = self._queue
        max_hold = self._search.max_hold
        frozen = self._frozen_for()
        if frozen > 0:
            return Wait(frozen)
        overdue = queue.overdue(max_hold)
        # If time is up for all, none has a better claim than another.
        if overdue and any(queue.waited(held) < max_hold for held in queue.waiting):
            return self._release(overdue, forced=True)
        free = _without(queue.waiting, self._stalled)
        if free and self._guided.following:
            due = self._guided.first_of(free)
            lag = self._guided.lag_before(due) if timers and not overdue else 0
            return Wait(min(lag, queue.time_left(max_hold))) if lag > 0 else self._release(due)
        untried = _without(free, self._branches.spent)
        if untried:
            return self._release(self._pick(untried))
        if timers and not overdue and (self._absent() or not free):
            return Wait(queue.time_left(max_hold))
        return self._release(self._pick(free) if free else queue.waiting[0])

    def arrived(self, held: Held) -> None:
        pass

    def hung_up(self, held: Held) -> None:
        self._guided.left(held)

    def finish(self) -> None:
        pass

    @property
    def _branches(self) -> Branches:
        return self._search.known.get(self._so_far, Branches())

    def _absent(self) -> frozenset[str]:
        """The untried sites that were held at this point of another run, and are not now."""
        return self._branches.open - {held.site for held in self._queue.waiting}

    def _frozen_for(self) -> float:
        freeze = self._search.freeze
        if freeze is None:
            return 0
        for held in self._queue.waiting:
            exchange = held.exchange
            if (exchange.channel.name, exchange.agent, exchange.number) == freeze.exchange:
                return freeze.seconds - self._queue.waited(held)
        return 0

    def _pick(self, options: list[Held]) -> Held:
        picked = self._strategy.pick(options, self._picks)
        self._picks += 1
        return picked

    def _release(self, held: Held, forced: bool = False) -> Release:
        max_hold = self._search.max_hold
        stalled = max_hold if self._queue.waited(held) >= max_hold else 0
        missed = sorted(self._absent()) if held.site in self._branches.spent else []
        self._so_far = extend(self._so_far, held.site)
        self._guided.released(held)
        return Release(held, forced, stalled, missed)


def _without(options: list[Held], sites: Set[str]) -> list[Held]:
    return [held for held in options if held.site not in sites] if sites else options
