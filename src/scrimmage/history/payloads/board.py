"""What only the board and the built-in agent write, and no rule reads."""

from scrimmage.history.payload import Payload


class ReviewRequested(Payload, frozen=True):
    TYPE = "review.requested"

    by: str


class DocumentWritten(Payload, frozen=True):
    TYPE = "document.written"

    name: str
    version: int
    text: str
    append: bool


class VoteOpened(Payload, frozen=True):
    TYPE = "vote.opened"

    id: str
    question: str
    options: list[str]
    rule: str


class VoteCast(Payload, frozen=True):
    TYPE = "vote.cast"

    id: str
    choice: str


class VoteClosed(Payload, frozen=True):
    TYPE = "vote.closed"

    id: str
    state: str
    winner: str | None = None


class ContextExternalized(Payload, frozen=True):
    TYPE = "context.externalized"

    path: str
    chars: int


class ContextCompressed(Payload, frozen=True):
    TYPE = "context.compressed"

    messages: int
    tokens_before: int
    tokens_after: int
