"""What Scrimmage did to the traffic at the team's boundary: refusals, faults, and the order of replies."""

from scrimmage.history.payload import Payload


class ObservedRefusal(Payload, frozen=True):
    """A model request breaks one of its provider's rules."""

    TYPE = "observed.refusal"

    request: int
    rule: str
    meaning: str
    status: int
    message: str
    """In the provider's words."""
    refused: bool
    """False where it was answered all the same."""
    certain: bool
    recoverable: bool = False
    shown: list[str] = []
    """The offending messages, a line each."""
    calls: list[str] = []
    """The ids of the tool calls that it is about, or their names where they have none."""
    said: str | None = None
    """The start of the offending message, if that is the model's."""
    issued_at: int | None = None
    """The request whose reply gave the item that it is about."""


class FaultInjected(Payload, frozen=True):
    TYPE = "fault.injected"

    do: str
    fault: int | None
    """Its place in the scenario's `faults`, from 0."""
    agents: list[str]
    call: int | None = None
    request: int | None = None
    status: int | None = None
    to: list[str] | None = None
    pid: int | None = None
    service: str | None = None
    path: str | None = None
    since: int | None = None
    """For a fault that lasts: the agent's call at which it began for this conversation."""
    label: str | None = None
    """For an HTTP or MCP call: what was called."""


class ObservedTurn(Payload, frozen=True):
    """A reply that was held has been released, or its client has hung up."""

    TYPE = "observed.turn"

    kind: str
    call: int
    label: str
    site: str
    waiting: list[str]
    """The sites that were held, in order of arrival, its own included."""
    held: float
    """Seconds for which it waited."""
    idle: float
    """The part of them in which the team was quiet."""
    digest: str | None = None
    """Of what the request says, apart from paths, ids and dates."""
    action: str | None = None
    when: str | None = None
    hung_up: bool = False
    stalled: float | None = None
    """Seconds for which it was held, if that was as long as a reply may be."""
    forced: bool = False
    """It had waited as long as it may, so there was no choice."""
    missed: list[str] = []
    """Sites that were here at this point of another run, and did not come now."""
    late: bool = False
    """A thread that polls sent a request after the team had seemed quiet."""
    spins: bool = False
    hurried: bool = False
    """It went while the team was still at work, since a reply may wait only so long."""
    timers: bool = False


class ObservedDivergence(Payload, frozen=True):
    TYPE = "observed.divergence"

    turn: int
    message: str
