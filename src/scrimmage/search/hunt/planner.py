"""What each run of a hunt tries: another reply, a fault, another order, or several bold replies at random."""

from collections import deque
from collections.abc import Callable, Sequence
from random import Random

from msgspec.structs import replace

from scrimmage.exchange.choices import Choice, Choices
from scrimmage.exchange.scheduler.order import Search
from scrimmage.models.improvised.choosing import TOUR
from scrimmage.search.endings import ending_of
from scrimmage.search.hunt.decisions import decisions_in, shape_of
from scrimmage.search.hunt.faults import faults_open
from scrimmage.search.hunt.leads import Lead, Leads
from scrimmage.search.hunt.moves import moves_made, moves_open
from scrimmage.search.places import unnumbered
from scrimmage.search.planning.campaign import Attempt, Campaign
from scrimmage.search.scope import Scope
from scrimmage.search.trial import Trial

TAME = 0
_OPENING = (TAME, TOUR)
"""The boldness of the first runs, which every shard makes."""
_BOLD = (2, 3)
_IDLE_DRAWS = 4
"""Random runs that must bring nothing new, once all else has been tried."""


class HuntPlanner:
    def __init__(self, scope: Scope, slots: int) -> None:
        self._scope = scope
        self._slots = slots
        self._choices = Choices(scope.seed)
        self.moves = Leads(scope)
        self.faults = Leads(scope)
        self.campaigns: list[Campaign] = []
        """Each searches the orders of a run that had replies awaited at the same time in a new way."""
        self._turns: deque[Campaign] = deque()
        self._meetings: set[object] = set()
        self._owners: dict[int, Campaign] = {}
        """By the identity of each attempt that is out."""
        self._struck: dict[int, Lead] = {}
        """Likewise."""
        self._mix: deque[Callable[[Random], Attempt | None]] = deque(
            [self._move, self._fault, self._order, self._fault, self._move, self._fault, self._order, self._draw]
        )
        self._idle_draws = 0
        self._issued = 0
        self._learnt = 0
        self._max_hold = scope.max_hold
        self._late = False
        self._spins = False

    @property
    def exhausted(self) -> bool:
        return not self.moves and not self.faults and all(campaign.exhausted for campaign in self.campaigns)

    def next(self) -> Attempt | None:
        shard, shards = self._scope.shard
        number = self._issued * shards + shard - 1
        random = self._choices.random(number)
        if self._issued and number >= self._scope.runs:
            return None
        if self._issued < len(_OPENING):
            attempt: Attempt | None = Attempt(self._search(random, boldness=_OPENING[self._issued]))
        else:
            attempt = self._by_the_mix(random) if self._learnt >= len(_OPENING) else None
        if attempt is not None:
            self._issued += 1
        return attempt

    def hurry(self, attempt: Attempt, max_hold: float, runs: int) -> None:
        self._issued += runs
        if not attempt.stalls:
            self._max_hold = min(self._max_hold, max_hold)
        for campaign in self.campaigns:
            campaign.hurry(attempt, max_hold, 0)

    def learn(self, attempt: Attempt, trial: Trial) -> None:
        ending = ending_of(trial)
        ended_well = ending == "ended_well"
        shared = self._learnt < len(_OPENING)
        self._learnt += 1
        self._late |= any(turn.late for turn in trial.trail.observed)
        self._spins |= trial.trail.spins
        if campaign := self._owners.pop(id(attempt), None):
            campaign.learn(attempt, trial.trail, trial.history, ended_well)
        lead = self._struck.pop(id(attempt), None)
        if lead and ending in ("kept_asking", "timed_out"):  # Such a run costs as much as twenty others.
            self.faults.give_up(lead)
        if campaign or attempt.plan:
            return
        known = self.moves.tried + len(self.moves)
        if ended_well:  # A move is not cleared by a run that another move spoilt.
            for lead in moves_made(trial.history):
                self.moves.close(lead)
            self.faults.add(faults_open(trial.history, trial.trail), shared)
            self._begin_campaign(trial)
        self.moves.add(moves_open(trial.history), shared)
        if attempt.search.boldness in _BOLD:
            is_new = self.moves.tried + len(self.moves) > known
            self._idle_draws = 0 if is_new else self._idle_draws + 1

    def _by_the_mix(self, random: Random) -> Attempt | None:
        for _ in range(len(self._mix)):
            self._mix.rotate(-1)
            if attempt := self._mix[-1](random):
                return attempt
        return None

    def _move(self, random: Random) -> Attempt | None:
        lead = self.moves.take(random)
        return Attempt(self._search(random, lead.replies)) if lead else None

    def _fault(self, random: Random) -> Attempt | None:
        lead = self.faults.take(random)
        if lead is None or lead.fault is None:
            return None
        attempt = Attempt(self._search(random, lead.replies), (lead.fault,))
        self._struck[id(attempt)] = lead
        return attempt

    def _draw(self, random: Random) -> Attempt | None:
        if self._idle_draws >= _IDLE_DRAWS and not (self.moves or self.faults):
            return None
        return Attempt(self._search(random, boldness=random.choice(_BOLD)))

    def _order(self, random: Random) -> Attempt | None:
        self._turns.rotate(-1)
        # The first campaign is the one with errors, which gets only the runs that the others have no use for.
        for campaign in [*self._turns, *self.campaigns[:1]]:
            if attempt := campaign.next():
                self._owners[id(attempt)] = campaign
                return attempt
        return None

    def _begin_campaign(self, trial: Trial) -> None:
        meetings = _meetings(trial)
        if meetings <= self._meetings:
            return
        self._meetings |= meetings
        if not self.campaigns:  # The retry of an error opens a gap for the other agents to fall into.
            self._campaign(trial, kinds=["http"])
        self._turns.append(self._campaign(trial, kinds=[]))

    def _campaign(self, trial: Trial, kinds: list[str]) -> Campaign:
        scope = replace(self._scope, kinds=kinds, max_hold=self._max_hold)
        campaign = Campaign(scope, slots=self._slots, replies=trial.replies)
        first = campaign.next()
        assert first
        campaign.learn(first, trial.trail, trial.history)
        self.campaigns.append(campaign)
        return campaign

    def _search(self, random: Random, replies: Sequence[Choice] = (), boldness: int = TAME) -> Search:
        return Search(
            seed=random.getrandbits(32),
            max_hold=self._max_hold,
            choices=list(replies),
            boldness=boldness,
            linger=self._late or self._issued < len(_OPENING),
            spins=self._spins,
        )


def _meetings(trial: Trial) -> set[object]:
    """The sorts of reply that were awaited together with another, and whether that other was of the same sort."""
    shapes = {decision.said.request: shape_of(decision.said) for decision in decisions_in(trial.history)}
    by_number = {
        (event.agent, event.get("call")): shapes.get(event.seq) for event in trial.history.of("model.requested")
    }
    sorts = {
        passage.turn.site: (
            unnumbered(passage.agent),
            passage.action or by_number.get((passage.agent, passage.turn.call)),
        )
        for passage in trial.trail.passages
    }
    found: set[object] = set()
    for turn in trial.trail.observed:
        together = [sorts.get(site) for site in turn.waiting]
        if len(together) > 1:
            found |= {(sort, together.count(sort) > 1) for sort in together}
    return found
