"""The turns that a run under the scheduler took, and the choices that it made, as its history tells them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import takewhile

from msgspec import Struct, convert
from msgspec.structs import replace

from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.channels import BOARD
from scrimmage.exchange.choices import Choice
from scrimmage.exchange.scheduler.order import AFTER, Guide, Turn, aliases_of
from scrimmage.history import History
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.history.payloads.run import RunFinished
from scrimmage.search.places import rarity

_LAG_FACTOR = 1.5
"""A timer is waited for somewhat longer than it took."""


class Passage(Struct, frozen=True):
    """One exchange's leaving of the queue."""

    seq: int
    agent: str
    turn: ObservedTurn
    t: float = 0

    @property
    def key(self) -> Key:
        return self.turn.kind, self.agent, self.turn.call

    @property
    def action(self) -> str:
        if self.turn.kind == BOARD.name:  # The first release stored it only as the label.
            return self.turn.action or self.turn.label
        return self.turn.action or ""

    def pinned(self) -> Turn:
        return Turn.on(self.turn.kind, self.agent, self.action, when=self.turn.when, wait=self.turn.stalled or 0)


class Trail(Struct, frozen=True, dict=True):
    passages: list[Passage]
    choices: list[Choice]
    rarity: dict[Key, float] = {}

    @classmethod
    def of(cls, history: History) -> "Trail":
        passages = [Passage(event.seq, event.agent or "", turn, event.t) for event, turn in ObservedTurn.each(history)]
        finished = RunFinished.latest(history)
        return cls(passages, convert(finished.choices if finished else [], list[Choice]), rarity(history))

    @property
    def observed(self) -> list[ObservedTurn]:
        return [passage.turn for passage in self.passages]

    @property
    def spins(self) -> bool:
        return any(turn.spins for turn in self.observed)

    @property
    def reorderings(self) -> list[Choice]:
        """For each site that was overtaken, the last that did so."""
        return [choice for choice in self.choices if choice.kind == AFTER]

    @property
    def first_choice(self) -> list[str]:
        """The first sites that were held at the same time."""
        return next((turn.waiting for turn in self.observed if len(turn.waiting) > 1), [])

    def turns_before(self, seq: int) -> int:
        return bisect_left(self.passages, seq, key=lambda passage: passage.seq)

    def steps_back(self, turns: int, steps: float) -> int:
        """An earlier number of turns. A whole loop counts as one step, since turns count by their rarity."""
        while turns and (steps := steps - self.rarity.get(self.passages[turns - 1].key, 1)) > 0:
            turns -= 1
        return turns

    def has_choice_after(self, turns: int) -> bool:
        return any(len(passage.turn.waiting) > 1 for passage in self.passages[turns:])

    # As a pinned order.

    def turns(self) -> list[Turn]:
        return [passage.pinned() for passage in _pinnable(self.passages)]

    def worded_turns(self, names: dict[Key, str], agents: Container[str] | None = None) -> list[Turn]:
        """The turns of these agents, or of all, each with what its request asks."""
        passages = (passage for passage in _pinnable(self.passages) if agents is None or passage.agent in agents)
        return [replace(passage.pinned(), asks=names.get(passage.key)) for passage in passages]

    # As a guide for another run.

    def guide(self, follow: int | None = None) -> Guide:
        """To be followed for so many turns, or to its end."""
        if follow == 0:
            return self._guide
        return replace(self._guide, follow=follow or len(self.passages), lags=self._lags())

    def postponing(self, keys: Container[Key]) -> list[str]:
        """The order, but with each of these exchanges just before the next of its agent, as if it were its retry."""
        sites: list[str] = []
        put_off: dict[str, list[str]] = {}
        for passage in self.passages:
            put_off.setdefault(passage.agent, []).append(passage.turn.site)
            if passage.key not in keys:
                sites += put_off.pop(passage.agent)
        return sites + [site for own in put_off.values() for site in own]

    def named_by(self, guide: Guide) -> dict[str, Passage]:
        """In order, and each by its name in the run that the guide is from."""
        named: dict[str, Passage] = {}
        for passage in self.passages:
            turn = passage.turn
            named.setdefault(guide.name(turn.site, passage.agent, turn.digest), passage)
        return named

    def beside(self, usual: "Trail") -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The order of a run that went by arrival, and this one. Each gains the sites that only the other has."""
        theirs = usual.named_by(self._guide)
        widths = [len(passage.turn.waiting) for passage in theirs.values()] or [1]
        ranks = {site: float(place) for place, site in enumerate(theirs)}
        sites = self._guide.sites
        for site in sites:
            if site not in ranks:  # It would have joined the back of the queue when its cause went.
                arrived = self.arrivals[site]
                cause = ranks[sites[arrived - 1]] if arrived else -1
                ranks[site] = cause + widths[min(int(cause) + 1, len(widths) - 1)] + 0.5
        return tuple(sorted(ranks, key=ranks.__getitem__)), tuple(dict.fromkeys([*sites, *theirs]))

    @cached_property
    def _guide(self) -> Guide:
        aliases = [
            (alias, passage.turn.site)
            for passage in self.passages
            for alias in aliases_of(passage.agent, passage.turn.digest)
        ]
        counts = Counter(alias for alias, _ in aliases)
        return Guide(
            sites=[turn.site for turn in self.observed],
            aliases={alias: site for alias, site in aliases if counts[alias] == 1},
            weights={passage.turn.site: self.rarity.get(passage.key, 1) for passage in self.passages},
        )

    @cached_property
    def arrivals(self) -> dict[str, int]:
        """For each site, the first turn at which it was held."""
        arrivals: dict[str, int] = {}
        for place, turn in enumerate(self.observed):
            newcomers = takewhile(lambda site: site not in arrivals, reversed(turn.waiting))
            arrivals.update(dict.fromkeys(newcomers, place))
            arrivals.setdefault(turn.site, place)
        return arrivals

    def _lags(self) -> dict[str, float]:
        """From the agent's last reply until the site was there."""
        lags = {}
        answered: dict[str, float] = {}
        for passage in self.passages:
            since = answered.get(passage.agent, self.passages[0].t)
            lags[passage.turn.site] = (self.passages[self.arrivals[passage.turn.site]].t - since) * _LAG_FACTOR
            answered[passage.agent] = passage.t
        return lags


def _pinnable(passages: list[Passage]) -> Iterator[Passage]:
    # A client that left for another reason than the wait, such as a kill, will do so again without a turn.
    return (passage for passage in passages if passage.turn.stalled or not passage.turn.hung_up)
