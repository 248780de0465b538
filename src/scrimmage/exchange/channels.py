"""The kinds of traffic that cross a team's boundary."""

from typing import Literal, NamedTuple


class Channel(NamedTuple):
    name: str
    """In the history, and the key by which a turn of a pinned order names an action on it."""
    noun: str
    """What one exchange is called in a sentence."""
    held: Literal["request", "reply"] | None
    """What waits for its turn. It is the request where answering changes something that others can see."""
    source: str
    """Of its events. A team's own log may have events of the same types."""
    arrival: str | None = None
    """The type of the event that records a request. It may have `text`, its `action`, and targets under the `aim`."""
    outcomes: tuple[str, ...] = ()
    """The types that record an outcome, an answer first. They have `request`, and may have `hung_up` and `fault`."""
    aim: str | None = None
    """The key of a fault that aims it at this channel, and at one of an exchange's `targets`."""
    action: str = "action"
    """The field of the arrival that says what is called."""
    is_outside: bool = False
    """It leads to someone else's server. The agent behind a call may be unknown, so faults count calls by their aim."""


MODEL = Channel("model", "request", "reply", "gateway", "model.requested", ("model.replied", "model.failed"))
BOARD = Channel("board", "call", "request", "board")
MESSAGE = Channel("message", "message", None, "board", "message.sent", aim="to")
HTTP = Channel(
    name="http",
    noun="HTTP call",
    held="request",
    source="outside",
    arrival="http.requested",
    outcomes=("http.replied", "http.failed"),
    aim="host",
    action="host",
    is_outside=True,
)
MCP = Channel(
    name="mcp",
    noun="MCP call",
    held="request",
    source="outside",
    arrival="mcp.called",
    outcomes=("mcp.returned", "mcp.failed"),
    aim="server",
    action="tool",
    is_outside=True,
)

CHANNELS = [MODEL, BOARD, MESSAGE, HTTP, MCP]

ANYONE = "*"
"""How a scenario names the agent of a call whose agent cannot be told."""


def whose(agent: str | None) -> str:
    return f"{agent}'s" if agent and agent != ANYONE else "the team's"
