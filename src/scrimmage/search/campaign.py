"""What each run of an exploration tries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from zlib import crc32

from msgspec import Struct

from scrimmage.exchange.arrivals import arrivals
from scrimmage.exchange.choices import Choice, Choices
from scrimmage.exchange.faults.aiming import aimed_at
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import MAX_HOLD, STALL, Search, Strategy
from scrimmage.history import History
from scrimmage.search.coverage import Coverage
from scrimmage.search.trail import Trail

_MIX: tuple[Strategy, ...] = ("priorities", "uniform", "starve")
_CONFIRMATIONS = 2
"""Runs that must bring nothing new once every order seems tried, since a team has races of its own."""
_STALL_EVERY = 5
"""A stall costs `max_hold`, so only so often while there are other things to try."""


class Reach(Struct, frozen=True):
    """How far an exploration goes."""

    runs: int = 50
    seed: int = 1
    max_hold: float = MAX_HOLD
    kinds: Sequence[str] = ()
    """The faults to sweep over the call sites."""
    shard: tuple[int, int] = (1, 1)
    shrink: int = 50
    """The most runs to spend on shrinking."""


class Attempt(Struct, frozen=True):
    search: Search
    fault: Fault | None = None

    @property
    def stalls(self) -> bool:
        return any(choice.kind == STALL for choice in self.search.choices)


class Campaign:
    def __init__(self, reach: Reach, lucky: bool) -> None:
        """`lucky` says that the scenario has faults by chance, so that no two runs are alike."""
        self._reach = reach
        self._lucky = lucky
        self._choices = Choices(reach.seed)
        self.trees: dict[Fault | None, Coverage] = {None: Coverage()}
        """One for each fault of the sweep, and one for none."""
        self.stalls: dict[str, bool] = {}
        """The sites at which the team had a timer running, and whether each has been stalled."""
        self.issued = 0
        self.max_hold = reach.max_hold
        """For all runs but the stalls."""
        self._visits: Counter[Fault | None] = Counter()
        self._confirmations = 0
        self._length = 1
        self._late = self._spins = False

    @property
    def orders(self) -> int:
        return len(set[int]().union(*(tree.orders for tree in self.trees.values())))

    @property
    def faults_tried(self) -> int:
        return sum(fault is not None and bool(tree.orders) for fault, tree in self.trees.items())

    @property
    def exhausted(self) -> bool:
        trees = all(tree.exhausted for tree in self.trees.values())
        return trees and all(self.stalls.values()) and not self._lucky

    def next(self) -> Attempt | None:
        """None when the runs are used up, or when the results so far leave nothing to try."""
        reach = self._reach
        shard, shards = reach.shard
        number = self.issued * shards + shard - 1
        if self.issued and number >= reach.runs:
            return None
        random = self._choices.random(number)
        unfinished = [fault for fault, tree in self.trees.items() if self._lucky or not tree.exhausted]
        unstalled = [site for site, stalled in self.stalls.items() if not stalled]
        if unstalled and (self.issued % _STALL_EVERY == _STALL_EVERY - 1 or not unfinished):
            site = random.choice(unstalled)
            self.stalls[site] = True
            self.issued += 1
            return Attempt(Search(max_hold=reach.max_hold, choices=[Choice(STALL, site, True)], spins=self._spins))
        if not unfinished:
            if self._confirmations >= _CONFIRMATIONS:
                return None
            self._confirmations += 1
        fault = self._next_fault(unfinished or [None], random)
        search = Search(
            strategy=_MIX[(self.issued + shard) % len(_MIX)] if self.issued else "arrival",
            seed=random.getrandbits(32),
            max_hold=self.max_hold,
            length=self._length,
            known={} if self._lucky else dict(self.trees[fault].known),
            # Lingering costs a heartbeat at every step, and is worth it only where a poll leads to a request.
            linger=self._late or self.issued < 2 or self.issued % _STALL_EVERY == 2,
            spins=self._spins,
        )
        self._visits[fault] += 1
        self.issued += 1
        return Attempt(search, fault)

    def hurry(self, attempt: Attempt, max_hold: float, runs: int) -> None:
        """A client timed out, and it took so many more runs to show that it bears `max_hold`."""
        self.issued += runs
        if not attempt.stalls:
            self.max_hold = min(self.max_hold, max_hold)

    def learn(self, attempt: Attempt, trail: Trail, history: History) -> None:
        if self.trees[attempt.fault].add(trail):
            self._confirmations = 0
        self._length = max(self._length, len(trail.passages))
        self._late |= any(turn.late for turn in trail.observed)
        self._spins |= trail.spins
        if attempt.fault or attempt.stalls:  # Retries make new sites without end.
            return
        for turn in trail.observed:
            if turn.timers:
                for site in filter(self._is_mine, turn.waiting):
                    self.stalls.setdefault(site, False)
        for fault in _sweep(self._reach.kinds, history):
            if fault not in self.trees and self._is_mine(str(fault)):
                self.trees[fault] = Coverage()

    def _next_fault(self, unfinished: list[Fault | None], random: Random) -> Fault | None:
        """Every third run has no fault, while there are such orders left. The others share the faults evenly."""
        faults = [fault for fault in unfinished if fault]
        if not faults or (None in unfinished and self.issued % 3 == 0):
            return None
        fewest = min(self._visits[fault] for fault in faults)
        return random.choice([fault for fault in faults if self._visits[fault] == fewest])

    def _is_mine(self, name: str) -> bool:
        shard, shards = self._reach.shard
        return crc32(name.encode(errors="replace")) % shards == shard - 1


def _sweep(kinds: Sequence[str], history: History) -> Iterator[Fault]:
    """Each kind of fault at each exchange of a run that it can act on."""
    for kind in kinds:
        variant = Fault.variants()[kind]
        for channel in variant.channels():
            for arrival in sorted(arrivals(history, channel), key=lambda arrival: arrival.agent):
                if arrival.offers_tools or not variant.needs_tools:
                    yield from aimed_at(variant(kind), arrival, history).sweep()
