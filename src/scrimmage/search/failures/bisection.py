"""Finds the few overtakings without which an order does not fail.

Between the order of arrival, which passes, and the order that fails lies a path of swaps of two neighbours. Bisecting
it finds one swap that turns a pass into the failure. If that overtaking alone is not enough, the path from there is
bisected for the next. Each costs about the logarithm of the number of swaps, and less where the weights guess right.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

Sites = tuple[str, ...]

_DOUBT = 0.5
"""An overtaking is that much less likely to be the cause for each passing run that had it too."""
_EVEN_SHARE = 0.2
"""Of the suspicion, so much is spread evenly, so that wrong guesses cost two or three runs at most."""


class Overtaking(NamedTuple):
    fast: str
    slow: str


class Bisection:
    """`found` is kept up to date, since `fails` may raise when the budget is used up."""

    def __init__(
        self, fails: Callable[[Sites], bool], weights: Mapping[str, float], passing: Sequence[Sites] = ()
    ) -> None:
        """`passing` are orders that are known to pass."""
        self._fails = fails
        self._weights = weights
        self._passing = [_places(order) for order in passing]
        self.found: list[Overtaking] = []

    def run(self, usual: Sites, failing: Sites) -> Sites | None:
        """The usual order with just the overtakings that are needed. None if `failing` does not fail again.

        The two must have the same sites.
        """
        start = usual
        while swaps := list(_swaps(start, failing)):
            count = self._fewest(start, failing, swaps)
            failing = _after(start, failing, swaps[:count])
            if not self._fails(failing):
                return None
            self.found.append(swaps[count - 1])
            start = _nearest(usual, failing, self.found)
            if self._fails(start):
                return start
        return None

    def _fewest(self, start: Sites, failing: Sites, swaps: list[Overtaking]) -> int:
        """How many of the swaps it takes to fail. Each run halves the suspicion that is left."""
        suspicion = [0, *accumulate(self._suspicion(swaps))]
        passes = 0
        fails = len(swaps)
        while fails - passes > 1:
            half = (suspicion[passes] + suspicion[fails]) / 2
            above = bisect_left(suspicion, half, passes + 1, fails)
            middle = min({max(above - 1, passes + 1), min(above, fails - 1)}, key=lambda at: abs(suspicion[at] - half))
            if self._fails(_after(start, failing, swaps[:middle])):
                fails = middle
            else:
                passes = middle
        return fails

    def _suspicion(self, swaps: list[Overtaking]) -> list[float]:
        guesses = [self._guess(*swap) for swap in swaps]
        total = sum(guesses)
        return [_EVEN_SHARE / len(swaps) + (1 - _EVEN_SHARE) * guess / total for guess in guesses]

    def _guess(self, fast: str, slow: str) -> float:
        alibis = sum(fast in places and places[fast] < places.get(slow, -1) for places in self._passing)
        return self._weights.get(fast, 1) * self._weights.get(slow, 1) * _DOUBT**alibis


def _swaps(start: Sites, end: Sites) -> Iterator[Overtaking]:
    """Sends the last site of `end` to the back, one neighbour at a time, then the last but one, and so on."""
    rest = list(start)
    for slow in reversed(end):
        place = rest.index(slow)
        del rest[place]
        yield from (Overtaking(fast, slow) for fast in rest[place:])


def _after(start: Sites, end: Sites, swaps: list[Overtaking]) -> Sites:
    """Where the first of those swaps lead."""
    fast, slow = swaps[-1]
    back = end[end.index(slow) + 1 :]
    moved = {slow, *back}
    front = [site for site in start if site not in moved]
    front.insert(front.index(fast) + 1, slow)
    return (*front, *back)


def _nearest(usual: Sites, failing: Sites, overtakings: list[Overtaking]) -> Sites:
    """The usual order, but for the overtakings. What both orders agree on stays so, since the failure may need it."""
    places = _places(failing)
    left = dict.fromkeys(usual)
    order = []
    while left:
        blocked = {slow for fast, slow in overtakings if fast in left}
        first_put_off = len(failing)
        for site in left:
            if site not in blocked and places[site] < first_put_off:
                break
            first_put_off = min(first_put_off, places[site])
        order.append(site)
        del left[site]
    return tuple(order)


def _places(order: Sites) -> dict[str, int]:
    return {site: place for place, site in enumerate(order)}
