"""A span, with what it is a span of."""

from msgspec import Struct

from scrimmage.traces.conventions import Kind
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Usage


class Operation(Struct, eq=False):
    span: Span
    kind: Kind
    name: str
    """The model's or the tool's, or that of the agent that is handed to."""
    usage: Usage | None
    agent: str | None = None
    outer: "Operation | None" = None
    """The nearest above it that is an agent, a call, or names another agent."""
    duplicates: list[Span] = []
    """Other libraries' spans of this same call."""
    is_a_sum: bool = False
    """It is an agent's span, which stands for model calls that were not traced."""

    @property
    def spans(self) -> list[Span]:
        """What one of them leaves out may be in another."""
        return [self.span, *self.duplicates]
