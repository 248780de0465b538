"""What Scrimmage made up where nobody had said what to answer."""

from scrimmage.history.payload import Payload


class ObservedImprovisation(Payload, frozen=True):
    """The improvising model has chosen its reply to a request."""

    TYPE = "observed.improvisation"

    request: int
    site: str
    """CONVERSATION#N. The same request has it in every run, and so do its retries."""
    move: str
    """What the model does, such as `calls search` or `answers`."""
    usual: bool
    """It is what the model does when it is left to itself, or what the script or the cassette says."""
    moves: dict[str, int]
    """All else that it might have done, each with its boldness from 1 to 3."""
    format: str
    """How the request wants its reply: `text` if that is not known, or such as `tools`, `schema` or `react`."""
    offers: list[str] = []
    """The tools that the request offers, in its `tools` or in its text."""
    calls: list[str] = []
    """Those that the reply calls, in either way."""
    handoffs: list[str] = []
    """Those of `offers` that pass work to another agent."""
    withheld: list[str] = []
    """Those of `offers` that it may not call, since there is no sandbox."""
    scripted: bool = False
    """The script, a role's play or the cassette gave this reply."""


class ObservedStandIn(Payload, frozen=True):
    """An outside call that nobody had scripted got an answer, or an MCP server was stood in for."""

    TYPE = "observed.stand_in"

    channel: str
    """`http` or `mcp`."""
    target: str
    """The host or the server."""
    how: str
    """`recorded`, `plausible` or `failure`."""
    request: int | None = None
    """The `seq` of the call. A chore has none, and nor has the greeting of an MCP server."""
    chore: bool = False
    """Telemetry, or a download that libraries can do without. Only a host's first is recorded."""


class ObservedLaunch(Payload, frozen=True):
    """The team has started an MCP server that the scenario does not name."""

    TYPE = "observed.launch"

    server: str
    command: str
    args: list[str]
    """Only the package or the script. With `command`, it is what an entry of `mcp` would need."""
