"""What each run of an exploration tries."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.choices import Choice, Choices
from scrimmage.exchange.scheduler.order import STALL, Guide, Search, Strategy
from scrimmage.history import History
from scrimmage.search.planning.coverage import Coverage
from scrimmage.search.planning.meetings import Meetings
from scrimmage.search.planning.novelty import Novelty
from scrimmage.search.planning.sweep import Plan, Sweep
from scrimmage.search.scope import Scope
from scrimmage.search.trail import Trail

Weights = Literal["meetings", "rarity", "even"]

_MIX: tuple[tuple[Strategy, Weights], ...] = (
    ("delays", "meetings"),
    ("priorities", "even"),
    ("delays", "rarity"),
    ("delays", "meetings"),
    ("uniform", "rarity"),
    ("delays", "meetings"),
    ("delays", "even"),
    ("uniform", "rarity"),
)
"""Most favour the calls that stand out, but a bug may also be at one that does not."""
_SOONEST = 1e-8
_LATEST = 1e8
"""Weights that put an exchange before all others, and after them."""
_CONFIRMATIONS = 2
"""Runs that must bring nothing new once every order seems tried, since a team has races of its own."""
_STALL_EVERY = 5
"""A stall costs `max_hold`, so only so often while there are other things to try."""
_NO_FAULT_EVERY = 3
_VARY_EVERY = 3
_VARY_FAULTED_EVERY = 6


class Attempt(Struct, frozen=True):
    search: Search
    plan: Plan = ()

    @property
    def stalls(self) -> bool:
        return any(choice.kind == STALL for choice in self.search.choices)


class Campaign:
    def __init__(
        self,
        scope: Scope,
        lucky: bool = False,
        waits_matter: bool = False,
        slots: int = 1,
        replies: Sequence[Choice] = (),
    ) -> None:
        """`lucky` says that the scenario has faults by chance, so that no two runs are alike.

        At most `slots` runs with the same faults are out at once, since they cannot avoid each other's orders.
        Every run has these `replies` of an improvising model.
        """
        self._scope = scope
        self._lucky = lucky
        self._slots = slots
        self._replies = list(replies)
        self._choices = Choices(scope.seed)
        self._novelty = Novelty()
        self.sweep = Sweep(scope, waits_matter)
        self.trees: dict[Plan, Coverage] = defaultdict(Coverage)
        """One for each plan that has been run."""
        self.stalls: dict[str, bool] = {}
        """The sites at which the team had a timer running, and whether each has been stalled."""
        self.issued = 0
        self.max_hold = scope.max_hold
        """For all runs but the stalls."""
        self._usual: Trail | None = None
        """The first run's."""
        self._meetings = Meetings(Trail([], []))
        self._out: Counter[Plan] = Counter()
        self._counts: Counter[bool] = Counter()
        """Of the runs with faults, and of those without."""
        self._confirmations = 0
        self._late = False
        self._spins = False

    @property
    def orders(self) -> int:
        return len(set[int]().union(*(tree.orders for tree in self.trees.values())))

    @property
    def faults_tried(self) -> int:
        return sum(plan in self.trees for plan in self.sweep.targets)

    @property
    def exhausted(self) -> bool:
        return not self._unfinished() and all(self.stalls.values())

    def next(self) -> Attempt | None:
        """None when the runs are used up, or when the results so far leave nothing to try."""
        shard, shards = self._scope.shard
        number = self.issued * shards + shard - 1
        if self._usual and number >= self._scope.runs:
            return None
        attempt = self._choose(self._choices.random(number))
        if attempt:
            self.issued += 1
            self._out[attempt.plan] += not attempt.stalls
        return attempt

    def hurry(self, attempt: Attempt, max_hold: float, runs: int) -> None:
        self.issued += runs
        if not attempt.stalls:
            self.max_hold = min(self.max_hold, max_hold)

    def learn(self, attempt: Attempt, trail: Trail, history: History, passed: bool = True) -> None:
        self._out[attempt.plan] -= not attempt.stalls
        if self._usual is None:
            self._usual = trail
            self._meetings = Meetings(trail)
        self._meetings.learn(trail)
        if self.trees[attempt.plan].add(trail):
            self._confirmations = 0
        self._late |= any(turn.late for turn in trail.observed)
        self._spins |= trail.spins
        if attempt.stalls:  # Retries make new sites without end.
            return
        if passed or not attempt.plan:  # More faults on top of a failure would only find it again.
            self.sweep.learn(attempt.plan, trail, history)
        is_deep = bool(attempt.plan) and self.sweep.targets[attempt.plan].variant.deep
        if (passed and not is_deep) or trail is self._usual:  # There are more deep faults to try than runs.
            self._novelty.add(attempt.plan, trail, history)
        if not attempt.plan:
            timed = {site: None for turn in trail.observed if turn.timers for site in turn.waiting}
            self.stalls |= {site: False for site in timed if site not in self.stalls and self._scope.is_mine(site)}

    def _unfinished(self) -> list[Plan]:
        plans = [(), *self.sweep.targets]
        return [plan for plan in plans if self._lucky or plan not in self.trees or not self.trees[plan].exhausted]

    def _choose(self, random: Random) -> Attempt | None:
        if self._usual is None:
            return None if self._out[()] else Attempt(self._search((), random))
        unfinished = self._unfinished()
        unstalled = [site for site, stalled in self.stalls.items() if not stalled]
        every = _STALL_EVERY * (2 if self._scope.sweeps else 1)
        if unstalled and (self.issued % every == _STALL_EVERY - 1 or not unfinished):
            return self._stall(random.choice(unstalled))
        if not unfinished:
            if self._confirmations >= _CONFIRMATIONS or self._out[()] >= self._slots:
                return None
            self._confirmations += 1
            unfinished = [()]
        free = [plan for plan in unfinished if self._out[plan] < self._slots]
        faulted = [plan for plan in free if plan]
        if () in free and (not faulted or self.issued % _NO_FAULT_EVERY == 0):
            return self._variation(random, free, _VARY_EVERY, faulted=False) or self._order((), self._usual, random)
        if faulted:
            return self._variation(random, free, _VARY_FAULTED_EVERY, faulted=True) or self._fault(faulted, random)
        return None

    def _stall(self, site: str) -> Attempt:
        self.stalls[site] = True
        choices = [*self._replies, Choice(STALL, site, True)]
        return Attempt(Search(max_hold=self._scope.max_hold, choices=choices, spins=self._spins))

    def _variation(self, random: Random, free: list[Plan], every: int, faulted: bool) -> Attempt | None:
        """Every so often, a run that got somewhere new is followed to there, and goes on in another order."""
        self._counts[faulted] += 1
        if self._counts[faulted] % every:
            return None
        seed = self._novelty.pick(random, faulted)
        if seed is None or seed.faults not in free:
            return None
        guide = seed.trail.guide(seed.turns)
        return Attempt(self._search(seed.faults, random, random.choice(["uniform", "delays"]), guide), seed.faults)

    def _fault(self, plans: list[Plan], random: Random) -> Attempt:
        plan = self.sweep.pick(plans, random)
        target = self.sweep.targets[plan]
        if not self.sweep.is_first_visit(plan):  # To follow the same way again would leave the others untried.
            return self._order(plan, target.trail, random)
        guide = target.trail.guide(target.turns)
        if target.variant.deep:  # What comes of it is then the fault's doing, and not the order's.
            return Attempt(self._search(plan, random, "arrival", guide), plan)
        # The agent hurries to the fault, and its recovery waits. So all that the others do falls in between.
        own = [passage.turn.site for passage in target.trail.passages if passage.agent == target.agent]
        guide = replace(guide, weights=guide.weights | dict.fromkeys(own, _SOONEST), surprise=_LATEST)
        return Attempt(self._search(plan, random, "delays", guide), plan)

    def _order(self, plan: Plan, trail: Trail, random: Random) -> Attempt:
        """By the next strategy of the mix."""
        strategy, weights = _MIX[(self._counts[bool(plan)] + self._scope.shard[0] - 2) % len(_MIX)]
        guide = trail.guide(0)
        if weights == "even":
            guide = replace(guide, weights={})
        elif weights == "meetings" and trail is self._usual:
            guide = replace(guide, weights=self._meetings.arrange(random))
        return Attempt(self._search(plan, random, strategy, guide), plan)

    def _search(self, plan: Plan, random: Random, strategy: Strategy = "arrival", guide: Guide = Guide()) -> Search:  # noqa: B008
        tree = None if self._lucky else self.trees.get(plan)
        return Search(
            strategy=strategy,
            seed=random.getrandbits(32),
            max_hold=self.max_hold,
            guide=guide,
            choices=self._replies,
            known=dict(tree.known) if tree else {},
            # Lingering costs a heartbeat at every step, and is worth it only where a poll leads to a request.
            linger=self._late or self.issued < 2 or self.issued % _STALL_EVERY == 2,
            spins=self._spins,
        )
