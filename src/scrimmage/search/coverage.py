"""The tree of orders: which have been tried, and where untried ones branch off."""

from scrimmage.exchange.scheduler.order import Branches
from scrimmage.exchange.scheduler.searching import extend
from scrimmage.search.trail import Trail


class Coverage:
    """A node is the hash of an order's start. A team need not be deterministic: a node gathers every run's choices."""

    def __init__(self) -> None:
        self.orders: set[int] = set()
        self.known: dict[int, Branches] = {}
        self._spent: set[int] = set()
        self._unreachable: set[int] = set()

    @property
    def exhausted(self) -> bool:
        return 0 in self._spent

    def add(self, trail: Trail) -> bool:
        """Whether the order is new."""
        path = []
        node = 0
        for turn in trail.observed:
            if not turn.hung_up:
                path.append((node, turn))
                self._unreachable.update(extend(node, site) for site in turn.missed)
                node = extend(node, turn.site)
        new = node not in self.orders
        self.orders.add(node)
        if node not in self.known:
            self._spent.add(node)
        for node, turn in reversed(path):
            self._update(node, [turn.site] if turn.forced else turn.waiting)
        return new

    def _update(self, node: int, possible: list[str]) -> None:
        before = self.known.get(node, Branches())
        sites = before.open.union(before.spent, possible)
        spent = frozenset(site for site in sites if self._is_spent(extend(node, site)))
        self.known[node] = Branches(sites - spent, spent)
        if sites == spent:
            self._spent.add(node)
        else:
            self._spent.discard(node)

    def _is_spent(self, node: int) -> bool:
        return node in self._spent or node in self._unreachable
