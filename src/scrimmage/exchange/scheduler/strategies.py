"""How a search picks among the exchanges that may go next."""

from collections.abc import Callable
from random import Random

from scrimmage.exchange.scheduler.order import Strategy
from scrimmage.exchange.scheduler.queue import Held

Dice = Callable[..., Random]
"""Gives the same numbers for the same key."""


class Arrival:
    def __init__(self, dice: Dice, length: int) -> None:
        """`length` is that of an order, as far as earlier runs tell."""
        self._dice = dice
        self._length = length

    def pick(self, options: list[Held], turn: int) -> Held:
        """`turn` counts the picks from 0."""
        return options[0]

    def _any(self, options: list[Held], purpose: str) -> Held:
        return self._dice(purpose, *(held.site for held in options)).choice(options)


class Uniform(Arrival):
    def pick(self, options: list[Held], turn: int) -> Held:
        return self._any(options, "next")


class Priorities(Arrival):
    """The highest rank always goes; at up to two turns, whoever leads drops to the bottom.

    That finds races in which one agent must get far ahead of another, which uniform choice almost never does.
    """

    def __init__(self, dice: Dice, length: int) -> None:
        super().__init__(dice, length)
        random = dice("demotions")
        self._demotions = {random.randrange(length) for _ in range(random.randrange(3))}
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


class Starve(Arrival):
    """From some turn on, one agent goes only when no other can."""

    def __init__(self, dice: Dice, length: int) -> None:
        super().__init__(dice, length)
        random = dice("start")
        self._start = random.choice([0, random.randrange(length)])
        self._victim: str | None = None

    def pick(self, options: list[Held], turn: int) -> Held:
        if self._victim is None and turn >= self._start and len(options) > 1:
            self._victim = self._any(options, "victim").exchange.strand
        others = [held for held in options if held.exchange.strand != self._victim]
        return self._any(others or options, "next")


STRATEGIES: dict[Strategy, type[Arrival]] = {
    "arrival": Arrival,
    "uniform": Uniform,
    "priorities": Priorities,
    "starve": Starve,
}
