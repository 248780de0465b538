"""Where a team's own events come from."""

from collections.abc import Iterable
from typing import Any

from scrimmage.history import EventPattern, TextMatcher, is_reserved
from scrimmage.spec import Context, Invalid, Problems, Regex, Spec

_KINDS = ("file", "stdout", "stderr", "tool", "reply", "redis")
_CONSTANTS = dict.fromkeys(("data", "with", "constants", "values"), "write set: {FIELD: VALUE}")

REDIS_SCHEMES = {
    **dict.fromkeys(("redis", "valkey"), "redis"),
    **dict.fromkeys(("rediss", "valkeys"), "rediss"),
    **dict.fromkeys(("unix", "redis+unix", "redis+socket"), "unix"),
}
"""Each with the name that redis-py has for it."""
REDIS_URL_FORMS = "redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or unix:///PATH, and may end in ?db=DATABASE"


class MappedEvent(Spec, frozen=True):
    """A type of event, with fields that every such event gets."""

    hints = {**_CONSTANTS, "event": "did you mean type?"}

    type: str
    agent: str | None = None
    task: str | None = None
    set: dict[str, Any] = {}
    """Further fields, and their values."""

    def problems(self, context: Context) -> Problems:
        yield from _name_problems(self)

    @property
    def constants(self) -> dict[str, Any]:
        names = {"agent": self.agent, "task": self.task}
        return self.set | {field: name for field, name in names.items() if name}


Targets = list[str | MappedEvent]
"""The events that one word of the team's stands for."""


def types_of(targets: Iterable[str | MappedEvent]) -> list[str]:
    return [target if isinstance(target, str) else target.type for target in targets]


class ReplyPattern(Spec, frozen=True):
    """Replies of a model. A bare string means `text`."""

    shorthand = "text"

    agent: str = "*"
    """Whose replies. May be a glob."""
    text: TextMatcher | None = None
    """Without it, every reply that has text."""

    def fits_text(self, text: str) -> bool:
        return self.text.matches(text) if self.text else bool(text.strip())


class EventSource(Spec, frozen=True):
    """One of `file`, `stdout`, `stderr`, `tool`, `reply` or `redis`, and how its records become events."""

    hints = _CONSTANTS

    file: str | None = None
    """A file of JSON lines that the team writes, in the workspace. May be a glob."""
    stdout: dict[Regex, Targets] | None = None
    """The event for each line that matches. Named groups become its fields."""
    stderr: dict[Regex, Targets] | None = None
    tool: str | None = None
    """A tool whose calls are `event`s."""
    reply: ReplyPattern | None = None
    """The replies that are `event`s. Named groups, and the fields of a reply in JSON, become their fields."""
    event: Targets = []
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
    rename: dict[str, Targets] = {}
    """The team's name for an event: Scrimmage's name or names."""
    agent: str | None = None
    """Whose events these are, where a record names no agent."""
    task: str | None = None
    """What they are about, where a record names no task."""
    set: dict[str, Any] = {}
    """Fields that every event gets, whatever its record says."""
    when: EventPattern | None = None
    """The source takes only the records that fit this, as they are before `rename`."""

    def problems(self, context: Context) -> Problems:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            yield Invalid(f"an event source is one of {', '.join(_KINDS)}", "give each source its own list item")
        if self.reply and not self.event:
            yield Invalid("reply and event go together", "write {reply: {agent: NAME, text: TEXT}, event: TYPE}")
        elif not self.reply and bool(self.tool) != bool(self.event):
            yield Invalid("tool and event go together", "write {tool: NAME, event: TYPE}")
        yield from _name_problems(self)
        for place, types in self.mappings.items():
            for type in filter(is_reserved, types):
                yield Invalid(f"only Scrimmage writes {type} events", "choose another name", place)

    @property
    def mappings(self) -> dict[tuple[str, ...], list[str]]:
        """The types that it writes, by the keys that lead to them."""
        mappings: dict[tuple[str, ...], list[str]] = {("event",): types_of(self.event)}
        for key in ("stdout", "stderr", "rename"):
            mappings |= {(key, word): types_of(targets) for word, targets in (getattr(self, key) or {}).items()}
        return mappings


def _name_problems(spec: MappedEvent | EventSource) -> Problems:
    for field in ("agent", "task"):
        name = getattr(spec, field)
        if name is not None and not name.strip():
            yield Invalid("this name is empty", f"name the {field}, or remove the key", [field])
        if field in spec.set and not (type(spec.set[field]) in (str, int, float) and str(spec.set[field]).strip()):
            yield Invalid("this is no name", f"name one {field}", ["set", field])
    if "type" in spec.set:
        yield Invalid(
            "set gives fields, and the type is none", "name it with `event`, or in the mapping", ["set", "type"]
        )
