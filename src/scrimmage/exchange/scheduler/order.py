"""The order in which replies are released: pinned by a scenario, or left to a search."""

from typing import Literal

from msgspec import Struct

from scrimmage.spec import AgentName, Duration, Spec

MAX_HOLD = 2.0

Strategy = Literal["arrival", "uniform", "priorities", "starve"]


class Turn(Spec, frozen=True):
    """The release of an agent's next model reply, or of its next board call."""

    shorthand = "agent"

    agent: AgentName
    board: str | None = None
    """The board tool that is called. Without it, the turn is a model reply."""
    when: str | None = None
    """Text in the request, to tell it from others that the same agent has waiting."""
    wait: Duration = 0
    """Hold it this long first, as a slow model would."""
    asks: str | None = None
    """What told the request from the others when `explore` saw it. It keeps the turn in step as the team changes."""


class Order(Spec, frozen=True):
    """A pinned order. Whatever it does not name goes in order of arrival."""

    shorthand = "turns"

    turns: list[Turn] = []
    max_hold: Duration = MAX_HOLD * 1.5
    """How long a quiet team gets to send the next turn's request before the order is given up."""
    whole: bool = False
    """These are all the turns, so one more is a divergence too."""


class Branches(Struct, frozen=True):
    """The sites that could go next after one start of an order."""

    open: frozenset[str] = frozenset()
    spent: frozenset[str] = frozenset()
    """Every order that goes on with one of these has been tried."""


class Freeze(Struct, frozen=True):
    """Nothing goes while this model request waits, until it has waited so long."""

    agent: str
    call: int
    seconds: float


class Search(Struct, frozen=True):
    """How one run of an exploration chooses among held replies. A site names the same reply in every run."""

    strategy: Strategy = "arrival"
    seed: int = 0
    max_hold: float = MAX_HOLD
    steps: int = 1
    """The length of an order, as far as earlier runs tell."""
    known: dict[int, Branches] = {}
    """By the hash of the order so far."""
    delays: dict[str, str] = {}
    """For a site, the other site that must go before it."""
    stalls: frozenset[str] = frozenset()
    """Sites that are held for all of `max_hold`, so that the team's own timers fire."""
    freeze: Freeze | None = None
    linger: bool = True
    """Give each thread that polls one more look before a release."""
    spins: bool = False
    """An earlier run showed that waiting for this team to go quiet is in vain."""
