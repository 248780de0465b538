"""How a search picks among the exchanges that may go next."""

from collections.abc import Callable
from functools import lru_cache
from random import Random

from scrimmage.exchange.scheduler.guided import Guided
from scrimmage.exchange.scheduler.order import Strategy
from scrimmage.exchange.scheduler.queue import Held

Dice = Callable[..., Random]
"""Gives the same numbers for the same key."""
_once = lru_cache(maxsize=10_000)
"""For what is worked out for an exchange while it is held. The bound lets go of those that have long gone."""


class Arrival:
    def __init__(self, dice: Dice, guided: Guided) -> None:
        self._dice = dice

    def pick(self, options: list[Held], turn: int) -> Held:
        """`turn` counts the picks from 0."""
        return options[0]


class Uniform(Arrival):
    """Any may go next. The light ones soon do, so the agents meet at those that stand out, and take turns there."""

    def __init__(self, dice: Dice, guided: Guided) -> None:
        super().__init__(dice, guided)
        self._random = dice("next")
        self._haste = _once(lambda held: 1 / guided.weight(held))

    def pick(self, options: list[Held], turn: int) -> Held:
        return self._random.choices(options, list(map(self._haste, options)))[0]


class Priorities(Arrival):
    """The highest rank always goes; at up to two turns, whoever leads drops to the bottom.

    That finds races in which one agent must get far ahead of another, which uniform choice almost never does.
    """

    def __init__(self, dice: Dice, guided: Guided) -> None:
        super().__init__(dice, guided)
        random = dice("demotions")
        self._demotions = {random.randrange(guided.turns_to_pick) for _ in range(random.randrange(3))}
        self._ranks: dict[str, float] = {}

    def pick(self, options: list[Held], turn: int) -> Held:
        if turn in self._demotions:
            leader = max(options, key=self._rank)
            self._ranks[leader.exchange.strand] = -turn
        return max(options, key=self._rank)

    def _rank(self, held: Held) -> float:
        strand = held.exchange.strand
        if strand not in self._ranks:
            self._ranks[strand] = self._dice("rank", strand).random()
        return self._ranks[strand]


class Delays(Arrival):
    """Each exchange draws a delay of its own, and the shortest goes. Time never passes, so a long one outlasts many.

    Of any set of exchanges, each is the last with a chance that goes by its weight. That finds a race in which an agent
    must stop at one very step. It is partial order sampling (Yuan, Yang and Gu, 2018), with weights.
    """

    def __init__(self, dice: Dice, guided: Guided) -> None:
        super().__init__(dice, guided)
        random = dice("delays")
        self._delay = _once(lambda held: -random.expovariate(guided.weight(held)))

    def pick(self, options: list[Held], turn: int) -> Held:
        return min(options, key=self._delay)


STRATEGIES: dict[Strategy, type[Arrival]] = {
    "arrival": Arrival,
    "uniform": Uniform,
    "priorities": Priorities,
    "delays": Delays,
}
