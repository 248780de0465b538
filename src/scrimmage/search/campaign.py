"""What each run of an exploration tries."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.faults.fault import ON_MESSAGES, ON_TOOLS, Fault, Kind
from scrimmage.exchange.scheduler.order import MAX_HOLD, Search, Strategy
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
    kinds: Sequence[Kind] = ()
    """The faults to sweep over the call sites."""
    shard: tuple[int, int] = (1, 1)
    shrink: int = 50
    """The most runs to spend on shrinking."""


class Attempt(Struct, frozen=True):
    search: Search
    fault: Fault | None = None


class Campaign:
    def __init__(self, reach: Reach, lucky: bool) -> None:
        """`lucky` says that the scenario has faults by chance, so that no two runs are alike."""
        self._reach, self._lucky = reach, lucky
        self.trees: dict[Fault | None, Coverage] = {None: Coverage()}
        """One for each fault of the sweep, and one for none."""
        self.stalls: dict[str, bool] = {}
        """The sites at which the team had a timer running, and whether each has been stalled."""
        self.issued = 0
        self.max_hold = reach.max_hold
        """For all runs but the stalls."""
        self._visits: Counter[Fault | None] = Counter()
        self._confirmations = 0
        self._steps = 1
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
        reach, (shard, shards) = self._reach, self._reach.shard
        number = self.issued * shards + shard - 1
        if self.issued and number >= reach.runs:
            return None
        random = Random(f"{reach.seed} {number}")
        unfinished = [fault for fault, tree in self.trees.items() if self._lucky or not tree.exhausted]
        unstalled = [site for site, stalled in self.stalls.items() if not stalled]
        if unstalled and (self.issued % _STALL_EVERY == _STALL_EVERY - 1 or not unfinished):
            self.stalls[site := random.choice(unstalled)] = True
            self.issued += 1
            return Attempt(Search(max_hold=reach.max_hold, stalls=frozenset([site]), spins=self._spins))
        if not unfinished:
            if self._confirmations >= _CONFIRMATIONS:
                return None
            self._confirmations += 1
        fault = self._next_fault(unfinished or [None], random)
        search = Search(
            strategy=_MIX[(self.issued + shard) % len(_MIX)] if self.issued else "arrival",
            seed=random.getrandbits(32),
            max_hold=self.max_hold,
            steps=self._steps,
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
        if not attempt.search.stalls:
            self.max_hold = min(self.max_hold, max_hold)

    def learn(self, attempt: Attempt, trail: Trail, history: History) -> None:
        if self.trees[attempt.fault].add(trail):
            self._confirmations = 0
        self._steps = max(self._steps, len(trail.steps))
        self._late |= any(step.late for step in trail.steps)
        self._spins |= any(step.spins for step in trail.steps)
        if attempt.fault or attempt.search.stalls:  # Retries make new sites without end.
            return
        for step in trail.steps:
            for site in filter(self._is_mine, step.waiting if step.timers else ()):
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


def _sweep(kinds: Sequence[Kind], history: History) -> list[Fault]:
    """Each kind of fault at each request, or at each message, of a run."""
    faults = []
    for kind in kinds:
        messages = [event for event in history.of("message.sent") if event.data.get("to")]
        events = messages if kind in ON_MESSAGES else history.of("model.requested")
        events = [event for event in events if event.agent and event.source in ("gateway", "board")]
        counts: Counter[str | None] = Counter()
        for event in sorted(events, key=lambda event: event.agent or ""):
            counts[event.agent] += 1
            fault = Fault(kind, event.agent, counts[event.agent])
            if kind == "http":
                faults += [replace(fault, status=429, retry_after=1), replace(fault, status=500)]
            elif kind not in ON_TOOLS or event.data.get("tools"):
                faults.append(fault)
    return faults
