"""The replies and board calls that are being held."""

from collections import Counter
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from scrimmage.exchange.point import Point
from scrimmage.exchange.scheduler.asks import Sentences, sentences
from scrimmage.exchange.wording import fingerprint, telling_phrase

_MOST_OVERTAKES = 40
_MOST_REPEATS = 3
_SHARE = 0.75
"""Of the time that the oldest has left, a busy team gets this much. The rest is for the choices that follow."""
_GRACE = 0.05
"""Lets a quick team take in one overdue reply before the next."""


class Waiting(Struct, eq=False, dict=True):
    point: Point
    texts: list[str]
    """From `texts_of`; empty for a board call."""
    since: float = 0
    """The line's clock when it joined."""
    idle_since: float = 0
    """The line's `idle` when it was admitted."""
    strand: str = ""
    """The agent; for one that has several requests out at once, one of its conversations."""
    site: str = ""
    """Names this point in every run that reaches it."""
    gist: str = ""
    """Equal for points that only repeat each other, as polling does."""
    overtaken: Counter[str] = field(default_factory=Counter)
    """By gist."""

    @cached_property
    def said(self) -> Sentences:
        """Of the latest user text."""
        return sentences(self.texts[0]) if self.texts else ()


class Line:
    """In order of arrival. What arrived between two quiet moments counts as simultaneous, and is sorted by name."""

    def __init__(self) -> None:
        self.waiting: list[Waiting] = []
        self.newcomers: list[Waiting] = []
        self.clock = 0.0
        """Real time, in seconds."""
        self._not_idle = 0.0
        self._crowded: set[str] = set()
        self._counts: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self.waiting or self.newcomers)

    @property
    def idle(self) -> float:
        """Seconds for which a quiet team has been kept waiting."""
        return self.clock - self._not_idle

    def advance(self, now: float, idle: bool = False) -> None:
        """`idle` says that a quiet team was kept waiting since the last call."""
        if not idle:
            self._not_idle += now - self.clock
        self.clock = now

    def held(self, waiting: Waiting) -> float:
        return self.clock - waiting.since

    def time_left(self, max_hold: float) -> float:
        """Until the one that has waited longest is overdue."""
        return max_hold - max(map(self.held, self.waiting + self.newcomers), default=0)

    def patience(self, max_hold: float) -> float:
        """How long to wait for the team to go quiet, so that nothing is held for more than `max_hold`."""
        left = self.time_left(max_hold)
        if left <= 0:
            left += _GRACE
        return left * _SHARE

    def admit(self) -> None:
        """Names the newcomers. Call it when the team is quiet."""
        asking = Counter(one.point.agent for one in self.waiting + self.newcomers if one.point.kind == "model")
        self._crowded |= {agent for agent, count in asking.items() if count > 1}
        for one in self.newcomers:
            agent, kind, label = one.point.agent, one.point.kind, one.point.label
            # Call numbers follow the arrival, which is a race for an agent with several requests out at once.
            crowded = kind == "model" and agent in self._crowded
            one.strand = f"{agent}/{fingerprint(*one.texts[:2])}" if crowded else agent
            one.gist = f"{one.strand} {fingerprint(*one.texts[2:3]) if kind == 'model' else label}"
            one.idle_since = self.idle
        for one in sorted(self.newcomers, key=lambda one: (one.strand, len(one.texts), one.gist)):
            name = one.strand if one.point.kind == "model" else f"{one.strand}:{one.point.label}"
            self._counts[name] += 1
            one.site = f"{name}#{self._counts[name]}"
            self.waiting.append(one)
        self.newcomers.clear()

    def overdue(self, max_hold: float) -> Waiting | None:
        """One that must go now. Without this, an agent that polls would starve the one that it is waiting for."""
        for one in self.waiting:
            repeats = max(one.overtaken.values(), default=0)
            if self.held(one) >= max_hold or repeats >= _MOST_REPEATS or one.overtaken.total() >= _MOST_OVERTAKES:
                return one
        return None

    def leave(self, one: Waiting, released: bool) -> dict[str, Any]:
        """Takes one out of the line, and returns what the history should say about that."""
        point = one.point
        rivals = [other.texts for other in self.waiting if other is not one and other.point.agent == point.agent]
        turn: dict[str, Any] = {"kind": point.kind, "call": point.call, "label": point.label[:80], "site": one.site}
        turn |= {"waiting": [other.site for other in self.waiting], "held": round(self.held(one), 3)}
        turn["idle"] = round(self.idle - one.idle_since, 3)
        if when := telling_phrase(one.texts, [rival for rival in rivals if rival]):
            turn["when"] = when
        for other in self.waiting[: self.waiting.index(one)] if released else ():
            other.overtaken[one.gist] += 1
        self.waiting.remove(one)
        return turn
