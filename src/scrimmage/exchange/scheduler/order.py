"""The order in which replies are released: pinned by a scenario, or left to a search."""

from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from scrimmage.exchange.channels import ANYONE, CHANNELS, MODEL, Channel, whose
from scrimmage.exchange.choices import Choice, TourPlan
from scrimmage.history.matching import named
from scrimmage.spec import AgentName, Duration, Spec

if TYPE_CHECKING:
    from scrimmage.exchange.base import Exchange

AFTER = "after"
"""The kind of choice that let a site go only after another, which came later."""
STALL = "stall"
"""The kind of choice that holds a site for as long as it may be held, so that the team's own timers fire."""

MAX_HOLD = 2.0

Strategy = Literal["arrival", "uniform", "priorities", "delays"]


class Turn(Spec, frozen=True):
    """The release of an agent's next model reply, or of its next call to the board, a host or an MCP tool."""

    shorthand = "agent"

    agent: AgentName
    board: str | None = None
    """The board tool that is called. Without it, `http` or `mcp`, the turn is a model reply."""
    when: str | None = None
    """Text in the request, to tell it from others that the same agent has waiting."""
    wait: Duration = 0
    """Hold it this long first, as a slow model would."""
    asks: str | None = None
    """What told the request from the others when `explore` saw it. It keeps the turn in step as the team changes."""
    http: str | None = None
    """The host that is called."""
    mcp: str | None = None
    """The MCP tool that is called."""

    @classmethod
    def on(cls, channel: str, agent: str, action: str, **keys: Any) -> "Turn":
        """Every channel but the model's has a key of its own name, for the action."""
        if channel != MODEL.name:
            keys[channel] = action
        return cls(agent or ANYONE, **keys)

    @property
    def channel(self) -> Channel:
        return next((channel for channel in CHANNELS if getattr(self, channel.name, None) is not None), MODEL)

    @property
    def action(self) -> str:
        return getattr(self, self.channel.name, "")

    def fits(self, exchange: "Exchange") -> bool:
        """Whatever its `asks` says."""
        same_action = exchange.channel == self.channel and exchange.action == self.action
        return same_action and named(self.agent, exchange.agent) and exchange.has(self.when)

    def __str__(self) -> str:
        if self.channel == MODEL:
            what = f"a reply to {self.agent}"
        elif self.channel.is_outside:
            what = f"{whose(self.agent)} call to {self.action}"
        else:
            what = f"{self.agent}'s {self.action or self.channel.noun}"
        text = self.when or self.asks
        return f'{what} for "{text}"' if text else what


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
    """Nothing goes while this exchange is held, until it has waited so long."""

    exchange: tuple[str, str, int]
    """Its channel's name, its agent and its number."""
    seconds: float


class Guide(Struct, frozen=True):
    """What an earlier run tells of the exchanges to come. They are named by their sites in that run."""

    sites: list[str] = []
    follow: int = 0
    """For so many turns, exchanges go in the order of `sites`. Then the strategy takes over."""
    aliases: dict[str, str] = {}
    """The site of each alias that it had only once."""
    lags: dict[str, float] = {}
    """For how many seconds a site is waited for, where it may come by a timer."""
    weights: dict[str, float] = {}
    """How much a site stands out. One that is not here has 1."""
    surprise: float = 1
    """The weight of an exchange that the earlier run did not have, such as a retry."""

    def name(self, site: str, agent: str, digest: str | None) -> str:
        """What the guide calls an exchange of another run."""
        return next((self.aliases[alias] for alias in aliases_of(agent, digest) if alias in self.aliases), site)


def aliases_of(agent: str, digest: str | None) -> list[str]:
    """Work stays the same work when it comes at another number, or falls to another agent."""
    return [f"{agent} {digest}", digest] if digest else []


class Search(Struct, frozen=True):
    """How one run of an exploration chooses among held replies. A site names the same reply in every run."""

    strategy: Strategy = "arrival"
    seed: int = 0
    max_hold: float = MAX_HOLD
    guide: Guide = Guide()
    known: dict[int, Branches] = {}
    """By the hash of the order so far."""
    choices: list[Choice] = []
    """Those that the run is to make."""
    boldness: int = 0
    """How far an improvising model may go by itself, where `choices` leave it free."""
    plan: TourPlan | None = None
    """With one it makes a tour, and varies nothing that a script says."""
    freeze: Freeze | None = None
    linger: bool = True
    """Give each thread that polls one more look before a release."""
    spins: bool = False
    """An earlier run showed that waiting for this team to go quiet is in vain."""
