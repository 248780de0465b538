"""The exchanges that are being held."""

from collections import Counter
from functools import cached_property

from msgspec import Struct, field

from scrimmage.exchange.asks import Sentences, said_in
from scrimmage.exchange.base import Exchange
from scrimmage.exchange.channels import ANYONE
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.scheduler.order import AFTER
from scrimmage.exchange.traffic import Traffic
from scrimmage.exchange.wording import fingerprint, telling_phrase
from scrimmage.history.payloads.exchange import ObservedTurn

_MOST_OVERTAKES = 40
_MOST_REPEATS = 3
_SHARE = 0.75
"""Of the time that the oldest has left, a busy team gets this much. The rest is for the choices that follow."""
_GRACE = 0.05
"""Lets a quick team take in one overdue reply before the next."""
_LABEL_LENGTH = 80


class Held(Struct, eq=False, dict=True):
    exchange: Exchange
    since: float = 0
    """The queue's clock when it joined."""
    idle_since: float = 0
    """The queue's `idle` when it was admitted."""
    gist: str = ""
    """Equal for exchanges that only repeat each other, as polling does."""
    overtaken: Counter[str] = field(default_factory=Counter)
    """How often, by gist."""
    starved: bool = False
    """It has been overtaken as often as it may."""
    overtaker: str | None = None
    """The site that did so last."""
    foreseen: bool = False
    """An earlier run had it too. There are only so many of those, so they cannot starve another."""

    @property
    def agent(self) -> str:
        return self.exchange.agent

    @property
    def site(self) -> str:
        return self.exchange.site

    @cached_property
    def asker(self) -> tuple[str, str]:
        """The name of its channel, and its agent."""
        return self.exchange.channel.name, self.exchange.agent or ANYONE

    def has_rival_in(self, other: "Held") -> bool:
        """Whether a turn that names this one's agent and channel fits the other too."""
        ours = self.exchange
        theirs = other.exchange
        return ours.agent in ("", theirs.agent) and ours.channel == theirs.channel and other is not self

    @cached_property
    def said(self) -> Sentences:
        return said_in(self.exchange.texts, self.exchange.step)

    @cached_property
    def digest(self) -> str:
        """Of what it says, whoever says it."""
        exchange = self.exchange
        return fingerprint(exchange.action, str(len(exchange.texts)), *exchange.texts[:1], exchange.news)


class Queue:
    """In order of arrival. What arrived between two quiet moments counts as simultaneous, and is sorted by name."""

    def __init__(self, traffic: Traffic, choices: Choices) -> None:
        self.waiting: list[Held] = []
        self.newcomers: list[Held] = []
        self.clock = 0.0
        """Real time, in seconds."""
        self._traffic = traffic
        self._choices = choices
        self._not_idle = 0.0
        self._crowded: set[tuple[str, str]] = set()
        """Each channel and agent that has had several requests out at once."""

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

    def waited(self, held: Held) -> float:
        return self.clock - held.since

    def time_left(self, max_hold: float) -> float:
        """Until the one that has waited longest is overdue."""
        oldest = min([held.since for held in self.waiting + self.newcomers], default=self.clock)
        return max_hold - (self.clock - oldest)

    def patience(self, max_hold: float) -> float:
        """How long to wait for the team to go quiet, so that nothing is held for more than `max_hold`."""
        left = self.time_left(max_hold)
        if left <= 0:
            left += _GRACE
        return left * _SHARE

    def admit(self) -> None:
        """Lets the newcomers in. Call it when the team is quiet."""
        new = {held.asker for held in self.newcomers}
        everyone = self.waiting + self.newcomers
        asking = Counter([held.asker for held in everyone if held.asker in new and held.exchange.texts])
        self._crowded |= {asker for asker, count in asking.items() if count > 1}
        strands = {held: self._strand(held) for held in self.newcomers}
        for held, strand in strands.items():
            held.gist = f"{strand} {held.exchange.action} {fingerprint(held.exchange.news)}"
            held.idle_since = self.idle
        for held in sorted(self.newcomers, key=lambda held: (strands[held], len(held.exchange.texts), held.gist)):
            if strands[held] != held.exchange.strand:
                self._traffic.name(held.exchange, strands[held])
            self.waiting.append(held)
        self.newcomers.clear()

    def overdue(self, max_hold: float) -> Held | None:
        """One that must go now. Without this, an agent that polls would starve the one that it is waiting for."""
        for held in self.waiting:
            if held.starved or self.clock - held.since >= max_hold:
                return held
        return None

    def release(self, held: Held) -> ObservedTurn:
        """Lets one overtake all that are ahead of it."""
        site = held.site
        for ahead in self.waiting[: self.waiting.index(held)]:
            ahead.overtaker = site
            if not held.foreseen:
                counts = ahead.overtaken
                counts[held.gist] += 1
                ahead.starved |= counts[held.gist] >= _MOST_REPEATS or counts.total() >= _MOST_OVERTAKES
        return self.remove(held)

    def remove(self, held: Held) -> ObservedTurn:
        """Returns what the history should say about that."""
        exchange = held.exchange
        if held.overtaker:
            self._choices.record(AFTER, held.site, held.overtaker)
        may_have_rivals = held.asker in self._crowded or not held.agent
        rivals = [other.exchange.texts for other in self.waiting if held.has_rival_in(other)] if may_have_rivals else []
        turn = ObservedTurn(
            kind=exchange.channel.name,
            call=exchange.number,
            label=exchange.label[:_LABEL_LENGTH],
            action=exchange.action or None,
            site=held.site,
            digest=held.digest,
            waiting=[other.exchange.site for other in self.waiting],
            held=round(self.waited(held), 3),
            idle=round(self.idle - held.idle_since, 3),
            when=telling_phrase(exchange.texts, [rival for rival in rivals if rival]) or None,
        )
        self.waiting.remove(held)
        return turn

    def _strand(self, held: Held) -> str:
        """Requests that are out at once arrive in any order, so only their words name them alike in every run."""
        if not held.exchange.texts or held.asker not in self._crowded:
            return held.agent
        return f"{held.agent}/{fingerprint(*held.exchange.texts[:2])}"
