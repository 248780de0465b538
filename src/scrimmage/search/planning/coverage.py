"""The tree of orders: which have been tried, and where untried ones branch off."""

from scrimmage.exchange.scheduler.order import Branches
from scrimmage.exchange.scheduler.searching import extend
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.search.trail import Trail

_NONE = Branches()


class Coverage:
    """A node is the hash of an order's start. A team need not be deterministic: a node gathers every run's choices."""

    def __init__(self) -> None:
        self.orders: set[int] = set()
        self.known: dict[int, Branches] = {}
        """The nodes with a spent branch. At any other, every choice leads to an untried order."""
        self._fresh: dict[int, list[str]] = {}
        """What could go at each of the others."""
        self._unreachable: set[tuple[int, str]] = set()
        self.exhausted = False

    @property
    def has_turns(self) -> bool:
        return bool(self.known or self._fresh)

    def add(self, trail: Trail) -> bool:
        """Whether the order is new."""
        path = []
        node = 0
        for turn in trail.observed:
            if not turn.hung_up:
                path.append((node, turn))
                node = extend(node, turn.site)
        new = node not in self.orders
        self.orders.add(node)
        spent = not self._branches(node).open
        for node, turn in reversed(path):
            spent = self._update(node, turn, spent)
        self.exhausted = spent
        return new

    def _branches(self, node: int) -> Branches:
        if node in self._fresh:
            return Branches(frozenset(self._fresh[node]))
        return self.known.get(node, _NONE)

    def _update(self, node: int, turn: ObservedTurn, taken_is_spent: bool) -> bool:
        """Whether the node is now spent too."""
        possible = [turn.site] if turn.forced else turn.waiting
        if not (taken_is_spent or turn.missed or node in self._fresh or node in self.known):
            self._fresh[node] = possible  # Nearly every turn of a long run ends here.
            return False
        before = self._branches(node)
        self._unreachable.update((node, site) for site in turn.missed)
        spent = before.spent.union(turn.missed, [turn.site])
        if not taken_is_spent and (node, turn.site) not in self._unreachable:
            spent -= {turn.site}
        still_open = before.open.union(before.spent, possible) - spent
        self._fresh.pop(node, None)
        self.known[node] = Branches(still_open, spent)
        return not still_open
