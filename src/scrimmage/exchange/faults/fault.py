"""What every fault has: an aim, an effect and a wording."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from msgspec.structs import asdict, replace

from scrimmage.exchange.channels import CHANNELS, MCP, MODEL, Channel, whose
from scrimmage.exchange.faults.registry import KINDS, classes
from scrimmage.history import EventPattern
from scrimmage.history.matching import named
from scrimmage.spec import AgentName, Context, Count, Invalid, Problems, Tagged
from scrimmage.text.words import listing

if TYPE_CHECKING:
    from scrimmage.exchange.base import Exchange, Outcome
    from scrimmage.exchange.faults.injection import Injection
    from scrimmage.history.payloads.exchange import FaultInjected

    Kind = str
else:
    Kind = Literal[KINDS]


class Fault(Tagged, frozen=True):
    """One planned fault: what to `do`, and where. Each of `agent`, `call`, `when`, `after` and `chance` narrows it."""

    tag = "do"
    usual_channel: ClassVar[Channel] = MODEL
    on_any_channel: ClassVar[bool] = True
    """False for one that needs more of an exchange than every channel has."""
    needs_tools: ClassVar[bool] = False
    """It acts only on a request that offers tools."""
    sweepable: ClassVar[bool] = True
    """`explore` can aim it with no help from the user."""
    can_last: ClassVar[bool] = True
    """False for one that does not act on a conversation."""
    found_nothing: ClassVar[str] = "it found nothing to act on"
    """Why it never fired, although its aim fitted."""
    story: ClassVar[str] = "{request} met the fault {do}"
    """For a story. It may name its own keys, those of `fault.injected`, and `request`, `target` and `at`."""

    do: Kind
    agent: AgentName | None = None
    """Whose requests, process or messages. `*` is a wildcard."""
    call: Count | None = None
    """Which of the agent's model requests or messages, from 1, retries included. With `host` or `server`, which of the
    calls that the other keys fit."""
    when: str | None = None
    """Text that the request has. It tells apart the requests that one agent sends at the same time."""
    after: EventPattern | None = None
    """Not before this event."""
    chance: float | None = None
    """The probability each time, drawn from the run's seed."""
    times: Count | None = None
    """How often at most. With `call`, that many calls in a row."""
    lasting: bool | None = None
    """It goes on for the conversation that it hits, through every retry, while others are served."""
    optional: bool | None = None
    """The test does not fail if it never fires."""
    asks: str | None = None
    """What told the request that is hit from the others when `explore` saw it. It shows an aim that slipped."""
    host: str | None = None
    """Aims it at the HTTP calls to this host. May be a glob."""
    server: str | None = None
    """Aims it at the tool calls of this MCP server. May be a glob."""
    tool: str | None = None
    """With `server`: only the calls of this tool."""

    @classmethod
    def variants(cls) -> Mapping[str, type["Fault"]]:
        return classes()

    def problems(self, context: Context) -> Problems:
        if self.chance is not None and not 0 < self.chance <= 1:
            yield Invalid("a chance is above 0 and at most 1", "write 0.2 for one time in five", ["chance"])
        aim = self.channel.aim
        if aim and self.channel not in self.channels():
            yield Invalid(f"{aim} means nothing to {self.do}", "remove it", [aim])
        elif self.host and self.server:
            yield Invalid("a fault is aimed at a host or at a server, not both", "remove one", ["server"])
        elif self.tool and self.channel != MCP and not self.needs_tools:
            yield Invalid(f"tool means nothing to {self.do} without a server", 'add server; "*" is any', ["tool"])
        elif self.host and re.search(r"[/\s]|:\d+$", self.host):
            yield Invalid("this is more than a host", "put the method and the path in when", ["host"])
        if self.lasting and not (self.can_last and self.channel == MODEL):
            yield Invalid(
                f"lasting means nothing to {self.do}", "it goes with faults on a model's replies", ["lasting"]
            )

    # Its aim.

    @property
    def channel(self) -> Channel:
        for channel in reversed(CHANNELS):
            if channel.aim and getattr(self, channel.aim, None):
                return channel
        return self.usual_channel

    @property
    def destination(self) -> str | None:
        """What one of an exchange's `targets` must be called."""
        key = self.channel.aim
        return getattr(self, key, None) if key else None

    @property
    def follows_events(self) -> bool:
        """Whether `after` sets it off by itself, with no exchange."""
        return False

    @property
    def names_a_tool(self) -> bool:
        """Whether it says itself what is called. If no request offered tools, that is then only worth a warning."""
        return False

    @property
    def lasts(self) -> bool:
        """Whether its aim only says where it begins. `times` then counts conversations."""
        return bool(self.lasting)

    @property
    def most_times(self) -> float:
        once = self.chance is None and self.after is not None
        return self.times or (1 if once else math.inf)

    def fits(self, exchange: "Exchange") -> bool:
        """By all that the exchange itself tells. `call`, `after`, `chance` and `times` depend on the run."""
        if exchange.channel != self.channel or not is_named(exchange.agent, self.agent):
            return False
        return self.reaches(exchange.targets, exchange.action) and exchange.has(self.when)

    def covers(self, number: int) -> bool:
        return self.call is None or self.call <= number < self.call + (self.times or 1)

    def reaches(self, targets: Sequence[str], action: str) -> bool:
        if self.channel == MCP and not is_named(action, self.tool):
            return False
        return self.destination is None or any(named(self.destination, target) for target in targets)

    def aimed_at(self, agent: str | None, call: int | None) -> Self:
        """The same fault, certain to hit that exchange and no other."""
        return replace(self, agent=agent, call=call, when=None, after=None, chance=None, times=None)

    @classmethod
    def channels(cls) -> list[Channel]:
        """Those that it can be aimed at."""
        others = [channel for channel in CHANNELS if cls.on_any_channel and channel.aim in cls.__struct_fields__]
        return list(dict.fromkeys([cls.usual_channel, *others]))

    def sweep(self) -> Iterator[Self]:
        """The settings with which `explore` tries it."""
        yield self

    # Its effect.

    @property
    def has_timer(self) -> bool:
        """Whether a quiet team may move again when time has passed."""
        return False

    async def apply(self, injection: "Injection[Any]") -> "Outcome":
        """Calls `injection.record` once it is sure to act, and before it does."""
        raise NotImplementedError

    # Its wording.

    @property
    def what(self) -> str:
        return self.do

    def tell(self, agent: str | None, hit: "FaultInjected") -> str:
        """One of its hits, as a line of a story."""
        request = f"{whose(agent)} {hit.label or f'{self.channel.noun} {hit.call}'}"
        target = hit.service or hit.path or listing(hit.agents, named=3)
        at = f" at {request}" if hit.call else ""
        recorded = {key: value for key, value in asdict(hit).items() if value is not None}
        return self.story.format_map(asdict(self) | recorded | {"request": request, "target": target, "at": at})

    def __str__(self) -> str:
        numbered = "call" if self.channel == MODEL or self.channel.is_outside else self.channel.noun
        parts = [
            self.lasting and "lasting",
            self.what,
            self.agent and f"for {self.agent}",
            self.destination and f"to {self.destination}",
            self.channel == MCP and self.tool and f"in {self.tool}",
            self.call and f"at {numbered} {self.call}",
            self.when and f'at the request with "{self.when}"',
            self.after and f"after {self.after}",
            self.chance and f"with chance {self.chance:g}",
        ]
        return " ".join(str(part) for part in parts if part)


def is_named(name: str, pattern: str | None) -> bool:
    """A fault that names no agent is for any."""
    return pattern is None or named(pattern, name)
