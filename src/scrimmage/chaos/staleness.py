"""Whether a pinned order, and faults that are aimed by number, still describe the team."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from scrimmage.chaos.faults import Fault
from scrimmage.chaos.line import Waiting
from scrimmage.chaos.order import Order, Turn
from scrimmage.chaos.pinned import describe_turn, fits
from scrimmage.chaos.plan import is_named
from scrimmage.chaos.wording import alike, opening
from scrimmage.history import History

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
        own = [request for request in history.of("model.requested") if request.agent == hit.agent]
        asked = {request.data["call"]: opening(request.data["text"]) for request in own}
        found = asked.get(hit.data.get("call"))
        if fault.asks is None or found is None or found == fault.asks:
            continue
        if fault.asks in asked.values() or not alike(fault.asks, found):
            yield f'{_STALE}: the fault {fault} is meant for "{fault.asks}", and it hit "{found}"'


def unworded_faults(faults: Sequence[Fault], history: History) -> Iterator[str]:
    """A number alone hits some request whatever has become of the team."""
    for hit in history.of("fault.injected")[:1]:
        fault = faults[hit.data["fault"]]
        request = history.at(hit.data.get("request", 0))
        if fault.call and request:
            found = opening(request.data["text"])
            yield f'{_MAY_BE_STALE}: it does not say which request the fault {fault} is meant for, and it hit "{found}"'


class Staleness:
    """Compares the turns with what the team asked for, in whatever order it did."""

    def __init__(self, order: Order, name: str, regression_of: str | None) -> None:
        self._regression = regression_of is not None
        self._unworded = is_unworded_regression(name, regression_of)
        self._agents = {turn.agent for turn in order.turns}
        self._unmet = list(dict.fromkeys(order.turns))
        self._seen: dict[Turn, bool] = {}
        """Each request as a turn would name it, and whether it came while the order was still followed."""
        self._after_the_end: Turn | None = None

    def see(self, one: Waiting, following: bool) -> None:
        met = {turn for turn in self._unmet if fits(turn, one) and alike(turn.asks, one.asks)}
        if met and self._regression:  # A fix may remove requests, so one of an agent's is enough.
            met = {turn for turn in self._unmet if is_named(one.point.agent, turn.agent)}
        self._unmet = [turn for turn in self._unmet if turn not in met]
        seen = Turn(one.point.agent, asks=one.asks or None)
        if one.point.kind == "board":
            seen = Turn(one.point.agent, board=one.point.label)
        if len(self._seen) < _MOST_REMEMBERED:
            self._seen.setdefault(seen, following)
        if not following:
            self._after_the_end = self._after_the_end or seen

    def findings(self) -> Iterator[str]:
        if self._regression:
            yield from self._replaced()
        elif self._unmet:
            yield from (f"the order names {self._missing(turn)}" for turn in self._unmet[:_MOST_SHOWN])
        elif self._unworded and self._after_the_end:
            # A team that takes more turns follows such an order to its end just as well.
            yield (
                f"{_MAY_BE_STALE}: it does not say which requests its order is meant for, "
                f"and the last turn was followed by {describe_turn(self._after_the_end)}"
            )

    def _replaced(self) -> Iterator[str]:
        """A fix may silence an agent, or make it wait and then ask for something else. Neither is stale."""
        pinned = self._agents - {turn.agent for turn in self._unmet}
        stand_ins = [seen for seen, following in self._seen.items() if following and seen.agent not in pinned]
        if self._unmet and (stand_ins or not pinned):
            turn = self._unmet[0]
            yield f"{_STALE}: its order pins nothing of {turn.agent}; it names {self._missing(turn)}"

    def _missing(self, turn: Turn) -> str:
        own = [seen for seen in self._seen if is_named(seen.agent, turn.agent)]
        unnamed = [seen for seen in self._seen if not any(is_named(seen.agent, agent) for agent in self._agents)]
        candidates = [describe_turn(seen) for seen in own or unnamed or self._seen]
        wanted = describe_turn(turn)
        if not candidates:
            return f"{wanted}, and the team sent no request at all"
        [nearest] = get_close_matches(wanted, candidates, n=1, cutoff=0)
        return f"{wanted}, and no such request came; the nearest was {nearest}"
