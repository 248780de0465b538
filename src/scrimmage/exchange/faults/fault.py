"""What can be broken on purpose."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, get_args

from scrimmage.history import EventPattern
from scrimmage.spec import AgentName, Context, Count, Duration, Invalid, Problems, Spec
from scrimmage.spec.values import declared

Kind = Literal[
    "http",
    "delay",
    "hang",
    "cut_stream",
    "malformed",
    "empty",
    "unknown_tool",
    "bad_args",
    "kill",
    "pause",
    "restart",
    "corrupt_file",
    "drop_message",
    "duplicate_message",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
ON_MESSAGES = ("drop_message", "duplicate_message")
ON_TOOLS = ("unknown_tool", "bad_args")
"""A model makes these mistakes only where it was offered tools."""
ON_MACHINE = ("kill", "pause", "restart", "corrupt_file")
"""These need no request to act on, so `after` sets them off at once."""

_TAKEN_BY = {
    "when": tuple(kind for kind in KINDS if kind not in ON_MESSAGES),
    "asks": tuple(kind for kind in KINDS if kind not in ON_MESSAGES),
    "service": ("kill", "pause", "restart"),
    "status": ("http",),
    "retry_after": ("http",),
    "message": ("http",),
    "for_": ("delay", "hang", "cut_stream", "pause", "restart"),
    "clean": ("cut_stream",),
    "tool": ON_TOOLS,
    "args": ON_TOOLS,
    "path": ("corrupt_file",),
    "content": ("corrupt_file",),
    "to": ON_MESSAGES,
}


class Fault(Spec, frozen=True):
    """One planned fault: what to `do`, and where. Each of `agent`, `call`, `when`, `after` and `chance` narrows it."""

    do: Kind

    agent: AgentName | None = None
    """Whose requests, process or messages. `*` is a wildcard."""
    call: Count | None = None
    """Which of the agent's model requests, from 1, retries included. For a message fault, which of its messages."""
    when: str | None = None
    """Text that the request has. It tells apart the requests that one agent sends at the same time."""
    after: EventPattern | None = None
    """Not before this event."""
    chance: float | None = None
    """The probability each time, drawn from the run's seed."""
    times: Count | None = None
    """How often at most. With `call`, that many calls in a row."""

    service: Annotated[str, declared("service")] | None = None
    """The service to kill, pause or restart. `agent` and `call` then only say when."""
    status: int | None = None
    """For http; 500 unless said."""
    retry_after: Duration | None = None
    """For http: sent as Retry-After."""
    message: str | None = None
    """For http: the error's text."""
    for_: Duration | None = None
    """How long a delay or a pause lasts (1s), a hang (for ever), a restart (0), or the silence before a cut (0)."""
    clean: bool | None = None
    """For cut_stream: end the response properly but with no final event, instead of dropping the socket."""
    tool: str | None = None
    """For unknown_tool and bad_args: the tool that is called."""
    args: Any = None
    """For unknown_tool and bad_args: its arguments. Text is sent as it is, so it need not be JSON."""
    path: str | None = None
    """For corrupt_file: a file in the workspace. `*` is a wildcard."""
    content: str | None = None
    """For corrupt_file: what the file holds afterwards. Unless said, its first half and some stray bytes."""
    to: AgentName | None = None
    """For a message fault: only messages to this agent."""
    asks: str | None = None
    """What told the request that is hit from the others when `explore` saw it. It shows an aim that slipped."""

    def problems(self, context: Context) -> Problems:
        for field, kinds in _TAKEN_BY.items():
            if getattr(self, field) is not None and self.do not in kinds:
                key = field.rstrip("_")
                yield Invalid(f"{key} means nothing to {self.do}", f"it goes with {', '.join(kinds)}", [key])
        if self.status is not None and not 200 <= self.status <= 599:
            yield Invalid(f"{self.status} is not a final HTTP status", "use one such as 429 or 503", ["status"])
        if self.chance is not None and not 0 < self.chance <= 1:
            yield Invalid("a chance is above 0 and at most 1", "write 0.2 for one time in five", ["chance"])
        if self.do == "restart" and not self.service:
            yield Invalid("restart needs a service", "add service; for an agent, use kill", ["do"])
        elif self.do == "corrupt_file" and not self.path:
            yield Invalid("corrupt_file needs a file", "add path", ["do"])
        elif self.do in ON_MACHINE and not (self.agent or self.call or self.when or self.after or self.chance):
            yield Invalid(f"nothing says when to {self.do}", "add after, or agent and call", ["do"])
        if self.path and ((path := PurePosixPath(self.path)).is_absolute() or ".." in path.parts or not path.parts):
            yield Invalid(f"{self.path} is not a file in the workspace", "give a path from the workspace", ["path"])
        elif self.path and any("**" in part and part != "**" for part in path.parts):
            yield Invalid("** stands only for whole folders", "write **/*.json, or a single *", ["path"])

    @property
    def follows_events(self) -> bool:
        """Whether `after` sets it off by itself, with no request."""
        return self.do in ON_MACHINE and self.after is not None and self.call is None and self.when is None

    def __str__(self) -> str:
        what = f"http {self.status or 500}" if self.do == "http" else self.do
        parts = [
            what,
            (self.service or self.path) and f"of {self.service or self.path}",
            self.agent and f"for {self.agent}",
            self.to and f"to {self.to}",
            self.call and f"at {'message' if self.do in ON_MESSAGES else 'call'} {self.call}",
            self.when and f'at the request with "{self.when}"',
            self.after and f"after {self.after}",
            self.chance and f"with chance {self.chance:g}",
        ]
        return " ".join(str(part) for part in parts if part)
