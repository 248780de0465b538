"""Where a team's own events come from."""

from scrimmage.history import EventPattern, is_reserved
from scrimmage.spec import Context, Invalid, Problems, Regex, Spec

_KINDS = ("file", "stdout", "stderr", "tool", "redis")

REDIS_SCHEMES = {
    **dict.fromkeys(("redis", "valkey"), "redis"),
    **dict.fromkeys(("rediss", "valkeys"), "rediss"),
    **dict.fromkeys(("unix", "redis+unix", "redis+socket"), "unix"),
}
"""Each with the name that redis-py has for it."""
REDIS_URL_FORMS = "redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or unix:///PATH, and may end in ?db=DATABASE"


class EventSource(Spec, frozen=True):
    """One of `file`, `stdout`, `stderr`, `tool` or `redis`, and how its records become events."""

    file: str | None = None
    """A file of JSON lines that the team writes, in the workspace. May be a glob."""
    stdout: dict[Regex, list[str]] | None = None
    """The event for each line that matches. Named groups become its fields."""
    stderr: dict[Regex, list[str]] | None = None
    tool: str | None = None
    """A tool whose calls are `event`s."""
    event: list[str] = []
    redis: str | None = None
    """The URL of a Redis server whose streams carry the team's messages."""
    streams: list[str] = []
    """For `redis`: the streams to follow. May be globs."""
    type: str = "type"
    """The field that names the event."""
    time: str | None = None
    """The field that says when it happened, by which several sources are merged."""
    fields: dict[str, str] = {}
    """Scrimmage's name for a field: the team's name, which may be a dotted path."""
    rename: dict[str, list[str]] = {}
    """The team's name for an event: Scrimmage's name or names."""
    agent: str | None = None
    """Whose events these are, where a record names no agent."""
    when: EventPattern | None = None
    """The source takes only the records that fit this, as they are before `rename`."""

    def problems(self, context: Context) -> Problems:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            yield Invalid(f"an event source is one of {', '.join(_KINDS)}", "give each source its own list item")
        if bool(self.tool) != bool(self.event):
            yield Invalid("tool and event go together", "write {tool: NAME, event: TYPE}")
        if self.agent is not None and not self.agent.strip():
            yield Invalid("this name is empty", "name the agent, or remove the key", ["agent"])
        places = {("event",): self.event} | {
            (key, name): types
            for key in ("rename", "stdout", "stderr")
            for name, types in (getattr(self, key) or {}).items()
        }
        for place, types in places.items():
            for type in filter(is_reserved, types):
                yield Invalid(f"only Scrimmage writes {type} events", "choose another name", place)
