"""Arranges for one reply to go while a certain other is held, where no run has had that yet.

Most races are such a meeting of two steps. Chance alone would bring some about many times, and others never.
"""

from random import Random
from typing import NamedTuple

from scrimmage.search.trail import Trail

_DRAWS = 200
_FIRST = 1e4
_SECOND = 1e8
"""Weights under which the `delays` strategy keeps the two until all others have gone, and then lets them go in turn."""


class _Stay(NamedTuple):
    """Of a site in the queue, by the numbers of turns."""

    came: int
    went: int
    alone: bool
    """Nothing else could go, so all that came later needed it."""


class Meetings:
    def __init__(self, usual: Trail) -> None:
        """Sites are named as in `usual`."""
        self._guide = usual.guide(0)
        self._strands = {passage.turn.site: passage.turn.site.rpartition("#")[0] for passage in usual.passages}
        self._runs: list[dict[str, _Stay]] = []
        self._arranged: set[tuple[str, str]] = set()

    def learn(self, trail: Trail) -> None:
        turns = {passage.seq: place for place, passage in enumerate(trail.passages)}
        self._runs.append(
            {
                name: _Stay(trail.arrivals[passage.turn.site], turns[passage.seq], len(passage.turn.waiting) == 1)
                for name, passage in trail.named_by(self._guide).items()
            }
        )

    def arrange(self, random: Random) -> dict[str, float]:
        """Weights that bring about as many new meetings as have no agent in common. Those that stand out go first."""
        weights = self._guide.weights
        if not weights:
            return {}
        drawn = random.choices(list(weights), list(weights.values()), k=2 * _DRAWS)
        pairs = sorted(zip(drawn[::2], drawn[1::2], strict=True), key=lambda pair: -weights[pair[0]] * weights[pair[1]])
        arranged = dict(weights)
        taken: set[str] = set()
        for first, second in pairs:
            strands = {self._strands[first], self._strands[second]}
            if len(strands) == 2 and not strands & taken and self._is_new(first, second):
                taken |= strands
                self._arranged.add((first, second))
                arranged |= {first: _FIRST, second: _SECOND}
        return arranged

    def _is_new(self, first: str, second: str) -> bool:
        """And possible, as far as the runs tell."""
        stays = ((run[first], run[second]) for run in self._runs if first in run and second in run)
        return (first, second) not in self._arranged and not any(_settles(*pair) for pair in stays)


def _settles(first: _Stay, second: _Stay) -> bool:
    met = second.came <= first.went < second.went
    earlier = min(first, second, key=lambda stay: stay.went)
    return met or earlier.alone
