"""Whether a pinned order, and faults that are aimed by number, still describe the team."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

from msgspec import Struct

from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.plan import is_named
from scrimmage.exchange.scheduler.asks import Sentences, alike, names, outline, says, stored_sentences, tell_apart
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.scheduler.pinned import Pinned, describe_turn, fits
from scrimmage.exchange.scheduler.queue import Line, Waiting
from scrimmage.history import History
from scrimmage.history.fields import request_of

_MOST_REMEMBERED = 1000
_MOST_SHOWN = 3
_STALE = "this regression test is stale, so explore again"
_MAY_BE_STALE = "this regression test may be stale, so explore again"


def is_unworded_regression(name: str, regression_of: str | None) -> bool:
    """The first release wrote regression tests that only their names give away, and that only count requests."""
    return regression_of is None and re.search(r" :: regression(-\d+)?$", name) is not None


def slipped_faults(faults: Sequence[Fault], history: History) -> Iterator[str]:
    """Only the first hit is judged, since a mended team may rightly ask for other things after it."""
    for hit in history.of("fault.injected")[:1]:
        fault = faults[hit.data["fault"]]
        own = {request: said for request, said in stored_sentences(history).items() if request[0] == hit.agent}
        request = hit.agent, hit.data.get("call", 0)
        if fault.asks is None or request not in own or says(fault.asks, own[request]):
            continue
        if any(says(fault.asks, said) for said in own.values()) or not alike(fault.asks, own[request]):
            found = names(history).get(request, "")
            yield f'{_STALE}: the fault {fault} is meant for "{fault.asks}", and it hit "{found}"'


def unworded_faults(faults: Sequence[Fault], history: History) -> Iterator[str]:
    """A number alone hits some request whatever has become of the team."""
    for hit in history.of("fault.injected")[:1]:
        fault = faults[hit.data["fault"]]
        request = request_of(history, hit)
        if fault.call and request:
            found = names(history).get((request.agent, request.data["call"]), "")
            yield f'{_MAY_BE_STALE}: it does not say which request the fault {fault} is meant for, and it hit "{found}"'


class _Seen(Struct, frozen=True):
    agent: str
    board: str | None
    said: Sentences


class Staleness:
    """Compares the turns with what the team asked for, in whatever order it did."""

    def __init__(self, order: Order, pinned: Pinned, line: Line, name: str, regression_of: str | None) -> None:
        self._turns, self._pinned, self._line = order.turns, pinned, line
        self._regression = regression_of is not None
        self._unworded = is_unworded_regression(name, regression_of)
        self._agents = {turn.agent for turn in order.turns}
        self._unmet = list(dict.fromkeys(order.turns))
        self._seen: dict[_Seen, bool] = {}
        """Each request, and whether it came while the order was still followed."""
        self._after_the_end: Turn | None = None
        self._newcomer: Turn | None = None
        """The first request without a turn that came after the order had been given up at its start."""
        self._raced = False
        """Whether it came before the order's own requests had all been answered."""

    def see(self, one: Waiting) -> None:
        """Call it when one has joined the line."""
        following = self._pinned.following
        met = {turn for turn in self._unmet if _is_like(turn, one)}
        if met and self._regression:  # A fix may remove requests, so one of an agent's is enough.
            met = {turn for turn in self._unmet if is_named(one.point.agent, turn.agent)}
        self._unmet = [turn for turn in self._unmet if turn not in met]
        seen = _Seen(one.point.agent, one.point.label if one.point.kind == "board" else None, one.said)
        if len(self._seen) < _MOST_REMEMBERED:
            self._seen.setdefault(seen, following)
        if following:
            return
        turn = Turn(seen.agent, seen.board, asks=outline(seen.said))
        self._after_the_end = self._after_the_end or turn
        if self._regression and not self._pinned.met and not self._raced:
            if not self._newcomer and not self._has_turn(one):
                self._newcomer = turn
            held = self._line.waiting + self._line.newcomers
            self._raced = self._newcomer is not None and any(map(self._has_turn, held))

    def _has_turn(self, one: Waiting) -> bool:
        return any(_is_like(turn, one) for turn in self._turns)

    def findings(self) -> Iterator[str]:
        if self._regression:
            yield from islice(self._stale(), 1)
        elif self._unmet:
            yield from (f"the order names {self._missing(turn)}" for turn in self._unmet[:_MOST_SHOWN])
        elif self._unworded and self._after_the_end:
            # A team that takes more turns follows such an order to its end just as well.
            yield (
                f"{_MAY_BE_STALE}: it does not say which requests its order is meant for, "
                f"and the last turn was followed by {describe_turn(self._after_the_end)}"
            )

    def _stale(self) -> Iterator[str]:
        """A fix may silence an agent, or make it wait and then ask for something else. Neither is stale."""
        pinned = self._agents - {turn.agent for turn in self._unmet}
        stand_ins = [seen for seen, following in self._seen.items() if following and seen.agent not in pinned]
        if self._unmet and (stand_ins or not pinned):
            turn = self._unmet[0]
            yield f"{_STALE}: its order pins nothing of {turn.agent}; it names {self._missing(turn)}"
        # The same requests in an order of the team's own making are what a fix looks like.
        if self._newcomer and self._raced:
            yield f"{_STALE}: its order pinned no turn, and has none for {describe_turn(self._newcomer)}"
        for turn in self._pinned.mistaken:
            yield f"{_STALE}: its order names {describe_turn(turn)}, and an earlier request like it took that turn"

    def _missing(self, turn: Turn) -> str:
        own = [seen for seen in self._seen if is_named(seen.agent, turn.agent)]
        unnamed = [seen for seen in self._seen if not any(is_named(seen.agent, agent) for agent in self._agents)]
        asks = tell_apart({(seen.agent, seen.said) for seen in self._seen})
        candidates = [
            describe_turn(Turn(seen.agent, seen.board, asks=asks[seen.agent, seen.said]))
            for seen in own or unnamed or self._seen
        ]
        wanted = describe_turn(turn)
        if not candidates:
            return f"{wanted}, and the team sent no request at all"
        [nearest] = get_close_matches(wanted, candidates, n=1, cutoff=0)
        return f"{wanted}, and no such request came; the nearest was {nearest}"


def _is_like(turn: Turn, one: Waiting) -> bool:
    return fits(turn, one) and alike(turn.asks, one.said)
