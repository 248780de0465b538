"""Whether a pinned order still describes the team."""

from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from msgspec import Struct

from scrimmage.exchange.asks import Sentences, alike, outline, tell_apart
from scrimmage.exchange.regressions import CHANGED, DIVERGED, MAY_BE_STALE, STALE, Origin
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.scheduler.pinned import Pinned
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.history import Log
from scrimmage.history.matching import named
from scrimmage.history.payloads.exchange import ObservedDivergence
from scrimmage.text.words import listing

_MOST_REMEMBERED = 1000
_MOST_SHOWN = 3


class _Seen(Struct, frozen=True):
    agent: str
    channel: str
    action: str
    said: Sentences

    def turn(self, asks: str) -> Turn:
        return Turn.on(self.channel, self.agent, self.action, asks=asks)


class CheckedOrder(Pinned):
    """Also compares the turns with what the team asked for, in whatever order it did, and logs what it finds."""

    def __init__(self, order: Order, queue: Queue, log: Log, origin: Origin, faulted: bool) -> None:
        """A `faulted` team asks for more than one that has no fault to get over, and that is no change in it."""
        super().__init__(order, queue, self._log_divergence, recorded=order.whole or origin == "regression")
        self._log = log
        self._origin = origin
        self._faulted = faulted
        self._agents = {turn.agent for turn in order.turns}
        self._unmet = list(dict.fromkeys(order.turns))
        self._seen: dict[_Seen, bool] = {}
        """Each request, and whether it came while the order was still followed."""
        self._first_after_the_end: Turn | None = None
        self._newcomer: Turn | None = None
        """The first request without a turn that came after the order had been given up at its start."""
        self._raced = False
        """Whether it came before the order's own requests had all been answered."""

    def arrived(self, held: Held) -> None:
        if self._order.whole:  # A whole order, as in a replay, diverges at any difference.
            return
        self._strike_off(held)
        seen = _Seen(held.agent, held.exchange.channel.name, held.exchange.action, held.said)
        if len(self._seen) < _MOST_REMEMBERED:
            self._seen.setdefault(seen, self.following)
        if not self.following:
            self._see_unpinned(held, seen.turn(outline(seen.said)))

    def finish(self) -> None:
        super().finish()
        if not self._order.whole:
            for message in self._findings():
                self._log.unmet(message)
        if self.doubts and not self._faulted:
            doubts = listing(list(dict.fromkeys(self.doubts)), _MOST_SHOWN - 1)
            self._log.warn(f"{CHANGED}: {doubts}")

    def _log_divergence(self, turn: int, message: str) -> None:
        self._log.write(ObservedDivergence(turn, message), source="chaos")
        self._log.warn(f"{DIVERGED} at turn {turn}: {message}")

    def _strike_off(self, held: Held) -> None:
        met = {turn for turn in self._unmet if _is_like(turn, held)}
        if met and self._origin == "regression":  # A fix may remove requests, so one of an agent's is enough.
            met = {turn for turn in self._unmet if named(turn.agent, held.agent)}
        self._unmet = [turn for turn in self._unmet if turn not in met]

    def _see_unpinned(self, held: Held, turn: Turn) -> None:
        self._first_after_the_end = self._first_after_the_end or turn
        if self._origin != "regression" or self.met or self._raced:
            return
        if not self._newcomer and not self._has_turn(held):
            self._newcomer = turn
        all_held = self._queue.waiting + self._queue.newcomers
        self._raced = self._newcomer is not None and any(map(self._has_turn, all_held))

    def _has_turn(self, held: Held) -> bool:
        return any(_is_like(turn, held) for turn in self._order.turns)

    def _findings(self) -> Iterator[str]:
        if self._origin == "regression":
            yield from islice(self._stale(), 1)
        elif self._unmet:
            yield from (f"the order names {self._missing(turn)}" for turn in self._unmet[:_MOST_SHOWN])
        elif self._origin == "unworded regression" and self._first_after_the_end:
            # A team that takes more turns follows such an order to its end just as well.
            yield (
                f"{MAY_BE_STALE}: it does not say which requests its order is meant for, "
                f"and the last turn was followed by {self._first_after_the_end}"
            )

    def _stale(self) -> Iterator[str]:
        """A fix may silence an agent, or make it wait and then ask for something else. Neither is stale."""
        pinned = self._agents - {turn.agent for turn in self._unmet}
        stand_ins = [seen for seen, following in self._seen.items() if following and seen.agent not in pinned]
        if self._unmet and (stand_ins or not pinned):
            turn = self._unmet[0]
            yield f"{STALE}: its order pins nothing of {turn.agent}; it names {self._missing(turn)}"
        # The same requests in an order of the team's own making are what a fix looks like.
        if self._newcomer and self._raced:
            yield f"{STALE}: its order pinned no turn, and has none for {self._newcomer}"
        for turn in self.mistaken:
            yield f"{STALE}: its order names {turn}, and an earlier request like it took that turn"

    def _missing(self, turn: Turn) -> str:
        if not self._seen:
            return f"{turn}, and the team sent no request at all"
        own = [seen for seen in self._seen if named(turn.agent, seen.agent)]
        unnamed = [seen for seen in self._seen if not any(named(agent, seen.agent) for agent in self._agents)]
        asks = tell_apart({(seen.agent, seen.said) for seen in self._seen})
        candidates = [str(seen.turn(asks[seen.agent, seen.said])) for seen in own or unnamed or self._seen]
        [nearest] = get_close_matches(str(turn), candidates, n=1, cutoff=0)
        return f"{turn}, and no such request came; the nearest was {nearest}"


def _is_like(turn: Turn, held: Held) -> bool:
    return turn.fits(held.exchange) and alike(turn.asks, held.said)
