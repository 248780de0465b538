"""Knows the exchanges of an earlier run again, and keeps to its order as far as the team lets it."""

from scrimmage.exchange.scheduler.order import Guide
from scrimmage.exchange.scheduler.queue import Held, Queue


class Guided:
    """Unlike a pinned order it never gives up: whatever does not come is passed over."""

    def __init__(self, guide: Guide, queue: Queue) -> None:
        self._guide = guide
        self._queue = queue
        self._places = {site: place for place, site in enumerate(guide.sites)}
        self._gone: set[str] = set()
        self._reached = 0
        """The furthest place that has gone."""
        self._idle_at_last_turn = 0.0

    @property
    def following(self) -> bool:
        return len(self._gone) < self._guide.follow

    @property
    def turns_to_pick(self) -> int:
        """About how many are left to the strategy."""
        return max(1, len(self._guide.sites) - self._guide.follow)

    def weight(self, held: Held) -> float:
        return self._guide.weights.get(self._name(held), 1) if self._is_foreseen(held) else self._guide.surprise

    def first_of(self, options: list[Held]) -> Held:
        return min(options, key=self._place)

    def lag_before(self, held: Held) -> float:
        """For how much longer to wait for those that are due before this one, and have not come."""
        skipped = set(self._guide.sites[self._reached : max(self._place(held), 0)]) - self._gone
        skipped.difference_update(map(self._name, self._queue.waiting))
        longest = max((self._guide.lags.get(site, 0) for site in skipped), default=0)
        return self._idle_at_last_turn + longest - self._queue.idle

    def released(self, held: Held) -> None:
        held.foreseen = self._is_foreseen(held)
        self._reached = max(self._reached, self._place(held))
        self._idle_at_last_turn = self._queue.idle
        self.left(held)

    def left(self, held: Held) -> None:
        name = self._name(held)
        if name in self._places:
            self._gone.add(name)

    def _is_foreseen(self, held: Held) -> bool:
        name = self._name(held)
        return name in self._places and name not in self._gone

    def _name(self, held: Held) -> str:
        return self._guide.name(held.site, held.agent, held.digest)

    def _place(self, held: Held) -> int:
        """One that the guide lacks goes at once, so that its agent keeps its place."""
        return self._places.get(self._name(held), -1)
